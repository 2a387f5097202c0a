import pytest
from sklearn.metrics import log_loss

from ifial.baselines import GBTClassifier, TabMClassifier
from tests.support.tables import make_classification_table

X, Y = make_classification_table(200)
SPLIT = X[:100], Y[:100], X[100:], Y[100:]


def compute_validation_loss(model):
    return log_loss(Y[100:], model.predict_proba(X[100:]))


def fit_and_record_losses(model):
    losses = {}
    model.set_params(random_state=0).fit(*SPLIT, monitor=losses.__setitem__)
    return losses


def test_monitor_receives_losses_at_a_quarter_and_half_of_max_rounds():
    expected = {
        index: compute_validation_loss(
            GBTClassifier(n_estimators=rounds, random_state=0).fit(*SPLIT)
        )
        for index, rounds in enumerate([3, 5])
    }
    model = GBTClassifier(max_rounds=10)
    assert fit_and_record_losses(model) == pytest.approx(expected)
    assert model.best_round_ <= 10


def test_monitor_returning_true_stops_the_fit():
    model = GBTClassifier(n_estimators=12, random_state=0).fit(*SPLIT, monitor=lambda *_: True)
    assert model.best_round_ == 3


@pytest.mark.parametrize(
    "model",
    [GBTClassifier(patience=2), TabMClassifier(k=2, d_block=16, learning_rate=0.05, patience=2)],
    ids=lambda model: type(model).__name__,
)
def test_early_stop_keeps_best_round_and_reports_it_at_remaining_checkpoints(model):
    losses = fit_and_record_losses(model)
    assert losses == pytest.approx(dict.fromkeys([0, 1], compute_validation_loss(model)))


def test_divergence_raises_with_the_learning_rate():
    model = TabMClassifier(k=2, d_block=8, batch_size=8, max_epochs=2, learning_rate=1e30)
    with pytest.raises(FloatingPointError, match=r"learning_rate=1e\+30"):
        model.fit(X, Y)
