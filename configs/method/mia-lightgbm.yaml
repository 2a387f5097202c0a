mia-lightgbm:
  classifier:
    estimator: ifial.baselines.MIALightGBMClassifier
    family: lightgbm
