ifial-plus:
  fixed: true
  classifier:
    estimator: ifial.IFIALPlusClassifier
    family: plus
