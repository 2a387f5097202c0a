"""Worker processes. Each runs one task at a time, so a crash affects only that task."""

import gc
import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from importlib import import_module
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from ifial.experiments.execution import watchdog
from ifial.experiments.storage.failures import Failure

ONE_THREAD_ENVIRONMENT = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"], "1"
)
ALLOCATOR_ENVIRONMENT = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
"""Otherwise glibc returns a step's tensors to the kernel, and the next step page-faults on them."""


class Worker:
    """An executor with one process, since an executor drops all its work when any process dies."""

    def __init__(self, traceback_path: Path, timeout: float) -> None:
        self.gpu: str | None = None  # once set, the process runs no task of another device
        self._traceback_path, self._timeout = traceback_path, timeout
        self._pipe = Pipe(duplex=False)
        self._executor: ProcessPoolExecutor | None = None

    def start(self) -> ProcessPoolExecutor:
        if self._executor is None:
            self._executor = ProcessPoolExecutor(
                max_workers=1,
                initializer=watchdog.install_watchdog,
                initargs=(self._pipe[0], self._traceback_path, self._timeout),
                env=ONE_THREAD_ENVIRONMENT | ALLOCATOR_ENVIRONMENT,
            )
            self._executor.submit(_import_libraries)
        return self._executor

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Failure | None]:
        try:
            future: Future[Failure | None] = self.start().submit(function, *arguments)
        except BrokenProcessPool:
            # The process was killed while idle, so the task did not cause it.
            self.stop()
            return self.submit(function, *arguments)
        return future

    def get_result(self, future: Future[Failure | None]) -> Failure | None:
        try:
            failure = future.result()
        except BrokenProcessPool as error:
            self.stop()
            return self._describe_crash(error)
        if failure and self.gpu:
            # An error can leave the CUDA context unusable, or its memory allocated.
            self.stop()
        return failure

    def stop(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
            self._executor = None

    def _describe_crash(self, error: BrokenProcessPool) -> Failure:
        traceback = self._traceback_path.read_text() if self._traceback_path.exists() else ""
        self._traceback_path.unlink(missing_ok=True)
        if traceback.startswith(watchdog.TIMEOUT_PREFIX):
            cause = f"A trial or imputation exceeded time_limit={self._timeout:g} seconds."
            return Failure(cause, traceback)
        match = re.search(r"exit codes of the workers are \{(.*?)\}", str(error))
        status = match[1] if match else "exit status unknown"
        hint = ", probably out of memory" if "SIGKILL" in status else ""
        return Failure(f"The worker process died: {status}{hint}.", traceback or str(error))


class WorkerPool:
    """Creates workers on demand. The scheduler limits how many are busy."""

    def __init__(self, directory: Path, timeout: float) -> None:
        self.workers: list[Worker] = []
        self._directory, self._timeout = directory, timeout

    def add_worker(self) -> Worker:
        self.workers.append(Worker(self._directory / str(len(self.workers)), self._timeout))
        return self.workers[-1]

    def select_worker(self, gpu: str | None, busy_workers: list[Worker]) -> Worker:
        """An idle worker of `gpu`, else one that has never used a GPU, else a new one."""
        idle = [worker for worker in self.workers if worker not in busy_workers]
        usable = [worker for name in (gpu, None) for worker in idle if worker.gpu == name]
        worker = usable[0] if usable else self.add_worker()
        worker.gpu = gpu
        return worker


@contextmanager
def start_worker_pool(initial_size: int, timeout: float) -> Iterator[WorkerPool]:
    """The initial workers import their libraries concurrently with the caller."""
    with tempfile.TemporaryDirectory() as directory:
        pool = WorkerPool(Path(directory), timeout)
        try:
            for _ in range(initial_size):
                pool.add_worker().start()
            yield pool
        finally:
            for worker in pool.workers:
                worker.stop()


def _import_libraries() -> None:
    """Loky collects garbage between tasks. Freezing excludes the libraries' objects from that."""
    gc.disable()
    try:
        import_module("ifial.experiments.execution.local")
        # The estimators load lazily, which would count towards a first trial's seconds.
        for package in map(import_module, ("ifial", "ifial.baselines")):
            for name in package.__all__:
                getattr(package, name)
    finally:
        gc.freeze()
        gc.enable()
