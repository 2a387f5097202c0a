mia-xgboost:
  classifier:
    estimator: ifial.baselines.MIAXGBoostClassifier
    family: xgboost
