diffputer-ftt:
  imputer:
    estimator: ifial.baselines.DiffPuterImputer
    family: diffputer
  classifier:
    estimator: ifial.baselines.FTTClassifier
    family: transformer
