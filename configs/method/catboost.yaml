catboost:
  classifier:
    estimator: ifial.baselines.CatBoostClassifier
    family: catboost
