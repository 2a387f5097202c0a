import numpy as np
import pandas as pd
import pytest

from scripts.bench.tuning import compute_effects

SETTINGS_SD, NOISE_SD = 0.02, 0.05


def make_trials(seed, is_validation_informative):
    rng, shape = np.random.default_rng(seed), (5, 200)
    quality = rng.normal(0, SETTINGS_SD, shape[1])
    auc = 0.7 + rng.normal(0, 0.1, (5, 1)) + quality + rng.normal(0, NOISE_SD, shape)
    validation_loss = -auc if is_validation_informative else rng.normal(size=shape)
    folds, trials = np.indices(shape)
    columns = {"fold": folds, "trial": trials, "auc": auc, "log_loss": -auc}
    columns["validation_loss"] = validation_loss
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


@pytest.mark.parametrize("is_informative", [True, False])
def test_effects_recover_simulated_variances_and_selection_gain(is_informative):
    tables = (make_trials(seed, is_informative) for seed in range(20))
    effects = pd.DataFrame(map(compute_effects, tables)).mean()
    assert effects.settings_variance == pytest.approx(SETTINGS_SD**2, rel=0.15)
    assert effects.noise_variance == pytest.approx(NOISE_SD**2, rel=0.05)
    assert effects.rank_correlation == pytest.approx(float(is_informative), abs=0.03)
    # The expected maximum of 200 standard normal values is 2.746.
    expected_gain = is_informative * 2.746 * np.hypot(SETTINGS_SD, NOISE_SD)
    assert effects.selected_minus_mean == pytest.approx(expected_gain, abs=0.015)
