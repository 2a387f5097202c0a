"""The command line. `python run.py --help` lists its options."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    environment = Path(__file__).resolve().parent / ".venv"
    if find_spec("hydra") is None:
        # The environment that `make install` creates then works without activation.
        if not (environment / "installed").exists() or Path(sys.prefix) == environment:
            sys.exit("error: ifial's dependencies are not installed. Run `make install`.")
        python = str(environment / "bin/python")
        os.execv(python, [python, *sys.argv])

    from ifial.experiments.cli.main import main

    main()
