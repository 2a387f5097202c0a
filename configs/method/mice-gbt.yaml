mice-gbt:
  imputer:
    estimator: ifial.baselines.MICEImputer
    family: mice
  classifier:
    estimator: ifial.baselines.GBTClassifier
    family: gbt
