# @package _global_
# Every table and figure that the available scores allow, and one page with all of them.
defaults:
  - override /dataset: all
  - override /missing: [mcar, mnar, mar, none]
  - override /method: [all, ifial-interleaved, ifial-k6, ifial-k8, ifial-k14, rivals, ifial-plus]

rate: [0.1, 0.2, 0.3, 0.4, 0.5]
compute: false
fresh: false
outputs: [report]
