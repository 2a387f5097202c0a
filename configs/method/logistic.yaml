logistic:
  classifier:
    estimator: ifial.baselines.LogisticClassifier
    family: logistic
