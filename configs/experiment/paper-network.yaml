# @package _global_
# The methods and data sets that have scores at budget=paper-fixed, at any budget.
defaults:
  # The smallest data sets by rows × features.
  - override /dataset: [breast-cancer, monks-problems-2, sa-heart, backache, ilpd]
  - override /missing: [mcar, mnar]
  - override /method: [median-ftt, mice-ftt, mia-xgboost, am-ftt, ifial, ifial-interleaved]

rate: 0.3
fresh: false
outputs: [leaderboard, table7, table8]
subdirectory: paper-network/${budget.name}
