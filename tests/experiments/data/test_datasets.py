from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ifial.experiments.core import config_groups
from ifial.experiments.core.errors import UserError
from ifial.experiments.data.canonical import compute_fingerprint
from ifial.experiments.data.datasets import DatasetSpec, load_dataset

ARFF = """% A comment
@relation toy
@attribute age numeric
@attribute 'home town' {Zürich,'New York',Aden}
@attribute class {well,ill}
@data
30,'New York',ill
?,Zürich,well
2,?,well
"""
TABLE = pd.DataFrame(
    {
        "age": [30, np.nan, 2],
        "home town": pd.Categorical(["New York", "Zürich", None], ["Zürich", "New York", "Aden"]),
        "class": pd.Categorical(["ill", "well", "well"], ["well", "ill"]),
    }
)
TOY_SPEC = DatasetSpec(
    "toy", "class", 3, 1, 1, 2, 2, compute_fingerprint(TABLE), openml_id=1, identical_to_openml=True
)


@pytest.fixture
def data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("IFIAL_DATA", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    "content",
    [ARFF.encode(), ARFF.encode("utf-8-sig"), ARFF.replace("\n", "\r\n\r\n").encode()],
    ids=["clean", "bom", "crlf-and-blank-lines"],
)
def test_load_dataset_arff_keeps_declared_types(content, data_directory):
    (data_directory / "1-toy.arff").write_bytes(content)
    dataset = load_dataset(TOY_SPEC)
    pd.testing.assert_frame_equal(dataset.features, TABLE.drop(columns="class"))
    assert dataset.labels.tolist() == [1, 0, 0]


def test_load_dataset_narrow_parquet_dtypes_keep_fingerprint(data_directory):
    narrow = TABLE.astype({"age": "UInt8"}).assign(**{"class": TABLE["class"].cat.as_ordered()})
    narrow.to_parquet(data_directory / "1-toy.parquet")
    assert load_dataset(TOY_SPEC).fingerprint == TOY_SPEC.fingerprint


@pytest.mark.parametrize("suffix", ["arff", "parquet"])
def test_load_dataset_truncated_file_reports_path(suffix, data_directory):
    content = ARFF.strip().encode() if suffix == "arff" else TABLE.to_parquet()
    for length in range(0, len(content), 1 + len(content) // 200):
        (data_directory / f"1-toy.{suffix}").write_bytes(content[:length])
        with pytest.raises(UserError, match=rf"1-toy\.{suffix}.*truncated"):
            load_dataset(TOY_SPEC)


def test_load_dataset_modified_file_is_rejected_if_identical_to_openml(data_directory):
    (data_directory / "1-toy.arff").write_text(ARFF.replace("30", "31"), encoding="utf-8")
    with pytest.raises(UserError, match="differs from OpenML"):
        load_dataset(TOY_SPEC)
    assert (
        load_dataset(replace(TOY_SPEC, identical_to_openml=False)).fingerprint
        != TOY_SPEC.fingerprint
    )


def test_load_dataset_absent_file_reports_expected_name(data_directory):
    with pytest.raises(UserError, match=r"1-toy\.arff"):
        load_dataset(TOY_SPEC)


def test_load_dataset_fill_cache_copies_local_file(data_directory, monkeypatch):
    (data_directory / "1-toy.arff").write_text(ARFF, encoding="utf-8")
    load_dataset(TOY_SPEC, fill_cache=True)
    monkeypatch.delenv("IFIAL_DATA")
    assert load_dataset(TOY_SPEC).fingerprint == TOY_SPEC.fingerprint


def test_builtin_datasets_match_their_configs(real_data):
    entries = config_groups.read_group("dataset", "all")
    assert len(entries) == 17
    for name, entry in entries.items():
        dataset = load_dataset(spec := DatasetSpec(name, **entry))
        features = dataset.features
        assert (dataset.fingerprint, len(dataset.labels)) == (spec.fingerprint, spec.rows)
        assert features.select_dtypes("number").shape[1] == spec.numeric
        assert features.select_dtypes("category").shape[1] == spec.categorical
        assert len(set(dataset.labels)) == spec.classes
        assert features.isna().sum().sum() == spec.missing_cells
