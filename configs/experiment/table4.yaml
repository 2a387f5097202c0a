# @package _global_
# AUC on the data sets with natural missingness.
defaults:
  - override /dataset: incomplete
  - override /missing: none
  - override /method: [main, ifial-interleaved]

fresh: false
outputs: [table4]
