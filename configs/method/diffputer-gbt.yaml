diffputer-gbt:
  imputer:
    estimator: ifial.baselines.DiffPuterImputer
    family: diffputer
  classifier:
    estimator: ifial.baselines.GBTClassifier
    family: gbt
