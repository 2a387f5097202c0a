import numpy as np
import pandas as pd
import pytest
from sklearn.impute import IterativeImputer

from ifial.baselines import MICEImputer
from tests.support.tables import add_missing_values, make_classification_table


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_mice_equals_iterative_imputer_on_numeric_columns():
    frame = add_missing_values(make_classification_table(500)[0].select_dtypes("number"), 0.2)
    frame = (frame - frame[:400].mean()) / frame[:400].std(ddof=0)
    train = frame[:400]
    reference = IterativeImputer(max_iter=4, tol=0, min_value=train.min(), max_value=train.max())
    imputed = MICEImputer(n_rounds=4).fit(train).transform(frame)
    assert imputed.to_numpy() == pytest.approx(reference.fit(train).transform(frame), abs=1e-6)


def test_wide_table_uses_the_most_correlated_columns():
    """Each of 20 latent factors determines two numeric columns and one categorical column."""
    rng = np.random.default_rng(0)
    complete = pd.DataFrame(
        np.tile(rng.normal(size=(300, 20)), 3) + 0.1 * rng.normal(size=(300, 60))
    )
    complete = complete.assign(
        **{f"sign {index}": complete.pop(index) > 0 for index in range(40, 60)}
    )
    masked = add_missing_values(complete, 0.1)
    imputer = MICEImputer(n_rounds=1, max_predictors=2).fit(masked[:200])
    imputed, is_missing = imputer.transform(masked[200:]), masked[200:].isna().to_numpy()
    errors = imputed.to_numpy(float) - complete[200:].to_numpy(float)
    assert max(model.n_features_in_ for _, model in imputer.chain_) <= 3
    assert errors[:, :40][is_missing[:, :40]].std() < 0.4
    assert (errors[:, 40:][is_missing[:, 40:]] == 0).mean() > 0.85
