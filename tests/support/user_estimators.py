"""A user's file of estimators: valid ones, and one for each contract violation."""

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


class QuantileImputer(TransformerMixin, BaseEstimator):
    def __init__(self, quantile=0.5):
        self.quantile = quantile

    def fit(self, X, y=None):
        self.fill_values_ = X.quantile(self.quantile)
        return self

    def transform(self, X):
        return X.fillna(self.fill_values_)


class ModeImputer(QuantileImputer):
    def fit(self, X, y=None):
        assert "category" in X.dtypes.to_numpy()
        self.fill_values_ = X.mode().iloc[0]
        return self


class RefittingImputer(QuantileImputer):
    def transform(self, X):
        return X.fillna(X.mean()).fillna(0)


class StatefulImputer(QuantileImputer):
    def transform(self, X):
        imputed = super().transform(X)
        self.fill_values_ = (self.fill_values_ + X.mean().fillna(0)) / 2
        return imputed


class ForwardFillImputer(QuantileImputer):
    def transform(self, X):
        return super().transform(X.ffill())


class RescalingImputer(QuantileImputer):
    def transform(self, X):
        return super().transform(X) / 2


class IdentityImputer(QuantileImputer):
    def transform(self, X):
        return X


class ColumnDroppingImputer(QuantileImputer):
    def transform(self, X):
        return super().transform(X).iloc[:, 1:]


class UnseededImputer(QuantileImputer):
    def transform(self, X):
        return X.fillna(np.random.default_rng().random())


def make_logistic_pipeline():
    return make_pipeline(StandardScaler(), LogisticRegression())
