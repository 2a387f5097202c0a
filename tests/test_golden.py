"""Detects a code change that alters scores while their keys stay the same.

If the change is intended, increment its `revision` (`configs/config.yaml`, `configs/missing/`),
which invalidates the stored scores. Then run `python -m tests.test_golden`.
"""

import json
import tempfile
from pathlib import Path

import pytest

from ifial.experiments.data.datasets import Dataset
from ifial.experiments.execution.local import compute_cells
from ifial.experiments.storage.store import Store
from tests.support.commands import make_smoke_cells
from tests.support.tables import make_classification_table

GOLDEN_PATH = Path(__file__).with_name("golden.json")
METHODS = (
    "ifial,ifial-plus,ifial-interleaved,median-gbt,mice-ftt,gain-ftt,diffputer-ftt,mia-lightgbm,"
    "catboost,tabm,logistic,random-forest"
)
CELLS = {
    f"{cell.method.name} {cell.scenario.mechanism.name}": cell
    for arguments in ([f"method=[{METHODS}]"], ["method=mia-xgboost", "missing=[mcar,mnar,mar]"])
    for cell in make_smoke_cells(*arguments)
    if cell.fold == 0
}


def compute_entry(cell, directory):
    dataset = Dataset(*make_classification_table(300, n_classes=3), cell.scenario.fingerprint)
    store = Store(Path(directory))
    sum(compute_cells([cell], {"sklearn-wine": dataset}, store, workers=0, device="cpu"))
    record = store.load_record(cell.key)
    losses = [loss for trial in record.trials for loss in trial.validation_losses]
    losses.append(record.scores["2"]["log_loss"])
    return {"key": cell.key, "losses": [round(loss, 5) for loss in losses]}


@pytest.mark.parametrize("name", CELLS)
def test_same_key_gives_same_scores(name, tmp_path):
    expected, actual = (
        json.loads(GOLDEN_PATH.read_text())[name],
        compute_entry(CELLS[name], tmp_path),
    )
    assert actual["key"] == expected["key"], "The key changed. Run `python -m tests.test_golden`."
    # Processors round differently.
    assert actual["losses"] == pytest.approx(expected["losses"], abs=1e-3), __doc__


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        entries = {name: compute_entry(cell, directory) for name, cell in CELLS.items()}
    lines = [f'  "{name}": {json.dumps(entry)}' for name, entry in entries.items()]
    GOLDEN_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
