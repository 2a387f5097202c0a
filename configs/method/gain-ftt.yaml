gain-ftt:
  imputer:
    estimator: ifial.baselines.GAINImputer
    family: gain
  classifier:
    estimator: ifial.baselines.FTTClassifier
    family: transformer
