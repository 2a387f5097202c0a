# @package _global_
# The leaderboard on the data sets with natural missingness.
defaults:
  - override /dataset: incomplete
  - override /missing: none
  - override /method: [main, ifial-interleaved, rivals, ifial-plus]

fresh: false
outputs: [leaderboard]
