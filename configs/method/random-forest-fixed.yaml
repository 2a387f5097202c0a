random-forest-fixed:
  fixed: true
  classifier:
    estimator: ifial.baselines.ForestClassifier
    family: forest
    settings: {n_estimators: 500, min_samples_leaf: 3}
