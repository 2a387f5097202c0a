# @package _global_
# The leaderboard with three more imputers, and imputation error against AUC.
defaults:
  - override /dataset: complete
  - override /missing: [mcar, mnar]
  - override /method: [all, ifial-interleaved, imputers, rivals, ifial-plus]

rate: 0.3
fresh: false
outputs: [leaderboard, imputation, imputation-against-score]
subdirectory: imputers
