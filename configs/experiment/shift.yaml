# @package _global_
# AUC when the test rows have another mechanism or rate than the training rows.
defaults:
  - override /dataset: complete
  - override /missing: [mcar, mnar]
  - override /method: [main, ifial-interleaved, indicator-gbt, indicator-ftt, ifial-plus]

rate: 0.3
test_missing: [mcar, mnar]
test_rate: [0.1, 0.3, 0.5]
fresh: false
outputs: [robustness, robustness-curves]
subdirectory: shift
