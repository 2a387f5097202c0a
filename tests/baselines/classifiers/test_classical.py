import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from ifial.baselines import ForestClassifier, LogisticClassifier
from ifial.core.base import draw_seed
from tests.support.tables import add_missing_values, make_classification_table

X, Y = make_classification_table(200)
X = add_missing_values(X)


def test_logistic_equals_scikit_learn_on_normal_scores_and_indicators():
    numbers = X.select_dtypes("number")
    scores = np.nan_to_num(norm.ppf((numbers.rank() - 0.5) / numbers.count()))
    features = np.hstack([scores, pd.get_dummies(X.select_dtypes("category")), X.isna()])
    expected = LogisticRegression(alpha=2).fit(features, Y).predict_proba(features)
    assert LogisticClassifier(C=0.5).fit(X, Y).predict_proba(X) == pytest.approx(expected, abs=1e-4)


def test_forest_equals_scikit_learn_with_one_more_uniform_tree():
    numbers = X.select_dtypes("number")
    model = ForestClassifier(n_estimators=9, random_state=0).fit(numbers, Y)
    reference = RandomForestClassifier(9, min_samples_leaf=3, random_state=draw_seed(0))
    expected = 0.9 * reference.fit(numbers, Y).predict_proba(numbers) + 0.1 * 0.5
    assert model.predict_proba(numbers) == pytest.approx(expected)
