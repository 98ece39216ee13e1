import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def command():
    """Run `python -m LINE` in a folder, as typed in a shell. It must succeed; returns what it printed."""

    def run(line, folder):
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
        arguments = [sys.executable, "-m", *shlex.split(line)]
        done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
