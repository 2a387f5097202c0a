"""Runs in a worker, and terminates it after a timeout or when its parent exits."""

import faulthandler
import os
import signal
import threading
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TextIO

TIMEOUT_PREFIX = "Timeout"
"""The start of `faulthandler`'s output after a timeout."""

_file_and_timeout: tuple[TextIO, float] | None = None


def install_watchdog(parent_pipe: Connection, traceback_path: Path, timeout: float) -> None:
    """`parent_pipe` closes with the parent. A timeout or crash writes to `traceback_path`."""
    global _file_and_timeout
    if hasattr(os, "fork"):
        _guard_process_group(parent_pipe)
    else:
        threading.Thread(target=lambda: parent_pipe.poll(None) and os._exit(1), daemon=True).start()
    traceback_path.parent.mkdir(exist_ok=True)
    _file_and_timeout = traceback_path.open("w"), timeout
    faulthandler.enable(_file_and_timeout[0], all_threads=False)


def reset_timeout() -> None:
    """Restart the timer. It runs in C, so it fires even while a hung call holds the GIL."""
    if _file_and_timeout:
        faulthandler.dump_traceback_later(
            _file_and_timeout[1], file=_file_and_timeout[0], exit=True
        )


def cancel_timeout() -> None:
    if _file_and_timeout:
        faulthandler.cancel_dump_traceback_later()


def _guard_process_group(parent_pipe: Connection) -> None:
    """Fork a process that kills the worker and its children. A thread would need the GIL."""
    os.setpgid(0, 0)
    # Slurm signals every process of a job, but only the parent may stop a worker.
    for signal_number in (signal.SIGTERM, signal.SIGUSR2):
        signal.signal(signal_number, lambda *_: None)
    worker_pid = os.getpid()
    if os.fork() == 0:
        try:
            while os.getppid() == worker_pid and not parent_pipe.poll(0.1):
                pass
        finally:
            os.killpg(0, signal.SIGKILL)
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
