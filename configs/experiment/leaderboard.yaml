# @package _global_
# IFIAL+ and the stronger baselines beside the paper's methods, under MCAR and MNAR.
defaults:
  - override /dataset: complete
  - override /missing: [mcar, mnar]
  - override /method: [all, ifial-interleaved, rivals, ifial-plus]

rate: [0.1, 0.2, 0.3, 0.4, 0.5]
fresh: false
outputs: [leaderboard]
