median-ftt:
  imputer:
    estimator: ifial.baselines.MedianImputer
    family: median
  classifier:
    estimator: ifial.baselines.FTTClassifier
    family: transformer
