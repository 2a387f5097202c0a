xgboost-fixed:
  fixed: true
  classifier:
    estimator: ifial.baselines.MIAXGBoostClassifier
    family: xgboost
    settings:
      patience: null
      n_estimators: {at_1000_rows: 250, power: 0.3}
      learning_rate: 0.02
      max_depth: 7
      subsample: 0.8
      colsample_bytree: 0.7
