defaults:
  - missing: mcar  # these two are before dataset, which may override them
  - method: main
  - dataset: credit-g
  - budget: laptop
  - launcher: local
  - command_line
  - _self_
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

rate: 0.3
missing_columns: null
test_missing: null
test_rate: null
metric: auto  # auc, or imputation_rmse if no method has a classifier
predictions: null
trials: ${budget.trials}
sampler: random
seed: 0
folds: null  # 5, unless a dataset option defines the folds
repeats: 1
out: results/runs
workers: auto
device: auto
dry_run: false
add: null  # YAML files of user-defined methods
transductive: false
embeddings: random
time_limit: ${budget.time_limit}
shard: null
cell: null

# Set by experiments.
fresh: auto  # false uses the committed scores where they are current; auto is false with `add`
compute: true
outputs: []
reports: auto  # results/, or `out` if that is not the default
subdirectory: ''  # of `reports`, for an experiment whose files have the names of another's
highlight: auto  # the first user-defined method, or ifial
styles: null
footer: true
holm: all
# Only Table 5 has this seed, so none of its cells can come from a run with many workers.
timing_seed: 5000

# Increment a revision when a code change alters its scores, which invalidates the stored results.
# tests/test_golden.py detects such changes.
revision:
  protocol: 1
  transformer: 1
  plus: 2
  gbt: 1
  xgboost: 2
  lightgbm: 3
  logistic: 1
  forest: 1
  catboost: 1
  tabm: 1
  median: 1
  mice: 1
  knn: 1
  missforest: 1
  gain: 1
  diffputer: 1
