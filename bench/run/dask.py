"""`backend=dask`: joblib on a Dask scheduler. Workers get code and data, and send outcomes back."""

import dataclasses
import logging
import pickle
import uuid
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from joblib import Parallel, delayed, parallel_config

from bench.storage.fingerprint import Code, check_same_code
from bench.storage.sources import Source

from .messages import Batch, Outcome
from .pool import Pool

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 600

_pools: dict[str, Pool] = {}
"""In a Dask worker: the pool of each study that uses it."""


@dataclass(frozen=True)
class _Study:
    name: str
    modules: dict[str, Source]
    code: list[Code]


def run_on_dask(
    work: Iterable[Batch],
    modules: dict[str, Source],
    code: list[Code],
    address: str | None,
    jobs: int,
    record: Callable[[Outcome], None],
) -> None:
    study = _Study(uuid.uuid4().hex, modules, code)
    with ExitStack() as stack:
        client = _connect(stack, address, jobs)
        stack.callback(_release, client, study.name)
        stack.enter_context(parallel_config(backend="dask", wait_for_workers_timeout=WORKER_WAIT_SECONDS))
        # Dispatch well ahead, so that workers that join later find work.
        ahead = max(64, 4 * sum(client.nthreads().values()))
        parallel = Parallel(-1, batch_size=1, pre_dispatch=ahead, return_as="generator_unordered")
        for outcomes in parallel(delayed(_run)(study, _with_data(batch)) for batch in work):
            for outcome in outcomes:
                record(outcome)


def _connect(stack: ExitStack, address: str | None, jobs: int) -> Any:
    from distributed import Client, LocalCluster

    scheduler: Any = address
    if address is None:
        scheduler = stack.enter_context(
            LocalCluster(
                n_workers=jobs,
                threads_per_worker=1,
                host=LOOPBACK,
                dashboard_address=f"{LOOPBACK}:0",
                worker_dashboard_address=f"{LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,  # workers log a traceback for a heartbeat cut off by the close
            )
        )
    try:
        client = stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS))
    except (OSError, ValueError) as error:
        raise OSError(f"no Dask scheduler answers at {address}") from error
    client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    return client


def _with_data(batch: Batch) -> Batch:
    if not batch.reads_files:
        return batch
    from .task import draw_run

    return dataclasses.replace(batch, draw=draw_run(pickle.loads(batch.generator), batch.seed, batch.run))


def _run(study: _Study, batch: Batch) -> list[Outcome]:
    if study.name not in _pools:
        check_same_code(study.code, "a Dask worker")
    return list(_pools.setdefault(study.name, Pool(study.modules)).run(batch))


def _release(client: Any, name: str) -> None:
    with suppress(OSError):
        client.run(_close_pool, name, on_error="ignore")


def _close_pool(name: str) -> None:
    _pools.setdefault(name, Pool({})).close()  # it stays, closed, to turn away batches still on their way
