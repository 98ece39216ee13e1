"""The jobs of a study as one table, cut into cases: one experiment, at one setting and one sample size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from reports.study.job import KEYS, MAIN_SCORES, RELIABILITY, SCORES, Job
from reports.study.looks import in_order
from reports.study.scores import RANKING, Score, estimate

SIZE = "n_samples"
CELL = ["case", "estimator"]
_NUMBERS = [*SCORES, *(column for columns in RELIABILITY.values() for column in columns)]


@dataclass(frozen=True, eq=False)
class Case:
    index: int
    job: Job
    n_samples: int
    setting: dict[str, Any]
    """What sets it apart from the other cases of its experiment."""

    @property
    def experiment(self) -> str:
        return self.job.experiment

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.experiment, describe(self.setting)]))


def describe(setting: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in setting.items())


def plain(value: Any) -> Any:
    """A swept value as one cell of a table: a number, or else text."""
    return value if isinstance(value, int | float) and not isinstance(value, bool) else str(value)


class Study:
    def __init__(self, jobs: Sequence[Job]) -> None:
        self.jobs = list(jobs)
        self._started = [job for job in jobs if len(job.table)]
        self.results = _combine(self._started)
        """The rows of results.csv, indexed by job."""
        horizons = self.results.filter(regex=r"^cod_(?!1$)\d+$").columns
        rows = self.results.reindex(columns=[*KEYS, "status", "error", *_NUMBERS, *horizons])
        rows = rows.reset_index(names="job")
        self.rows = rows.astype(dict.fromkeys(_NUMBERS, float)).assign(
            case=rows.groupby(["job", SIZE]).ngroup()
        )
        self.ok = self.rows[self.rows.status == "ok"]
        self.estimators = in_order(self.rows.estimator.unique())
        self._estimates: dict[Score, pd.DataFrame] = {}

    @cached_property
    def experiments(self) -> dict[str, list[Case]]:
        found: dict[str, list[tuple[int, Job, int]]] = {}
        for index, (job, size) in enumerate(self.rows.groupby(["job", SIZE]).size().index):
            found.setdefault(self._started[job].experiment, []).append((index, self._started[job], int(size)))
        return {name: _cases(members) for name, members in found.items()}

    @cached_property
    def cases(self) -> list[Case]:
        return sorted((case for cases in self.experiments.values() for case in cases), key=lambda c: c.index)

    @property
    def unswept(self) -> list[Case]:
        """The cases that are a whole experiment each."""
        return [cases[0] for cases in self.experiments.values() if len(cases) == 1]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The counts of `runs` that gave a model and that `failed`, by case and estimator, best first."""
        failed = (self.rows.status != "ok").groupby([self.rows.case, self.rows.estimator])
        cells = pd.DataFrame({"runs": failed.size() - failed.sum(), "failed": failed.sum()})
        losses = {s.key: self.estimates(s)["mean"] * (-1 if s.higher_is_better else 1) for s in RANKING}
        return cells.assign(**losses).sort_values(["case", *losses])[["runs", "failed"]]

    def estimates(self, score: Score) -> pd.DataFrame:
        """A score's average and interval, by case and estimator."""
        if score not in self._estimates:
            self._estimates[score] = estimate(score, self.ok, CELL)
        return self._estimates[score]

    def ok_in(self, cases: Sequence[Case]) -> pd.DataFrame:
        return self.ok[self.ok.case.isin([case.index for case in cases])]

    def identify(self, table: pd.DataFrame) -> pd.DataFrame:
        """Spell out a table's index by case as columns: experiment, swept values and sample size."""
        names = pd.DataFrame(
            {"experiment": c.experiment, **{k: plain(v) for k, v in c.job.swept.items()}, SIZE: c.n_samples}
            for c in self.cases
        )
        table = table.reset_index()
        names = names.drop(columns=table.columns, errors="ignore").iloc[table.pop("case")]
        return pd.concat([names.reset_index(drop=True), table], axis=1)

    @property
    def partial(self) -> bool:
        return any(len(job.table) < job.planned for job in self.jobs)

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before trusting any number."""
        done, failed = len(self.rows), len(self.rows) - len(self.ok)
        planned = sum(max(job.planned, len(job.table)) for job in self.jobs)
        partial = f"Partial study: {done:,} of {planned:,} fits are done, and the scores cover those alone."
        failures = f"{failed:,} of {done:,} fits failed, and are left out of their estimators' scores."
        return [partial] * self.partial + [failures] * (failed > 0)


def _combine(jobs: list[Job]) -> pd.DataFrame:
    if not jobs:
        return pd.DataFrame(columns=[*KEYS, "status", "error", *MAIN_SCORES])
    tables = [
        job.table.assign(**{key: plain(value) for key, value in job.swept.items() if key not in job.table})
        for job in jobs
    ]
    results = pd.concat(tables, keys=range(len(tables))).droplevel(1)
    return results.reindex(columns=list(dict.fromkeys([*results.columns, *MAIN_SCORES])))


def _cases(members: list[tuple[int, Job, int]]) -> list[Case]:
    settings = [{key: plain(value) for key, value in job.swept.items()} for _, job, _ in members]
    # With one size a job, a size that varies follows from a swept value, which then stands for it.
    several_sizes = len({id(job) for _, job, _ in members}) < len(members)
    for setting, (_, _, size) in zip(settings, members, strict=True):
        if several_sizes or SIZE in setting:
            setting[SIZE] = size
    keys = dict.fromkeys(key for setting in settings for key in setting)
    varied = [key for key in keys if len({setting.get(key, "default") for setting in settings}) > 1]
    return [
        Case(*member, {key: setting.get(key, "default") for key in varied})
        for member, setting in zip(members, settings, strict=True)
    ]
