catboost-fixed:
  fixed: true
  classifier:
    estimator: ifial.baselines.CatBoostClassifier
    family: catboost
    settings: {patience: null}  # otherwise CatBoost's defaults
