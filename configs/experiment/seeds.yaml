# @package _global_
# Tables 2 and 3 at one rate with several seeds, and how far the ranks move between them.
defaults:
  - override /dataset: complete
  - override /missing: [mcar, mnar]
  - override /method: [all, ifial-interleaved]

rate: 0.3
seed: [0, 1, 2]
fresh: false
outputs: [table2, table3, rank-stability, intervals, significance, auc-against-trials]
subdirectory: seeds
