"""Records which Slurm job has which cells, so that no cell is submitted twice."""

import json
import os
import shutil
import subprocess
import uuid
from collections.abc import Sequence

from ifial.experiments.core.atomic_write import write_atomically
from ifial.experiments.core.errors import UserError
from ifial.experiments.core.specs import Cell
from ifial.experiments.storage.store import Store


def register_submission(store: Store, jobs: Sequence[Sequence[Cell]]) -> str:
    """Return the array's name. Unlike a job id, it is known before submission and never reused."""
    name = f"ifial-{uuid.uuid4().hex[:12]}"
    keys = [[cell.key for cell in cells] for cells in jobs]
    write_atomically(store.root / "slurm" / f"{name}.json", json.dumps(keys).encode())
    return name


def get_queued_keys(store: Store) -> set[str]:
    """The keys of the cells in any user's pending or running job."""
    names = [path.stem for path in store.root.glob("slurm/ifial-*.json")]
    if not names or not shutil.which("squeue"):
        return set()
    # Unlike sacct, squeue needs no accounting database.
    process = subprocess.run(
        ["squeue", "--noheader", "--all", "--array", f"--name={','.join(names)}", "--format=%j %K"],
        capture_output=True,
        text=True,
        env={name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")},
    )
    if process.returncode:
        raise UserError(f"squeue failed to list the queued jobs: {process.stderr.strip()}")
    rows = [line.split() for line in process.stdout.splitlines()]
    jobs = {
        name: json.loads((store.root / "slurm" / f"{name}.json").read_bytes())
        for name in {name for name, _ in rows}
    }
    # A single job is not an array, and has no index.
    indexed = ((name, int(index) if index.isdigit() else 0) for name, index in rows)
    return {key for name, index in indexed for key in jobs[name][index]}
