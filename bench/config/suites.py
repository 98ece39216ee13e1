"""A suite becomes a sweep: a job for each of its data sets, and a run for each file of that."""

import dataclasses

from .components import build, resolve
from .compose import Composed


def split_suites(jobs: list[Composed]) -> list[Composed]:
    return [part for job in jobs for part in _parts(job)]


def _parts(job: Composed) -> list[Composed]:
    generator = job.config["generator"]
    if not hasattr(resolve(generator["_target_"], "generator"), "data_sets"):
        return [job]
    from reports.study.job import DATA_SET

    parts = []
    for name, files in build(generator, "generator", ("data_sets",)).data_sets().items():
        files = files[: job.config["runs"]]
        config = job.config | {"runs": len(files), "generator": generator | {"files": files}}
        parts.append(dataclasses.replace(job, config=config, swept={DATA_SET: name} | job.swept))
    return parts
