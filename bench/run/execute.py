"""Compute what the store lacks, on this machine or through Dask, and show how it goes."""

import dataclasses
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from importlib import import_module

from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from bench.storage.files import stamp

from .messages import Batch, Outcome, Setup
from .plan import Plan, batches
from .pool import Pool

MESSAGES = 200
"""After so many failures or warnings, the bar and the report only count them."""


def execute(plans: list[Plan], count: int, setup: Setup) -> None:
    config = plans[0].outline.config
    jobs = cpu_count() if config["jobs"] in (None, -1) else config["jobs"]
    with closing(_Recorder(plans, count)) as recorder:
        if config["backend"] == "dask":
            from .dask import run_on_dask

            setup = _for_dask(plans, setup) if config["address"] else setup
            run_on_dask(batches(plans), setup, config["address"], jobs, recorder.record)
        else:
            _run_here(batches(plans), setup, min(jobs, count), recorder.record)


def _for_dask(plans: list[Plan], setup: Setup) -> Setup:
    """Its workers have neither the user's modules nor, for certain, the files that estimators name."""
    settings = repr([(plan.outline.config["generator"], plan.outline.config["estimators"]) for plan in plans])
    files = {
        path: each for plan in plans for _, basis in plan.bases.values() for path, each in basis.files.items()
    }
    return dataclasses.replace(
        setup, sources=setup.sources.mentioned_in(settings), machine="a Dask worker", files=files
    )


def _run_here(work: Iterable[Batch], setup: Setup, jobs: int, record: Callable[[Outcome], None]) -> None:
    def run(batch: Batch) -> None:
        for outcome in pool.run(batch):
            record(outcome)

    with closing(Pool(setup)) as pool:
        warnings.filterwarnings("ignore", module="joblib")  # on a stop, it advises on the tasks left undone
        parallel = Parallel(jobs, backend="threading", return_as="generator_unordered")
        running = parallel(delayed(run)(batch) for batch in work)
        import_module("reports.study.report")  # slow to load, and this thread would only wait
        for _ in running:
            pass


class _Recorder:
    """Stores each outcome as it arrives, from any thread, and shows failures at once."""

    def __init__(self, plans: list[Plan], count: int) -> None:
        self._store, self._lock = plans[0].outline.store, threading.Lock()
        self._bases = {key: bases for plan in plans for key, bases in plan.bases.items()}
        self._data_keys = {
            task.key: task.data_key for plan in plans for group in plan.groups for task in group.tasks
        }
        self._failed = self._reused = 0
        self._warned: set[str] = set()
        tqdm.set_lock(threading.RLock())  # the default would be a semaphore, which a kill leaves behind
        interval = 0.1 if sys.stderr.isatty() else 10
        self._bar = tqdm(total=count, unit="task", smoothing=0.02, mininterval=interval, maxinterval=60)

    def record(self, outcome: Outcome) -> None:
        with self._lock:
            doubt = self._keep(outcome)
            self._reused += outcome.reused
            for warning in outcome.warnings + [f"{doubt}; such results are reported, but not reused"] * bool(
                doubt
            ):
                if warning not in self._warned and len(self._warned) < MESSAGES:
                    self._warned.add(warning)
                    self._bar.write(f"warning: {warning}", file=sys.stderr)
            if "error" in outcome.entry:
                self._failed += 1
                self._bar.set_postfix(failed=self._failed, refresh=False)
                if self._failed <= MESSAGES:
                    self._bar.write(f"failed: {outcome.label}: {outcome.entry['error']}", file=sys.stderr)
            self._bar.update()

    def _keep(self, outcome: Outcome) -> str | None:
        """Store it. If its key may not say what it rests on, then for this study alone, and say why."""
        entry, bases = outcome.entry, self._bases[outcome.key]
        named = [path for basis in bases for path, was in basis.named.items() if stamp(path) != was]
        code = (path for basis in bases for path, was in basis.code.items() if stamp(path) != was)
        changed = named[0] if named else next(code, None)
        doubt = f"{os.path.relpath(changed)} changed during the study" if changed else None
        doubt = doubt or outcome.doubt or bases[0].doubt or bases[1].doubt
        if named and "scores" in entry:
            entry = entry | {"scores": entry["scores"] | {"files_changed": 1}}
        self._store.add(outcome.key, entry | {"study": self._store.study} if doubt else entry)
        if (data_key := self._data_keys[outcome.key]) and "scores" in entry and not (doubt or outcome.reused):
            self._store.add(data_key, entry | {"data": outcome.data})
        return doubt

    def close(self) -> None:
        with self._lock:
            self._bar.close()
            self._store.sync()
            if self._reused:
                print(
                    f"{self._reused} of them were taken from the store, as their data are the same",
                    file=sys.stderr,
                )
