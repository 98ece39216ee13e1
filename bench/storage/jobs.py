"""A study's output folder: the report, and under jobs/ all that is needed to draw it again."""

import dataclasses
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import yaml

from .collect import Outline, Series, collect, read_stored
from .publish import check_folder, replacing, written_files

if TYPE_CHECKING:
    from reports.study import Job, View

COMMAND = "bench"
FORMAT = 1
PLACES = ("output", "store", "folders", "address")
UNFINISHED = ".sparse-netid-unfinished.json"


def begin(folder: Path, outlines: list[Outline]) -> None:
    """Note which study is under way, so that it can be reported even if it is killed."""
    check_folder(folder, COMMAND, ["report.html", "results.csv", "figures/.any", "jobs/.any"])
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{UNFINISHED}.new"
    try:
        _write_json(draft, {"jobs": [dataclasses.asdict(outline) for outline in outlines]})
        draft.replace(folder / UNFINISHED)
    finally:
        draft.unlink(missing_ok=True)


def export(folder: Path, jobs: list[Job], view: View) -> None:
    """Write the report alone, away from the study."""
    with replacing(folder, "bench.report") as stage:
        _write_report(jobs, stage, view)


def publish(folder: Path, jobs: list[Job], view: View | None = None) -> None:
    """Replace the report and the jobs' folders, whole or not at all."""
    with replacing(folder, COMMAND) as stage:
        _write_report(jobs, stage, view)
        for number, job in enumerate(jobs):
            name = re.sub(r"[^\w-]", "_", job.experiment)[:50]
            _save_job(job, stage / "jobs" / f"{number:03}-{name}")
    if all(len(job.table) == job.planned for job in jobs):
        (folder / UNFINISHED).unlink(missing_ok=True)


def load_jobs(folder: Path) -> list[Job]:
    """The jobs of the latest study that was started in `folder`, finished or not."""
    if outlines := _unfinished(folder):
        stored = read_stored(outlines[0].store, outlines)
        jobs = [collect(outline, stored) for outline in outlines]
        if any(len(job.table) for job in jobs):
            return jobs
        if not _job_files(folder):
            raise ValueError(f"the study in {folder} has not finished any task yet")
    return [_load_job(path) for path in _job_files(folder, required=True)]


def load_configs(folder: Path) -> list[dict[str, Any]]:
    configs = [outline.config for outline in _unfinished(folder)]
    return configs or [_read_json(path)["config"] for path in _job_files(folder, required=True)]


def _write_report(jobs: list[Job], folder: Path, view: View | None) -> None:
    from reports.study import write_report

    # A report gets passed around, so it does not show the user's folders.
    shown = ({key: job.config[key] for key in job.config if key not in PLACES} for job in jobs)
    write_report([dataclasses.replace(job, config=next(shown)) for job in jobs], folder, view)


def _unfinished(folder: Path) -> list[Outline]:
    if not (path := folder / UNFINISHED).exists():
        return []
    jobs = _read_json(path)["jobs"]
    with _reading(path):
        return [Outline(**job | {"series": [Series(*series) for series in job["series"]]}) for job in jobs]


def _job_files(folder: Path, required: bool = False) -> list[Path]:
    found = (re.fullmatch(r"jobs/(\d+)-[^/]*/job\.json", name) for name in written_files(folder))
    names = sorted((int(match[1]), match[0]) for match in found if match)
    if required and not names:
        raise ValueError(f"{folder} holds no study; give the folder that was its output=")
    return [folder / name for _, name in names]


def _save_job(job: Job, folder: Path) -> None:
    folder.mkdir(parents=True)
    columns: dict[str, Any] = {}
    labels = {}
    for name, column in job.table.items():
        if column.dtype.kind in "iuf":
            columns[name] = column.to_numpy()
        else:
            columns[name], texts = column.factorize()
            labels[name] = list(texts)
    np.savez(folder / "table.npz", **columns)
    np.savez_compressed(folder / "arrays.npz", **cast(dict[str, Any], job.arrays))
    (folder / "config.yaml").write_text(yaml.safe_dump(job.config, sort_keys=False), encoding="utf-8")
    fields = {name: value for name, value in vars(job).items() if name not in ("table", "arrays")}
    _write_json(folder / "job.json", fields | {"labels": labels})


def _load_job(path: Path) -> Job:
    import pandas as pd

    from reports.study import Job

    fields = _read_json(path)
    with _reading(path.parent):
        with np.load(path.with_name("table.npz")) as columns, np.load(path.with_name("arrays.npz")) as arrays:
            table, fields["arrays"] = pd.DataFrame(dict(columns)), dict(arrays)
        for name, texts in fields.pop("labels").items():
            table[name] = np.array(texts, object)[table[name]]
        return Job(table=table, **fields)


def _write_json(path: Path, fields: dict[str, Any]) -> None:
    path.write_text(json.dumps({"format": FORMAT} | fields, indent=1), encoding="utf-8")


def _read_json(path: Path) -> dict[str, Any]:
    with _reading(path):
        fields = json.loads(path.read_bytes())
        version = fields.pop("format")
    if version != FORMAT:
        raise ValueError(
            f"{path} has format {version}, and this version of sparse-netid reads format {FORMAT}"
        )
    return fields


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, EOFError, FileNotFoundError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"{path} is damaged or missing; run the study again, which reuses its store"
        ) from error
