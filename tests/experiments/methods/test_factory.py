import pytest
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

from ifial import IFIALClassifier
from ifial.experiments.core.errors import UserError
from ifial.experiments.core.specs import EstimatorSpec
from ifial.experiments.methods import factory
from tests.experiments.methods.method_specs import make_spec

IFIAL_SPEC = EstimatorSpec("ifial.IFIALClassifier")
MEDIAN_SPEC = EstimatorSpec("ifial.baselines.MedianImputer")


def test_build_estimator_scales_settings_and_applies_trial_params():
    settings = {"max_epochs": {"at_1000_rows": 10, "power": 0.5}, "n_layers": 1}
    spec = EstimatorSpec("ifial.IFIALClassifier", settings=settings)
    model = factory.build_estimator(spec, {"n_layers": 3}, 9000, seed=7, device="cpu")
    assert (model.max_epochs, model.n_layers, model.random_state, model.device) == (30, 3, 7, "cpu")


@pytest.mark.parametrize("option", ["settings", "space"])
def test_validate_spec_unknown_parameter_suggests_closest(option):
    with pytest.raises(UserError, match="Did you mean 'n_layers'"):
        factory.validate_spec(EstimatorSpec("ifial.IFIALClassifier", **{option: {"nlayers": {}}}))
    with pytest.raises(UserError, match="Did you mean 'strategy'"):
        factory.validate_spec(make_spec(DummyClassifier(), **{option: {"strategi": {}}}))


def test_takes_device_finds_nested_parameter():
    assert factory.takes_device(IFIAL_SPEC)
    assert factory.takes_device(make_spec(make_pipeline(XGBClassifier())))
    assert not any(map(factory.takes_device, [None, MEDIAN_SPEC, make_spec(DummyClassifier())]))


def test_can_stack_excludes_user_estimators():
    assert factory.can_stack(IFIAL_SPEC)
    assert not factory.can_stack(make_spec(IFIALClassifier()))
