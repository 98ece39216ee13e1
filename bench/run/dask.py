"""`backend=dask`: each batch is a Dask task. Workers get code and data, and send outcomes back."""

import dataclasses
import logging
import pickle
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, KilledWorker, LocalCluster

from .messages import Batch, Outcome, Setup
from .pool import Pool
from .worker import describe

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 600
POLL_SECONDS = 2

_pools: dict[str, Pool] = {}
"""In a Dask worker: the pool of each study that uses it."""


def run_on_dask(
    work: Iterable[Batch], setup: Setup, address: str | None, jobs: int, record: Callable[[Outcome], None]
) -> None:
    for name in ("distributed", "distributed.client"):  # they log tracebacks for what we say in a line
        logging.getLogger(name).setLevel(logging.CRITICAL)
    study = uuid.uuid4().hex
    with ExitStack() as stack:
        client = _connect(stack, address, jobs)
        stack.callback(_release, client, study)
        try:
            # Dask also gives up on runs that only waited at a worker that died, so each gets a turn alone.
            suspects = list(_given_up(_completed(client, study, setup, _with_data(work, record)), record))
            for suspect in suspects:
                for batch in _given_up(_completed(client, study, setup, iter([suspect])), record):
                    failure = {"error": "the Dask scheduler gave this run up, since its workers kept dying"}
                    for task in batch.tasks:
                        record(Outcome.of(batch, task, failure))
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError | ConnectionError):
                raise
            lost = f"lost the Dask scheduler at {address or LOOPBACK}"
            raise OSError(f"{lost}. Finished tasks are stored, and the same command resumes") from error


def _given_up(finished: Iterable[tuple[Batch, Any]], record: Callable[[Outcome], None]) -> Iterator[Batch]:
    """Record the outcomes, and yield the batches that have none."""
    for batch, future in finished:
        try:
            outcomes = future.result()
        except KilledWorker:
            yield batch
        else:
            for outcome in outcomes:
                record(outcome)


def _connect(stack: ExitStack, address: str | None, jobs: int) -> Client:
    scheduler: Any = address
    if address is None:
        scheduler = stack.enter_context(
            LocalCluster(
                n_workers=1,
                threads_per_worker=jobs,
                processes=False,  # its threads only drive our own processes
                protocol="tcp",
                host=LOOPBACK,
                dashboard_address=f"{LOOPBACK}:0",
                worker_dashboard_address=f"{LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
        )
    try:
        return stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS))
    except (OSError, ValueError) as error:
        raise OSError(f"no Dask scheduler answers at {address}") from error


def _completed(
    client: Client, study: str, setup: Setup, work: Iterator[Batch]
) -> Iterator[tuple[Batch, Any]]:
    """Each batch with its future, as they finish. Enough are under way that workers who join find work."""
    running: dict[Any, Batch] = {}
    done: SimpleQueue[Any] = SimpleQueue()
    packed = pickle.dumps(setup)
    threads, looked, staffed = 0, 0.0, time.monotonic()
    while True:
        if client.status != "running":
            raise ConnectionError
        if (now := time.monotonic()) > looked + POLL_SECONDS:
            threads, looked = sum(client.nthreads().values()), now
            staffed = now if threads else staffed
            if now > staffed + WORKER_WAIT_SECONDS:
                raise OSError(f"the Dask scheduler has had no worker for {WORKER_WAIT_SECONDS} s")
        while len(running) < max(16, 4 * threads) and (batch := next(work, None)):
            running[future := client.submit(_run, study, packed, pickle.dumps(batch), pure=False)] = batch
            future.add_done_callback(done.put)
        if not running:
            return
        try:
            future = done.get(timeout=POLL_SECONDS)
        except Empty:
            continue
        yield running.pop(future), future


def _with_data(work: Iterable[Batch], record: Callable[[Outcome], None]) -> Iterator[Batch]:
    """A generator that reads files draws here, where they are."""
    from .task import draw_run

    for batch in work:
        try:
            draw = (
                draw_run(pickle.loads(batch.generator), batch.seed, batch.run) if batch.reads_files else None
            )
        except Exception as error:
            for task in batch.tasks:
                record(Outcome.of(batch, task, {"error": describe(error)}))
        else:
            yield dataclasses.replace(batch, draw=draw)


def _run(study: str, setup: bytes, batch: bytes) -> list[Outcome]:
    pool = _pools.get(study) or _pools.setdefault(study, Pool(pickle.loads(setup)))
    return list(pool.run(pickle.loads(batch)))


def _release(client: Client, study: str) -> None:
    if client.status == "running":
        with suppress(OSError):
            client.run(_close_pool, study, on_error="ignore")


def _close_pool(study: str) -> None:
    _pools.setdefault(
        study, Pool(Setup())
    ).close()  # it stays, closed, to turn away batches still on their way
