"""Task creation and device placement."""

from collections import Counter

import pytest

from ifial.baselines import DiffPuterImputer
from ifial.experiments.data.datasets import Dataset
from ifial.experiments.scheduling.runtime_estimate import Duration
from ifial.experiments.scheduling.tasks import FitTask, ImputeTask, create_tasks
from tests.support.commands import make_smoke_cells, write_user_methods
from tests.support.tables import make_classification_table

DATASETS = {"sklearn-wine": Dataset(*make_classification_table(50), "")}


def make_tasks(task_type, *arguments, has_gpu=True):
    cells = make_smoke_cells(*arguments)
    tasks = create_tasks(cells, DATASETS, has_gpu, lambda cell: Duration(1, 1, True))
    return [task for task in tasks if isinstance(task, task_type)]


def test_without_gpu_only_transformer_folds_are_stacked():
    tasks = make_tasks(FitTask, "method=main", has_gpu=False)
    assert Counter((len(task.cells), task.on_gpu, task.stack_key) for task in tasks) == {
        (1, False, None): 30,
        (5, False, None): 6,
    }


def test_methods_with_same_imputer_share_imputation_tasks():
    tasks = make_tasks(ImputeTask, "method=[mice-gbt,mice-ftt,ifial]")
    assert [[cell.method.name for cell in task.cells] for task in tasks] == [
        ["mice-gbt", "mice-ftt"]
    ] * 5


def test_stack_key_spans_folds_rates_mechanisms_and_imputers():
    sizes = Counter()
    for task in make_tasks(FitTask, "method=main", "rate=[0.1,0.5]", "missing=[mcar,mnar]"):
        sizes[task.stack_key, task.on_gpu] += len(task.cells)
    assert sizes.pop((None, False)) == 6 * 20
    assert sorted(sizes.values()) == [20, 5 * 20]


@pytest.mark.parametrize("benefits_from_gpu", [False, True])
def test_builtin_imputer_uses_gpu_only_if_it_benefits(benefits_from_gpu, monkeypatch):
    monkeypatch.setattr(DiffPuterImputer, "benefits_from_gpu", benefits_from_gpu, raising=False)
    tasks = make_tasks(ImputeTask, "method=main")
    on_gpu = {cell.method.name for task in tasks if task.on_gpu for cell in task.cells}
    assert on_gpu == ({"diffputer-gbt", "diffputer-ftt"} if benefits_from_gpu else set())


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [("ifial.baselines.GAINImputer", True), ("sklearn.impute.KNNImputer", False)],
)
def test_user_imputer_uses_gpu_if_it_has_device_parameter(estimator, expected, tmp_path):
    methods = {"mine": {"imputer": {"estimator": estimator}, "classifier": "gbt"}}
    tasks = make_tasks(ImputeTask, "method=[]", f"add={write_user_methods(tmp_path, methods)}")
    assert [task.on_gpu for task in tasks] == [expected] * 5
