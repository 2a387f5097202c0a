median-gbt:
  imputer:
    estimator: ifial.baselines.MedianImputer
    family: median
  classifier:
    estimator: ifial.baselines.GBTClassifier
    family: gbt
