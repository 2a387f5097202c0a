tabm:
  classifier:
    estimator: ifial.baselines.TabMClassifier
    family: tabm
