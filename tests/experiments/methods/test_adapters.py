import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

from ifial.experiments.data.canonical import encode_table
from ifial.experiments.methods.adapters import EstimatorContractError
from tests.experiments.methods.method_specs import make_adapter
from tests.support import user_estimators

WARDS = ["north", "south", "west"]
X = pd.DataFrame(
    {
        "dose [mg]": np.arange(60.0),
        "ward": pd.Categorical(["south"] * 40 + ["north"] * 20, WARDS),
    }
)
Y = np.array([2] * 40 + [5] * 20)
INCOMPLETE = X.mask(X.index.to_series().isin([0, 59]), axis=0)


class RecordingClassifier(BaseEstimator):
    """Records its inputs, and predicts `output` for every row."""

    def __init__(self, output=(0.5, 0.5)):
        self.output = output

    def fit(self, X, y, X_val=None, y_val=None):
        self.y_, self.y_val_ = y, y_val
        return self

    def predict_proba(self, X):
        self.X_ = X
        return np.tile(self.output, (len(X), 1))


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(make_column_transformer((OneHotEncoder(), ["ward"])), LogisticRegression()),
        XGBClassifier(n_estimators=5),
        HistGradientBoostingClassifier(max_iter=20, min_samples_leaf=2),
        GradientBoostingClassifier(n_estimators=10),
    ],
    ids=["selects-by-name", "restricts-names-and-labels", "has-X_val", "has-monitor"],
)
def test_classifier_adapter_fits_clone_of_third_party_estimator(estimator):
    adapter = make_adapter(estimator).fit(X, Y, X, Y, monitor=lambda checkpoint, loss: False)
    assert adapter.classes_[adapter.predict_proba(X).argmax(axis=1)].tolist() == Y.tolist()
    assert not hasattr(estimator, "classes_")


def test_classifier_adapter_encodes_labels_and_drops_unseen_validation_class():
    estimator = make_adapter(RecordingClassifier()).fit(X, Y, X[:3], np.array([5, 3, 2])).estimator
    assert (set(estimator.y_), estimator.y_val_.tolist()) == ({0, 1}, [1, 0])


def test_classifier_adapter_distinguishes_unseen_category_from_missing():
    adapter = make_adapter(RecordingClassifier()).fit(X, Y)
    adapter.predict_proba(X[:3].assign(ward=pd.Categorical(["north", "west", None], WARDS)))
    expected = {"dose _mg_": [0.0, 1, 2], "ward=0": [0, 0, np.nan], "ward=1": [1, 0, np.nan]}
    pd.testing.assert_frame_equal(adapter.estimator.X_, pd.DataFrame(expected))


@pytest.mark.parametrize(
    ("output", "error_class", "pattern"),
    [
        ((1.0,), EstimatorContractError, r"shape \(60, 1\), expected \(60, 2\)"),
        ((0.2, 0.2), EstimatorContractError, "sum to 1"),
        ((-1.0, 2.0), EstimatorContractError, "non-negative"),
        ((np.nan, 1.0), FloatingPointError, "NaN"),
    ],
)
def test_classifier_adapter_invalid_probabilities_are_rejected(output, error_class, pattern):
    with pytest.raises(error_class, match=pattern):
        make_adapter(RecordingClassifier(output)).fit(X, Y).predict_proba(X)


def test_build_adapter_without_predict_proba_is_rejected():
    with pytest.raises(EstimatorContractError, match="LinearSVC has no predict_proba"):
        make_adapter(LinearSVC())


@pytest.mark.parametrize(("random_state", "expected"), [(None, 7), (1, 1)])
def test_build_adapter_seeds_only_unseeded_steps(random_state, expected):
    pipeline = make_pipeline(GradientBoostingClassifier(random_state=random_state))
    assert make_adapter(pipeline).estimator[0].random_state == expected


@pytest.mark.parametrize(
    ("imputer", "input_format", "expected_dose"),
    [(user_estimators.QuantileImputer(), None, 29.5), (user_estimators.ModeImputer(), "table", 1)],
)
def test_imputer_adapter_fills_numbers_and_categories(imputer, input_format, expected_dose):
    adapter = make_adapter(imputer, "imputer", input=input_format).fit(INCOMPLETE)
    expected = encode_table(X)
    expected[[0, 59]] = expected_dose, WARDS.index("south")
    np.testing.assert_array_equal(encode_table(adapter.transform(INCOMPLETE)), expected)


@pytest.mark.parametrize(
    ("imputer", "pattern"),
    [
        (user_estimators.RescalingImputer(), "modifies observed values"),
        (user_estimators.IdentityImputer(), "returns NaN"),
        (user_estimators.ColumnDroppingImputer(), r"shape \(60, 2\), expected \(60, 3\)"),
    ],
)
def test_imputer_adapter_contract_violation_is_rejected(imputer, pattern):
    with pytest.raises(EstimatorContractError, match=pattern):
        make_adapter(imputer, "imputer").fit(X).transform(X.assign(ward=X.ward.mask(Y > 0)))


class GroupRecordingClassifier(RecordingClassifier):
    def fit(self, X, y, groups=None):
        self.groups_ = groups
        return self


@pytest.mark.parametrize("uses_routing", [False, True])
@pytest.mark.parametrize("structure", ["plain", "pipeline", "requested"])
def test_classifier_adapter_passes_groups(structure, uses_routing):
    estimator, groups = GroupRecordingClassifier(), np.arange(60) // 3
    if structure == "requested":
        with config_context(enable_metadata_routing=True):
            estimator.set_fit_request(groups=True)
    if structure != "plain":
        estimator = make_pipeline(StandardScaler(), estimator)
    with config_context(enable_metadata_routing=uses_routing):
        fitted = make_adapter(estimator).fit(X, Y, groups=groups).estimator
    assert (fitted if structure == "plain" else fitted[-1]).groups_.tolist() == groups.tolist()


@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(LogisticRegression(), {"fit_intercept": [True]}, cv=GroupKFold(2)),
        AdaBoostClassifier(n_estimators=2),
        XGBClassifier(n_estimators=5),
    ],
    ids=["requires-groups", "has-no-routing", "takes-no-groups"],
)
def test_classifier_adapter_with_groups_fits_third_party_estimator(estimator):
    adapter = make_adapter(estimator).fit(X, Y, groups=np.arange(60) % 4)
    assert adapter.classes_[adapter.predict_proba(X).argmax(axis=1)].tolist() == Y.tolist()
