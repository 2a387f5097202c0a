"""Decides which task runs next on a device. It does no I/O and reads no clock."""

from bisect import insort_left
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from ifial.experiments.core.specs import Cell
from ifial.experiments.scheduling.tasks import FitTask, ImputeTask, Task

PROCESSES_PER_GPU = 4
"""One process's host work then overlaps the others' kernels."""
MIN_SPLIT_SIZE = 5
"""A stack is not split below this size between the processes of one GPU."""


class Device(NamedTuple):
    name: str
    is_gpu: bool


CPU = Device("cpu", is_gpu=False)


class TaskResult(NamedTuple):
    succeeded: bool
    scored_keys: Container[str] = ()  # of the cells that have a score despite a failure


class Scheduler:
    """Starts the longest ready task first, within the capacity of each device."""

    def __init__(self, tasks: Sequence[Task], gpus: Sequence[Device], worker_count: int) -> None:
        self.processes_per_gpu = max(1, min(PROCESSES_PER_GPU, worker_count // max(1, len(gpus))))
        self._gpus, self._worker_count = gpus, worker_count
        self._running: dict[Task, Device] = {}
        self._queues: dict[bool, list[Task]] = {False: [], True: []}  # by `on_gpu`; best last
        self._stacks: dict[Hashable, FitTask] = {}  # the ready members, merged, by stack key
        self._dependents: dict[str, list[FitTask]] = defaultdict(list)  # by imputation key
        self._blocked: dict[FitTask, set[str]] = {}  # the imputation keys that each task awaits
        self._awaiting_cpu: dict[Hashable, set[FitTask]] = defaultdict(set)  # by stack key
        self.unfinished_keys = {cell.key for task in tasks for cell in task.cells}
        imputations = {_get_key(task): task for task in tasks if isinstance(task, ImputeTask)}
        ready = []
        for task in tasks:
            keys = {
                cell.imputation_key for cell in task.cells if cell.imputation_key in imputations
            }
            if isinstance(task, FitTask) and keys:
                self._blocked[task] = keys
                for key in keys:
                    self._dependents[key].append(task)
                    if not imputations[key].on_gpu:
                        self._awaiting_cpu[task.stack_key].add(task)
            else:
                ready.append(task)
        for task in ready:
            self._add_ready_task(task)

    def get_next_task(self, device: Device) -> Task | None:
        """The task to start on `device`, or None if it is full or none is ready for it."""
        loads = Counter(self._running.values())
        if device.is_gpu:
            has_capacity = loads[device] < self.processes_per_gpu
            has_capacity &= loads[device] == min(loads[gpu] for gpu in self._gpus)
        else:
            # A GPU task occupies a core too, but the CPU pool always keeps one.
            has_capacity = not loads[device] or loads.total() < self._worker_count
        queue = self._queues[device.is_gpu]
        stacks = list(self._stacks.values()) if device.is_gpu else []
        if not has_capacity or not (queue or stacks):
            return None
        candidates = [*queue[-1:], *stacks]
        # Slow imputations must not occupy all of a GPU's processes while a stack is ready.
        if stacks and self._count_imputations(device) >= self.processes_per_gpu - 1:
            candidates = [task for task in candidates if isinstance(task, FitTask)]
        task = max(candidates, key=self._get_priority)
        if isinstance(task, FitTask) and task.stack_key is not None:
            task = self._take_stack(task, [loads[gpu] for gpu in self._gpus])
        else:
            queue.pop()
        self._running[task] = device
        return task

    def record_result(self, task: Task, result: TaskResult) -> list[Cell]:
        """Record the end of a running task, and return the failed cells that get no retry."""
        del self._running[task]
        if isinstance(task, FitTask) or not result.succeeded:
            self.unfinished_keys.difference_update(cell.key for cell in task.cells)
        failed = [] if result.succeeded else list(task.cells)
        failed = [cell for cell in failed if cell.key not in result.scored_keys]
        if isinstance(task, ImputeTask):
            self._release_dependents(_get_key(task))
        elif len(failed) > 1:
            # Bisection cures an out-of-memory error, and isolates a member that raises.
            self.unfinished_keys.update(cell.key for cell in failed)
            for half in (failed[: len(failed) // 2], failed[len(failed) // 2 :]):
                self._add_ready_task(FitTask(half, task.on_gpu, task.seconds_per_cell))
            return []
        return failed

    def _count_imputations(self, device: Device) -> int:
        imputations = (task for task in self._running if isinstance(task, ImputeTask))
        return sum(self._running[task] == device for task in imputations)

    def _release_dependents(self, imputation_key: str) -> None:
        for task in self._dependents.pop(imputation_key, []):
            self._blocked[task].remove(imputation_key)
            if not self._blocked[task]:
                del self._blocked[task]
                self._awaiting_cpu[task.stack_key].discard(task)
                if cells := [cell for cell in task.cells if cell.key in self.unfinished_keys]:
                    self._add_ready_task(replace(task, cells=cells))

    def _add_ready_task(self, task: Task) -> None:
        if isinstance(task, FitTask) and task.stack_key is not None:
            stack = self._stacks.get(task.stack_key, replace(task, cells=[]))
            self._stacks[task.stack_key] = replace(stack, cells=[*stack.cells, *task.cells])
        else:
            insort_left(self._queues[task.on_gpu], task, key=self._get_priority)

    def _get_priority(self, task: Task) -> tuple[int, float]:
        """A rank, then the seconds of the longest dependency chain that starts with `task`."""
        if isinstance(task, FitTask):
            # A stack that the CPU pool is about to extend yields to other GPU work.
            will_grow = task.stack_key is not None and bool(self._awaiting_cpu[task.stack_key])
            return -int(will_grow), task.seconds
        dependents = self._dependents.get(_get_key(task), [])
        # In the CPU pool, an imputation that a GPU awaits precedes everything else.
        blocks_gpu = not task.on_gpu and any(dependent.on_gpu for dependent in dependents)
        chain_seconds = max((dependent.seconds for dependent in dependents), default=0)
        return int(blocks_gpu), task.seconds + chain_seconds

    def _take_stack(self, stack: FitTask, gpu_loads: Sequence[int]) -> FitTask:
        """Remove the stack, or one of the equal parts that host memory or idle workers require."""
        size, ready_count = len(stack.cells), len(self._stacks) + len(self._queues[True])
        idle_count = sum(self.processes_per_gpu - load for load in gpu_loads)
        part_count = max(
            ceil(size / stack.max_stack_size),
            ceil(gpu_loads.count(0) / ready_count),
            min(ceil(idle_count / ready_count), size // MIN_SPLIT_SIZE),
        )
        part_size = ceil(size / part_count)
        del self._stacks[stack.stack_key]
        if part_size < size:
            self._add_ready_task(replace(stack, cells=stack.cells[part_size:]))
        return replace(stack, cells=stack.cells[:part_size])


def _get_key(task: ImputeTask) -> str:
    return task.cells[0].imputation_key
