import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from ifial.experiments.core.specs import N_FOLDS, Mechanism, Scenario
from ifial.experiments.data.canonical import encode_table
from ifial.experiments.data.splits import make_split
from ifial.experiments.data.user_tables.options import TableOptions
from ifial.experiments.data.user_tables.preparation import prepare_table
from tests.experiments.data.sample_table import TABLE, assert_rejected, load_table

SUBJECT_COUNT = 300
IDENTIFIER_FORMATS = {
    "integer": lambda number: number,
    "long": lambda number: f"9{number:020}",
    "text": lambda number: f"P-{number:06}",
}


def make_leaky_table(seed, repetition, identifier_format, has_row_number):
    """A table with random labels, and each row's subject. Every identifier encodes the label."""
    rng = np.random.default_rng(seed)
    subjects = np.arange(SUBJECT_COUNT)
    labels = rng.permutation(subjects < SUBJECT_COUNT // 3).astype(int)
    repeated = {
        "none": subjects[:0],
        "copies": np.tile(subjects, 2),
        "some-copies": rng.choice(subjects, 150),
        "oversampling": rng.choice(subjects[labels == 1], 200),
        "visits": rng.choice(subjects, 600),
    }
    subjects = rng.permutation(np.concatenate([subjects, repeated[repetition]]))
    values = rng.normal(size=(SUBJECT_COUNT, 4)).round(2)[subjects]
    table = pd.DataFrame(values).add_prefix("x").assign(outcome=labels[subjects])
    if repetition == "visits":
        table.iloc[:, :4] += rng.normal(0, 0.01, values.shape)
    if repetition == "visits" or identifier_format:
        numbers = 20_000 * labels + rng.choice(5000, SUBJECT_COUNT, replace=False)
        name = "patient_id" if repetition == "visits" else "reference"
        table[name] = list(map(IDENTIFIER_FORMATS[identifier_format or "text"], numbers[subjects]))
    if has_row_number:
        table["line"] = table.outcome.rank(method="first")
    return table, subjects


@pytest.mark.parametrize("repetition", ["none", "copies", "some-copies", "oversampling", "visits"])
@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([None, *IDENTIFIER_FORMATS]), st.booleans())
def test_random_labels_give_chance_auc_and_no_subject_crosses_a_split(
    repetition, seed, identifier_format, has_row_number
):
    table, subjects = make_leaky_table(seed, repetition, identifier_format, has_row_number)
    dataset = prepare_table(table, "toy", TableOptions("outcome")).dataset
    assert list(dataset.features) == ["x0", "x1", "x2", "x3"]
    scenario = Scenario("toy", dataset.fingerprint, Mechanism("none", None), 0, seed, "toy")
    X, y, predictions = encode_table(dataset.features), dataset.labels, np.zeros(len(table))
    for fold in range(N_FOLDS):
        split = make_split(dataset, scenario, fold)
        assert sum(len(set(subjects[indices])) for indices in split.subset_indices) == SUBJECT_COUNT
        assert split.groups is dataset.groups
        # A full tree memorizes its training rows, and so exploits any leak.
        model = DecisionTreeClassifier(random_state=0).fit(X[split.train], y[split.train])
        predictions[split.test] = model.predict(X[split.test])
    assert roc_auc_score(y, predictions) == pytest.approx(0.5, abs=0.12)


def test_duplicate_rows_are_counted_and_named():
    spec = load_table(pd.concat([TABLE, TABLE[:7]]))
    assert spec.grouping == "duplicate rows"
    assert "Duplicate rows: 7." in spec.summary


def test_coarse_table_is_not_grouped_and_reports_equal_rows():
    spec = load_table(TABLE[["town", "outcome"]].fillna("Bern"))
    assert (spec.grouping, spec.dataset.groups) == ("", None)
    assert "equal another by chance: 55." in spec.summary


@pytest.mark.parametrize("options", [{}, {"drop": ["patient_id"]}, {"group": "patient_id"}])
def test_repeated_identifier_groups_rows(options):
    spec = load_table(TABLE.assign(patient_id=np.arange(60) // 4), **options)
    assert spec.grouping == "patient_id"
    assert spec.dataset.groups.tolist() == (np.arange(60) // 4).tolist()
    assert spec.fingerprint != load_table().fingerprint


def test_group_none_gives_the_ungrouped_table():
    spec = load_table(TABLE.assign(patient_id=np.arange(60) // 4), group="none")
    assert (spec.grouping, spec.fingerprint) == ("", load_table().fingerprint)


def test_missing_identifier_is_a_group_of_its_own():
    spec = load_table(TABLE.assign(patient_id=[*np.arange(58) // 2, np.nan, np.nan]))
    assert spec.dataset.groups[-4:].tolist() == [28, 28, 29, 30]


def test_crossed_identifiers_are_rejected_until_one_is_chosen():
    table = TABLE.assign(patient_id=np.arange(60) // 2, doctor_id=np.arange(60) % 21)
    assert_rejected(table, "'patient_id', 'doctor_id' cannot be kept in one fold.*dataset.group")
    assert load_table(table, group="patient_id").grouping == "patient_id"


@pytest.mark.parametrize("template", ["{}", "k{}"])
def test_unnamed_column_with_one_label_per_value_is_rejected_until_declared(template):
    table = TABLE.assign(k=[template.format(index % 30) for index in range(60)])
    assert_rejected(table, "same value in column 'k' have the same label")
    assert load_table(table, group="k").grouping == "k"
    assert "k" in load_table(table, keep=["k"]).dataset.features


@pytest.mark.parametrize(
    "identifiers",
    [
        [str(2**64 + index) for index in range(10)],
        [str(2**62 + index) for index in range(10)],
        ["7", "07", "007", "1.1", "1.10", "1e3", "1000", "8", "9", "10"],
    ],
)
def test_group_column_keeps_identifiers_exact(identifiers):
    spec = load_table(TABLE.assign(patient=identifiers * 6), group="patient")
    assert spec.dataset.groups.tolist() == [*range(10)] * 6


def test_duplicates_that_join_all_groups_are_rejected():
    table = pd.concat([TABLE, TABLE[:5]]).assign(site=[*np.arange(60) % 5, *[0] * 5])
    assert_rejected(table, r"site \+ duplicate rows leaves 1 groups", group="site")
