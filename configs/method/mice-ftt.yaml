mice-ftt:
  imputer:
    estimator: ifial.baselines.MICEImputer
    family: mice
  classifier:
    estimator: ifial.baselines.FTTClassifier
    family: transformer
