# @package _global_
# The leaderboard under MAR.
defaults:
  - override /dataset: complete
  - override /missing: mar
  - override /method: [ifial, rivals, ifial-plus]

rate: 0.3
fresh: false
outputs: [leaderboard]
