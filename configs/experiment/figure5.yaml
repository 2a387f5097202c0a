# @package _global_
# AUC against the window size.
defaults:
  - override /dataset: [kc2, diabetes, dresses-sales]
  - override /missing: mcar
  - override /method: [ifial-k2, ifial-k3, ifial-k4, ifial-k6, ifial-k8, ifial-k14, ifial, am-ftt]

rate: [0.1, 0.2, 0.3, 0.4, 0.5]
fresh: false
outputs: [figure5]
