"""Synthetic tables with a known structure."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st


def make_classification_table(n_rows=400, seed=0, n_classes=2):
    """Return four numeric and three categorical features and labels, all from one latent factor."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=n_rows)

    def draw_numbers(noise_scale=0.3):
        return latent + noise_scale * rng.normal(size=n_rows)

    def draw_categories(categories):
        return pd.qcut(draw_numbers(), len(categories), labels=categories).as_unordered()

    frame = pd.DataFrame(
        {
            "height": 170 + 10 * draw_numbers(),
            "colour": draw_categories(["red", "green", "blue"]),
            "debt": -1000 * draw_numbers(),
            "smoker": draw_categories(["no", "yes"]),
            "dose": draw_numbers(),
            "ward": draw_categories(["a", "b", "c", "d"]),
            "pulse": 70 + 5 * draw_numbers(),
        }
    )
    return frame, pd.qcut(draw_numbers(0.6), n_classes, labels=False)


def add_missing_values(frame, rate=0.3, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < rate)


def make_edge_case_table(n_rows=60):
    """Return training rows, their labels, and test rows with values that training lacks."""
    frame, labels = make_classification_table(n_rows + 10)
    frame = add_missing_values(frame).assign(
        empty_numeric=np.nan,
        empty_categorical=pd.Categorical([None] * len(frame), categories=["x", "y"]),
        constant=7.0,
        one_category="same",
        complete=np.arange(len(frame), dtype=float),
        town=["Oslo", "Lima"] * (len(frame) // 2),
    )
    frame.iloc[[0, -1]] = np.nan
    frame.loc[0, "complete"] = 0.0
    X_test = frame.iloc[n_rows:].assign(complete=np.nan)
    X_test.loc[n_rows, ["town", "empty_numeric", "empty_categorical"]] = ["Quito", 3.0, "y"]
    return frame.iloc[:n_rows], labels[:n_rows], X_test


@st.composite
def mixed_type_frames(draw, max_rows=40):
    """Hypothesis strategy for mixed-type tables with ties, missing values and empty columns."""
    n_rows = draw(st.integers(4, max_rows))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    columns = {}
    type_codes = draw(st.lists(st.sampled_from("fic"), min_size=1, max_size=5))
    for index, type_code in enumerate(type_codes):
        values = {
            "f": rng.lognormal(size=n_rows),
            "i": rng.integers(3, size=n_rows).astype(float),
            "c": pd.Categorical(rng.choice(list("zam"), n_rows), categories=list("zamq")),
        }[type_code]
        is_missing = rng.random(n_rows) < draw(st.sampled_from([0, 0.3, 0.8, 1]))
        columns[f"{type_code}{index}"] = pd.Series(values).mask(is_missing)
    return pd.DataFrame(columns).set_axis(rng.permutation(n_rows) + 100)
