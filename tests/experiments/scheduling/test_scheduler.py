"""The scheduler, on synthetic tasks."""

from collections import Counter
from itertools import count
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ifial.experiments.scheduling.scheduler import CPU, Device, Scheduler, TaskResult
from ifial.experiments.scheduling.tasks import FitTask, ImputeTask

GPUS = [Device(f"cuda:{index}", True) for index in range(3)]
GPU = GPUS[0]
SUCCESS, FAILURE = TaskResult(succeeded=True), TaskResult(succeeded=False)
CELL_INDICES = count()


class FakeCell(NamedTuple):
    key: str
    imputation_key: str


def make_cells(cell_count):
    indices = [next(CELL_INDICES) for _ in range(cell_count)]
    return [FakeCell(f"cell {index}", f"imputation {index}") for index in indices]


def make_fit(seconds=1):
    return FitTask(make_cells(1), False, seconds)


def make_stack(cell_count, stack_key="ftt", max_size=1000):
    return FitTask(make_cells(cell_count), True, 1, stack_key, max_size)


def make_imputations(fit, on_gpu=False, seconds=1):
    return [ImputeTask([cell], on_gpu, seconds) for cell in fit.cells]


def take_tasks(scheduler, device):
    return list(iter(lambda: scheduler.get_next_task(device), None))


def finish_cpu_tasks(scheduler):
    while task := scheduler.get_next_task(CPU):
        scheduler.record_result(task, SUCCESS)
        yield task


def test_longest_dependency_chain_starts_first():
    short, long, dependent = make_fit(1), make_fit(5), make_fit(4)
    (imputation,) = make_imputations(dependent, seconds=2)
    scheduler = Scheduler([short, long, dependent, imputation], [], worker_count=1)
    order = [(type(task), task.seconds) for task in finish_cpu_tasks(scheduler)]
    assert order == [(ImputeTask, 2), (FitTask, 5), (FitTask, 4), (FitTask, 1)]


def test_imputation_awaited_by_gpu_precedes_longer_cpu_work():
    stack = make_stack(1)
    (imputation,) = make_imputations(stack)
    scheduler = Scheduler([make_fit(1000), stack, imputation], [GPU], worker_count=1)
    assert scheduler.get_next_task(GPU) is None
    assert scheduler.get_next_task(CPU) is imputation


@pytest.mark.parametrize(
    ("worker_count", "gpu_task_count", "cpu_task_count"), [(16, 4, 12), (2, 2, 1), (1, 1, 1)]
)
def test_cpu_pool_and_gpu_run_concurrently_within_worker_count(
    worker_count, gpu_task_count, cpu_task_count
):
    tasks = [*(make_stack(5, index) for index in range(9)), *(make_fit() for _ in range(30))]
    scheduler = Scheduler(tasks, [GPU], worker_count)
    assert [task.on_gpu for task in take_tasks(scheduler, GPU)] == [True] * gpu_task_count
    assert [task.on_gpu for task in take_tasks(scheduler, CPU)] == [False] * cpu_task_count


def test_cpu_pool_gets_all_cores_once_gpu_is_idle():
    scheduler = Scheduler([make_stack(5), *(make_fit() for _ in range(30))], [GPU], 8)
    (stack,) = take_tasks(scheduler, GPU)
    assert len(take_tasks(scheduler, CPU)) == 7
    scheduler.record_result(stack, SUCCESS)
    assert len(take_tasks(scheduler, CPU)) == 1


def test_stack_awaiting_cpu_imputer_yields_to_other_work_and_then_merges():
    unimputed, imputed, other = make_stack(10), make_stack(10), make_stack(2, "ifial")
    scheduler = Scheduler([unimputed, imputed, other, *make_imputations(imputed)], [GPU], 1)
    task = scheduler.get_next_task(GPU)
    assert task.cells == other.cells
    scheduler.record_result(task, SUCCESS)
    assert len(list(finish_cpu_tasks(scheduler))) == 10
    assert scheduler.get_next_task(GPU).cells == [*unimputed.cells, *imputed.cells]


@pytest.mark.parametrize("on_gpu", [False, True])
def test_ready_members_do_not_wait_for_slow_imputer(on_gpu):
    ready, blocked = make_stack(5), make_stack(25)
    imputations = make_imputations(blocked, on_gpu, seconds=1000)
    scheduler = Scheduler([ready, blocked, *imputations], [GPU], worker_count=8)
    fits = [task for task in take_tasks(scheduler, GPU) if isinstance(task, FitTask)]
    assert [task.cells for task in fits] == [ready.cells]


@pytest.mark.parametrize(
    ("sizes", "worker_count", "expected"),
    [
        ([40], 1, [40]),
        ([40], 4, [10] * 4),
        ([40, 40], 4, [20] * 4),
        ([40] * 4, 4, [40] * 4),
        ([5], 4, [5]),
    ],
)
def test_stack_is_split_only_for_idle_workers(sizes, worker_count, expected):
    stacks = [make_stack(size, index) for index, size in enumerate(sizes)]
    tasks = take_tasks(Scheduler(stacks, [GPU], worker_count), GPU)
    assert [len(task.cells) for task in tasks] == expected


def test_stack_above_host_memory_limit_is_split_evenly():
    scheduler, sizes = Scheduler([make_stack(25, max_size=10)], [GPU], worker_count=1), []
    while task := scheduler.get_next_task(GPU):
        sizes.append(len(task.cells))
        scheduler.record_result(task, SUCCESS)
    assert sizes == [9, 8, 8]


def test_stack_spreads_over_all_gpus():
    scheduler = Scheduler([make_stack(5)], GPUS, worker_count=16)
    sizes = [[len(task.cells) for task in take_tasks(scheduler, gpu)] for gpu in GPUS]
    assert sizes == [[2], [2], [1]]


def test_failed_stack_is_bisected_until_failing_cell_is_alone():
    stack = make_stack(8)
    scheduler, sizes, failed = Scheduler([stack], [GPU], worker_count=1), [], []
    while task := scheduler.get_next_task(GPU):
        sizes.append(len(task.cells))
        failed += scheduler.record_result(task, TaskResult(stack.cells[5] not in task.cells))
    assert sorted(sizes) == [1, 1, 2, 2, 4, 4, 8]
    assert failed == [stack.cells[5]]


def test_failed_stack_does_not_retry_scored_cells():
    stack = make_stack(4)
    scheduler = Scheduler([stack], [GPU], worker_count=1)
    scored_keys = {cell.key for cell in stack.cells[:2]}
    assert (
        scheduler.record_result(scheduler.get_next_task(GPU), TaskResult(False, scored_keys)) == []
    )
    assert scheduler.unfinished_keys == {cell.key for cell in stack.cells[2:]}


def test_failed_imputation_fails_only_its_dependents():
    stack = make_stack(3)
    scheduler = Scheduler([stack, *make_imputations(stack)], [GPU], worker_count=1)
    assert scheduler.record_result(scheduler.get_next_task(CPU), FAILURE) == stack.cells[:1]
    assert len(list(finish_cpu_tasks(scheduler))) == 2
    assert scheduler.get_next_task(GPU).cells == stack.cells[1:]


@settings(max_examples=200)
@given(st.randoms(use_true_random=False), st.integers(1, 3), st.integers(0, 20))
def test_random_schedule_finishes_each_cell_once_after_its_imputation(rng, gpu_count, worker_count):
    fits = [make_stack(rng.randint(1, 12), rng.randrange(3), max_size=9) for _ in range(5)]
    fits += [make_fit(rng.random()) for _ in range(5)]
    imputations = [
        task
        for fit in fits
        if rng.random() < 0.6
        for task in make_imputations(fit, rng.random() < 0.5)
    ]
    scheduler = Scheduler([*fits, *imputations], GPUS[:gpu_count], worker_count)
    unimputed = {task.cells[0] for task in imputations}
    running, finished = [], []
    while scheduler.unfinished_keys:
        for device in [*GPUS[:gpu_count], CPU]:
            for task in take_tasks(scheduler, device):
                assert task.on_gpu == device.is_gpu
                assert isinstance(task, ImputeTask) or unimputed.isdisjoint(task.cells)
                assert 1 <= len(task.cells) <= 9
                running.append((task, device))
        loads = Counter(device for _, device in running)
        assert max(loads[gpu] for gpu in GPUS) <= 4
        assert loads[CPU] <= max(1, worker_count)
        task, _ = running.pop(rng.randrange(len(running)))
        succeeded = rng.random() < 0.8
        finished += scheduler.record_result(task, TaskResult(succeeded))
        if succeeded and isinstance(task, ImputeTask):
            unimputed -= set(task.cells)
        elif succeeded:
            finished += task.cells
    assert not running
    assert sorted(finished) == sorted(cell for fit in fits for cell in fit.cells)
