"""A user's folder with plugins, in which the tests run the real commands."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

HERE = Path(__file__).parent


class Lab:
    def __init__(self, folder, template=HERE / "lab"):
        self.folder = Path(shutil.copytree(template, folder / "lab"))
        self.started = []

    def spawn(self, *arguments, faults=None, **options):
        """`python -m ARGUMENTS` in the folder."""
        added = {"CALLS": str(self.folder / "calls"), "FAULTS": json.dumps(faults or {})}
        settings = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        environment = os.environ | added | {"PYTHONPATH": str(HERE.parent.parent)}
        command = [sys.executable, "-m", *arguments]
        self.started.append(subprocess.Popen(command, env=environment, text=True, **settings))
        return self.started[-1]

    def start(self, *overrides, drawn=False, **options):
        return self.spawn(
            "bench" if drawn else "undrawn", "--config-dir", "conf", "experiment=lab", *overrides, **options
        )

    def finish(self, process, code=0):
        printed = "".join(process.communicate(timeout=180))
        assert process.returncode == code, printed
        return printed

    def study(self, *overrides, code=0, **options):
        return self.finish(self.start(*overrides, **options), code)

    def results(self, output="out"):
        return pd.read_csv(self.folder / output / "results.csv")

    def scores(self, output="out"):
        table = self.results(output).drop(columns="seconds")
        return table.sort_values(["run", "estimator"], ignore_index=True)

    def calls(self, forget=True):
        """The worker's process id for each "estimator run" fitted since the last call."""
        log = self.folder / "calls"
        lines = log.read_text().splitlines() if log.exists() else []
        if forget:
            log.unlink(missing_ok=True)
        return {task: int(pid) for task, _, pid in (line.rpartition(" ") for line in lines)}

    @staticmethod
    def wait_for(condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.05)

    def close(self):
        for process in self.started:
            if process.poll() is None:
                for child in psutil.Process(process.pid).children(recursive=True):
                    with suppress(psutil.Error):
                        child.kill()
                process.kill()
                process.wait()


@pytest.fixture
def lab(tmp_path):
    yield (lab := Lab(tmp_path))
    lab.close()


@pytest.fixture
def example(tmp_path):
    yield (lab := Lab(tmp_path, HERE.parent.parent / "docs" / "examples" / "plugin"))
    lab.close()


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """The scores of the lab's study, run once on one worker."""
    lab = Lab(tmp_path_factory.mktemp("unbroken"))
    lab.study("jobs=1")
    return lab.scores()
