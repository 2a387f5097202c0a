tabm-fixed:
  fixed: true
  classifier:
    estimator: ifial.baselines.TabMClassifier
    family: tabm
    settings:
      patience: null
      k: 16
      d_block: 128
      n_bins: 16
      d_embedding: 8
      batch_size: 64
      steps_per_epoch: {at_1000_rows: 12, power: 0.75}
      max_epochs: 20
