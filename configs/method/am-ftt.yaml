am-ftt:
  classifier:
    estimator: ifial.baselines.FTTClassifier
    family: transformer
