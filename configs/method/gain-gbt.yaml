gain-gbt:
  imputer:
    estimator: ifial.baselines.GAINImputer
    family: gain
  classifier:
    estimator: ifial.baselines.GBTClassifier
    family: gbt
