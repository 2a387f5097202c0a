# @package _global_
# Each method's AUC as a fraction of its AUC on complete data.
defaults:
  - override /dataset: complete
  - override /missing: [mcar, mnar, none]
  - override /method: [main, ifial-interleaved]

rate: [0.1, 0.2, 0.3, 0.4, 0.5]
fresh: false
outputs: [figure4]
