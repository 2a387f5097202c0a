random-forest:
  classifier:
    estimator: ifial.baselines.ForestClassifier
    family: forest
