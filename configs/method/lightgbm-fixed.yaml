lightgbm-fixed:
  fixed: true
  classifier:
    estimator: ifial.baselines.MIALightGBMClassifier
    family: lightgbm
    settings:
      patience: null
      n_estimators: {at_1000_rows: 250, power: 0.3}
      learning_rate: 0.02
      max_depth: 7
      min_child_samples: 10
      subsample: 0.8
      subsample_freq: 1
      colsample_bytree: 0.3
