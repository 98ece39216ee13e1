"""A study from end to end: configs, plans, the missing tasks, the report."""

import sys
import uuid
from importlib.util import find_spec
from pathlib import Path

import yaml

from bench.config.compose import Composed, compose_jobs, config_loader
from bench.config.suites import split_suites
from bench.paths import search_last
from bench.report import report
from bench.storage.collect import collect, read_stored
from bench.storage.fingerprint import Fingerprints, installed, our_code
from bench.storage.jobs import begin
from bench.storage.sources import Sources

from .execute import execute
from .messages import Setup
from .plan import mark_missing, plan_job
from .slurm import launch, uses_launcher


def run_study(overrides: list[str], multirun: bool, config_dir: Path | None) -> int:
    """The exit code: 0 if every task succeeded."""
    with config_loader(config_dir) as loader:
        jobs = compose_jobs(loader, overrides, multirun)
        output, store_folder = _settle_places(jobs, config_dir)
        if jobs[0].config["backend"] == "dask" and not find_spec("distributed"):
            raise ValueError("backend=dask needs the dask extra: pip install 'sparse-netid[dask]'")
        sources, ours, study = Sources().install(), our_code(), uuid.uuid4().hex
        fingerprints = Fingerprints(sources, jobs[0].config["folders"], [output, store_folder])
        jobs = split_suites(jobs)
        plans = [plan_job(job.config, job.swept, fingerprints, ours, study) for job in jobs]
        if (
            fingerprints.outdated
        ):  # a later plugin loaded code from elsewhere, which an earlier one may use too
            plans = [plan_job(job.config, job.swept, fingerprints, ours, study) for job in jobs]
        outlines = [plan.outline for plan in plans]
        store, setup = outlines[0].store, Setup(sources.for_workers(), ours, installed())
        store.prepare()
        begin(output, outlines)
        stored = read_stored(store, outlines)
        count = mark_missing(plans, stored)
        reused = sum(int(series.done.sum()) for series in stored.values())
        print(f"{count} tasks to compute, {reused} taken from the store {store.folder}", file=sys.stderr)
        if count:
            if uses_launcher(jobs[0]):
                launch(loader, jobs, plans, setup)
            else:
                execute(plans, count, setup)
            for key, series in stored.items():
                store.catch_up(key, series)
    return report(output, [collect(outline, stored) for outline in outlines])


def show_config(overrides: list[str], multirun: bool, config_dir: Path | None) -> int:
    with config_loader(config_dir) as loader:
        jobs = compose_jobs(loader, overrides, multirun)
    print(yaml.safe_dump_all([job.config for job in jobs], sort_keys=False), end="")
    return 0


def _settle_places(jobs: list[Composed], config_dir: Path | None) -> tuple[Path, Path]:
    """Write into each config where its things are, so that `bench.report` and `bench.replay` find them."""
    first = jobs[0].config
    names = "+".join(dict.fromkeys(job.config["name"] for job in jobs))
    output = Path(first["output"] or f"outputs/{names}").expanduser()
    store = Path(first["store"]).expanduser().absolute()
    folders = [Path.cwd(), *([config_dir.resolve()] if config_dir else [])]
    for folder in folders:
        search_last(folder)
    for job in jobs:
        job.config.update(output=str(output), store=str(store), folders=list(map(str, folders)))
    return output, store
