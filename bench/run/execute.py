"""Compute what the store lacks, on this machine or through Dask, and show how it goes."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from importlib import import_module
from pathlib import Path

from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from bench.storage.sources import Source
from bench.storage.store import Store

from .messages import Batch, Outcome
from .plan import Plan, batches
from .pool import Pool

MESSAGES = 200
"""After so many failures or warnings, the bar and the report only count them."""


def execute(plans: list[Plan], count: int, modules: dict[str, Source]) -> None:
    config = plans[0].outline.config
    jobs = cpu_count() if config["jobs"] in (None, -1) else config["jobs"]
    with closing(_Recorder(Store(Path(config["store"])), count)) as recorder:
        if config["backend"] == "dask":
            from .dask import run_on_dask

            code = [part for plan in plans for part in plan.code]
            run_on_dask(batches(plans), modules, code, config["address"], jobs, recorder.record)
        else:
            _run_here(batches(plans), modules, min(jobs, count), recorder.record)


def _run_here(
    work: Iterable[Batch], modules: dict[str, Source], jobs: int, record: Callable[[Outcome], None]
) -> None:
    def run(batch: Batch) -> None:
        for outcome in pool.run(batch):
            record(outcome)

    with closing(Pool(modules)) as pool:
        warnings.filterwarnings("ignore", module="joblib")  # on a stop, it advises on the tasks left undone
        parallel = Parallel(jobs, backend="threading", return_as="generator_unordered")
        running = parallel(delayed(run)(batch) for batch in work)
        import_module("reports.study.report")  # slow to load, and this thread would only wait
        for _ in running:
            pass


class _Recorder:
    """Stores each outcome as it arrives, from any thread, and shows failures at once."""

    def __init__(self, store: Store, count: int) -> None:
        self._store, self._lock = store, threading.Lock()
        self._failed = 0
        self._warned: set[str] = set()
        tqdm.set_lock(threading.RLock())  # the default would be a semaphore, which a kill leaves behind
        interval = 0.1 if sys.stderr.isatty() else 10
        self._bar = tqdm(total=count, unit="task", smoothing=0.02, mininterval=interval, maxinterval=60)

    def record(self, outcome: Outcome) -> None:
        with self._lock:
            self._store.add(outcome.key, outcome.entry)
            for warning in outcome.warnings:
                if warning not in self._warned and len(self._warned) < MESSAGES:
                    self._warned.add(warning)
                    self._bar.write(f"warning: {warning}", file=sys.stderr)
            if "error" in outcome.entry:
                self._failed += 1
                self._bar.set_postfix(failed=self._failed, refresh=False)
                if self._failed <= MESSAGES:
                    self._bar.write(f"failed: {outcome.label}: {outcome.entry['error']}", file=sys.stderr)
            self._bar.update()

    def close(self) -> None:
        with self._lock:
            self._bar.close()
            self._store.sync()
