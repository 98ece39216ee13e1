"""A user's plugins, which log each fit and misbehave as the environment variable FAULTS tells them."""

import ctypes
import importlib.util
import json
import os
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estimators import Model
from generators import Draw


@dataclass(frozen=True)
class Numbered:
    """Its first value is the number of the run."""

    n_samples: int

    def draw(self, rng):
        test, fit = rng.standard_normal((50, 2)), rng.standard_normal((self.n_samples, 2))
        fit[0, 0] = rng.bit_generator.seed_seq.spawn_key[0]
        return Draw(fit, test)


def read_gain(path):
    if Path(path).is_dir():
        return read_gain(f"{path}/gain.txt")
    if path.endswith(".h5"):
        with importlib.import_module("h5py").File(path) as file:
            return file["gain"][()]
    return float(Path(path).read_text())


@dataclass(frozen=True)
class Probe:
    name: str
    scale: float = 1.0
    late: str | None = None
    table: str | None = None
    script: str | None = None

    def __post_init__(self):
        if self.late:
            importlib.import_module(self.late)

    def fit(self, data, target):
        from helper import GAIN

        run = int(data[0, 0])
        with Path(os.environ["CALLS"]).open("a") as log:
            log.write(f"{self.name} {run} {os.getpid()}\n")
        gain = GAIN * self.scale * (data[:, 1].std() + np.random.rand())  # noqa: NPY002
        gain *= importlib.import_module(self.late).GAIN if self.late else 1
        gain *= read_gain(self.table) if self.table and Path(self.table).exists() else 1
        if self.script:  # by a path that no setting names
            spec = importlib.util.spec_from_file_location("script", f"{self.script}.py")
            spec.loader.exec_module(script := importlib.util.module_from_spec(spec))
            gain *= script.GAIN
        data[:] = 0
        match json.loads(os.environ.get("FAULTS", "{}")).get(f"{self.name} {run}"):
            case "raise":
                raise RuntimeError("no luck")
            case "exit":
                raise SystemExit(3)
            case "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            case "quit":
                os._exit(0)
            case "orphan":
                if os.fork():
                    os.kill(os.getpid(), signal.SIGKILL)
                time.sleep(120)
            case "kill dask":
                os.kill(os.getppid(), signal.SIGKILL)
                time.sleep(120)
            case "wait":
                while not Path("go").exists():
                    time.sleep(0.02)
            case "hang":
                subprocess.Popen(["sleep", "120"])
                ctypes.PyDLL(None).sleep(120)  # holds the GIL
            case "slow":
                time.sleep(2)
            case "nan":
                gain = np.nan
            case "shape":
                return Model(np.zeros((5, 2)))
        return Model([[0, gain], [0, 0]])
