# @package _global_
# Tests, intervals and AUC against time, which are not in the paper.
defaults:
  - override /dataset: complete
  - override /missing: [mcar, mnar]
  - override /method: [all, ifial-interleaved]

rate: [0.1, 0.2, 0.3, 0.4, 0.5]
fresh: false
outputs: [significance, intervals, critical-difference, auc-against-time]
