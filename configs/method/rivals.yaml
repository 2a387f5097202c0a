# Stronger baselines than the paper's: four tuned ones, and six with fixed settings.
defaults:
  - logistic
  - random-forest
  - catboost
  - tabm
  - logistic-fixed
  - random-forest-fixed
  - catboost-fixed
  - tabm-fixed
  - xgboost-fixed
  - lightgbm-fixed
