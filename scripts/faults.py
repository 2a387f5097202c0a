"""Kills a small real grid at seeded random times, and verifies that no trial or score changes."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

RUN_SCRIPT = Path(__file__).parents[1] / "run.py"
GRID = ("dataset=sklearn-wine", "budget=smoke", "device=cpu", "workers=2")
SIGNALS = (signal.SIGKILL, signal.SIGINT, signal.SIGTERM)
STARTUP_KILL_FRACTION = 0.15

Trials = dict[tuple[str, int], dict[str, Any]]


def read_trials(directory: Path) -> Trials:
    records = (json.loads(path.read_bytes()) for path in directory.glob("cells/*.json"))
    return {
        (record["key"], index): trial
        for record in records
        for index, trial in enumerate(record["trials"])
    }


def list_session_processes(session: int) -> list[str]:
    output = subprocess.check_output(["ps", "-A", "-o", "sid=,stat=,args="], text=True)
    rows = (line.split(maxsplit=2) for line in output.splitlines())
    return [name for sid, state, name in rows if int(sid) == session and state[0] != "Z"]


def start_and_kill(
    command: list[str], directory: Path, signal_number: int, rng: np.random.Generator
) -> None:
    previous_trials = read_trials(directory)
    process = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        # A shell starts its background jobs with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    # Most delays start at the first new trial, so that most kills hit work in progress.
    is_early = rng.random() < STARTUP_KILL_FRACTION
    while (
        not is_early
        and process.poll() is None
        and len(read_trials(directory)) == len(previous_trials)
    ):
        time.sleep(0.05)
    time.sleep(rng.uniform(0, 6 if is_early else 0.3))
    if process.poll() is not None:
        sys.exit(f"The grid ended, with status {process.returncode}, before it could be killed.")
    # A terminal sends Ctrl-C to the whole group. The others go to the command alone.
    (os.killpg if signal_number == signal.SIGINT else os.kill)(process.pid, signal_number)
    process.wait(60)
    deadline = time.monotonic() + 20
    while processes := list_session_processes(process.pid):
        if time.monotonic() > deadline:
            sys.exit(f"These processes survived {signal.Signals(signal_number).name}: {processes}")
        time.sleep(0.1)
    # Equal durations show that a trial was not recomputed.
    if not previous_trials.items() <= read_trials(directory).items():
        sys.exit(f"{signal.Signals(signal_number).name} lost a finished trial.")


def read_results(directory: Path) -> tuple[Trials, dict[str, Any]]:
    trials = {key: trial | {"seconds": 0} for key, trial in read_trials(directory).items()}
    scores = {
        path.name: json.loads(path.read_bytes())["scores"]
        for path in directory.glob("cells/*.json")
    }
    return trials, scores


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("grid", nargs="*", default=["rate=[0.1,0.3,0.5]", "trials=12"])
    options = parser.parse_args(arguments)
    rng = np.random.default_rng(options.seed)
    with tempfile.TemporaryDirectory() as root:
        killed, reference = Path(root, "killed"), Path(root, "reference")
        command = [sys.executable, str(RUN_SCRIPT), *GRID, *options.grid]
        for index in range(options.kills):
            start_and_kill([*command, f"out={killed}"], killed, SIGNALS[index % len(SIGNALS)], rng)
        previous_trials = read_trials(killed)
        for directory in (killed, reference):
            subprocess.run([*command, f"out={directory}"], check=True, capture_output=True)
        trials, scores = read_results(killed)
        if (trials, scores) != read_results(
            reference
        ) or not previous_trials.items() <= read_trials(killed).items():
            sys.exit("The killed run differs from the uninterrupted one.")
    print(
        f"{options.kills} kills during the first {len(previous_trials)} of {len(trials)} trials: "
        f"none lost, and all {len(scores)} cells equal an uninterrupted run's."
    )


if __name__ == "__main__":
    main(sys.argv[1:])
