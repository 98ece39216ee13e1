"""The jobs of a study as one table, cut into cases: one experiment, at one setting and one sample size."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from reports.study.job import DATA_SET, KEYS, MAIN_SCORES, RELIABILITY, SCORES, UNSETTLED, Job
from reports.study.looks import in_order, looks_of, name_of
from reports.study.scores import (
    AUROC,
    CHOICES,
    COD_1,
    EXCESS,
    F1,
    RANKING,
    SECONDS,
    WRONG,
    Score,
    cod,
    estimate,
)
from reports.study.view import View

SIZE = "n_samples"
CELL = ["case", "estimator"]
_ROOMY = 4.0
"""The inches that three panels need."""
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


def describe(setting: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in setting.items())


def plain(value: Any) -> Any:
    """A swept value as one cell of a table: a number, or else text."""
    return value if isinstance(value, int | float) and not isinstance(value, bool) else str(value)


class Study:
    def __init__(self, jobs: Sequence[Job], view: View | None = None) -> None:
        self.jobs, self.view = list(jobs), view or View()
        self._started = [job for job in jobs if len(job.table)]
        self.results = _combine(self._started)
        """The rows of results.csv, indexed by job."""
        horizons = self.results.filter(regex=r"^cod_(?!1$)\d+$").columns
        rows = self.results.reindex(columns=[*KEYS, "status", "error", *_NUMBERS, *horizons])
        rows = rows.reset_index(names="job").astype(dict.fromkeys(_NUMBERS, float))
        # The files of a suite's data set are one case. If their lengths differ, it has no size.
        mixed = [
            n
            for n, job in enumerate(self._started)
            if DATA_SET in job.swept and job.table[SIZE].nunique() > 1
        ]
        rows[SIZE] = rows[SIZE].mask(rows.job.isin(mixed), 0)
        every = in_order(rows.estimator.unique())
        self.estimators = _chosen("estimator", self.view.estimators, every) or every
        self.looks = looks_of(every)
        rows = rows[rows.estimator.isin(self.estimators)]
        self.rows = rows.assign(case=rows.groupby(["job", SIZE]).ngroup())
        self.ok = self.rows[self.rows.status == "ok"]
        self._estimates: dict[Score, pd.DataFrame] = {}
        self._data_sets = {job.swept[DATA_SET] for job in jobs if DATA_SET in job.swept}
        self._stems: set[tuple[str, str]] = set()
        scores = {s.key: s for s in (*CHOICES, *(cod(int(name.removeprefix("cod_"))) for name in horizons))}
        known = [key for key, s in scores.items() if self.view.scores and s.of(self.ok).notna().any()]
        self.scores = [scores[key] for key in _chosen("score", self.view.scores, known)]
        """Those that the view chose, if any."""
        swept = [str(part) for job in jobs for part in (job.experiment, *job.swept, *job.swept.values())]
        _chosen("name", list(self.view.names), list(dict.fromkeys([*every, *swept, SIZE, *scores])))

    def name(self, key: object) -> str:
        """What to call an estimator, an experiment or a swept value."""
        usual = str(key).replace("_", " ") if key in self._data_sets else name_of(str(key))
        return self.view.names.get(str(key), usual)

    def label(self, score: Score) -> str:
        return self.view.names.get(score.key, score.label)

    def setting_name(self, key: str, capital: bool = True) -> str:
        """A config key in words: generator.n_inputs is the number of inputs."""
        if key in self.view.names:
            return self.view.names[key]
        *owners, last = key.split(".")
        words = re.sub(r"^n ", "number of ", last.replace("_", " "))
        words += f" of {self.name(owners[1])}" if owners[:1] == ["estimators"] and owners[1:] else ""
        return words[:1].upper() + words[1:] if capital else words

    def describe(self, setting: dict[str, Any]) -> str:
        return ", ".join(self._describe(key, self.name(value)) for key, value in setting.items())

    def _describe(self, key: str, value: str) -> str:
        if key == SIZE and key not in self.view.names:
            return f"{value} samples"
        return value if key == DATA_SET else f"{self.setting_name(key, capital=False)} = {value}"

    def title(self, case: Case) -> str:
        return ", ".join(filter(None, [self.name(case.experiment), self.describe(case.setting)]))

    def in_order(self, estimators: Iterable[str]) -> list[str]:
        present = set(estimators)
        return [key for key in self.estimators if key in present]

    def known(self, scores: Iterable[Score], cases: Sequence[Case]) -> list[Score]:
        """Those of `scores` that some of these cases have."""
        wanted = [case.index for case in cases]
        return [s for s in scores if self.estimates(s).index.get_level_values("case").isin(wanted).any()]

    def headline(self, cases: Sequence[Case]) -> list[Score]:
        """The chosen scores; or else prediction, graph and time, of which a narrow page has the first two."""
        if self.scores:
            return self.known(self.scores, cases)
        error = self.known([EXCESS, COD_1], cases)[:1]
        scores = self.known([*error, WRONG, SECONDS] if error else [F1, AUROC, SECONDS], cases)
        return scores[:2] if (self.view.width or _ROOMY) < _ROOMY else scores

    def constants(self, cases: Sequence[Case]) -> str:
        """What these cases have in common, as the sentence of a caption."""
        runs = set(self.cells.runs[self.cells.index.isin([case.index for case in cases], "case")]) - {0}
        suite = all(DATA_SET in case.job.swept for case in cases)
        facts = [
            {"experiment": c.experiment, **{k: plain(v) for k, v in c.job.swept.items()}, SIZE: c.n_samples}
            for c in cases
        ]
        same = {key: value for key, value in facts[0].items() if all(f.get(key) == value for f in facts)}
        if same.get(SIZE) == 0:
            del same[SIZE]
        parts = [self.name(same.pop("experiment", "")), self.describe(same)]
        if len(runs) == 1:
            count = runs.pop()
            parts.append(f"{count} {'file' if suite else 'run'}{'s' * (count > 1)} each")
        return f"Setting: {', '.join(filter(None, parts))}." if any(parts) else ""

    def free_stem(self, folder: str, name: str) -> str:
        """A file's name from users' text that is safe on any file system, and not yet given out."""
        stem = base = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:100]
        copies = 1
        while (folder, stem) in self._stems:
            copies += 1
            stem = f"{base}_{copies}"
        self._stems.add((folder, stem))
        return stem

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
        """`ranked`, or in the order of the estimators that the view chose."""
        if not self.view.estimators:
            return self.ranked
        order = sorted(self.ranked.index, key=lambda cell: (cell[0], self.estimators.index(cell[1])))
        return self.ranked.loc[order]

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The counts of `runs` that gave a model and that `failed`, by case and estimator, best first."""
        failed = (self.rows.status != "ok").groupby([self.rows.case, self.rows.estimator])
        cells = pd.DataFrame({"runs": failed.size() - failed.sum(), "failed": failed.sum()})
        ranking = [score for score in (*self.scores, *RANKING) if score.ranks]
        losses = {s.key: self.estimates(s)["mean"] * (-1 if s.higher_is_better else 1) for s in ranking}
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
        done, shown, failed = len(self.results), len(self.rows), len(self.rows) - len(self.ok)
        planned = sum(max(job.planned, len(job.table)) for job in self.jobs)
        partial = f"Partial study: {done:,} of {planned:,} fits are done, and the scores cover those alone."
        failures = f"{failed:,} of {shown:,} fits failed, and are left out of their estimators' scores."
        unsettled = int(self.results[UNSETTLED].sum()) if UNSETTLED in self.results else 0
        changes = f"Files changed during the study, before {unsettled:,} of its fits ended."
        return [partial] * self.partial + [failures] * (failed > 0) + [changes] * (unsettled > 0)


def _chosen(kind: str, keys: Sequence[str], known: list[str]) -> list[str]:
    if unknown := [key for key in keys if key not in known]:
        raise ValueError(f"this study has no {kind} {unknown[0]!r}; choose from {', '.join(known)}")
    return list(dict.fromkeys(keys))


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
