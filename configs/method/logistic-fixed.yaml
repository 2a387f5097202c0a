logistic-fixed:
  fixed: true
  classifier:
    estimator: ifial.baselines.LogisticClassifier
    family: logistic
    settings: {C: 0.1}
