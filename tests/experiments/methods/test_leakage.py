from contextlib import nullcontext

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

from ifial.experiments.core.specs import EstimatorSpec
from ifial.experiments.methods.adapters import EstimatorContractError
from ifial.experiments.methods.leakage import validate_batch_independence
from tests.experiments.methods.method_specs import make_adapter, make_spec
from tests.support import user_estimators
from tests.support.tables import add_missing_values, make_classification_table

COMPLETE, Y = make_classification_table(100)
X = add_missing_values(COMPLETE)


@pytest.mark.parametrize(
    ("imputer", "is_rejected"),
    [
        (user_estimators.QuantileImputer(), False),
        (user_estimators.RefittingImputer(), True),
        (user_estimators.ForwardFillImputer(), True),
    ],
)
@pytest.mark.parametrize("method_name", ["transform", "predict_proba"])
def test_only_batch_dependent_estimator_is_rejected(imputer, is_rejected, method_name):
    if method_name == "transform":
        spec, adapter = make_spec(imputer, "imputer"), make_adapter(imputer, "imputer").fit(X)
    else:
        pipeline = make_pipeline(imputer, user_estimators.make_logistic_pipeline())
        spec, adapter = make_spec(pipeline), make_adapter(pipeline).fit(X, Y)
    expect_error = pytest.raises(EstimatorContractError, match=f"refits in {method_name}")
    with expect_error if is_rejected else nullcontext():
        validate_batch_independence(spec, getattr(adapter, method_name), X)


def test_nondeterministic_estimator_is_not_rejected():
    outputs = [np.full((40, 2), value) for value in range(3)]
    validate_batch_independence(make_spec(DummyClassifier()), lambda batch: outputs.pop(), X)
    assert not outputs


def test_builtin_estimator_is_not_probed():
    batches = []
    validate_batch_independence(EstimatorSpec("ifial.baselines.MedianImputer"), batches.append, X)
    assert not batches
