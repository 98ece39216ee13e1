"""Which reading of GLAR and SSGLAR finds as many true zeros as Table 1 of Chiuso and Pillonetto?

    python -m tests.readings.glar RUNS

Each reading differs from the product in how the groups are scaled, which coefficients a point of the path
stands for, which candidates are tried, or how one of them is chosen.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from estimators import GLAR, SSGLAR, Model
from estimators.data.gram import windows
from estimators.data.problem import Problem, Regression
from estimators.data.signals import Signals
from estimators.lar.glar import orthonormalised
from estimators.lar.grouped import Grouped, least
from estimators.lar.ssglar import BETAS, GAMMAS
from estimators.numerics.kernels import stable_spline
from estimators.numerics.least_squares import ridge_cholesky
from estimators.numerics.threads import one_blas_thread
from generators import Draw, RandomARMAX

EXPERIMENTS = {
    "mc1": RandomARMAX(),
    "mc2": RandomARMAX(band=0.8, test_band=0.9),
    "mc3": RandomARMAX(step_variance=0.04),
}
PUBLISHED = {"GLAR": (63.41, 70.09, 67.16), "SSGLAR": (45.93, 49.76, 56.58)}

Candidate = tuple[np.ndarray, np.ndarray]
"""A basis for each group's taps, and the ridge on each of its columns."""
Rule = Callable[[list[np.ndarray]], tuple[int, int]]
"""From each path's squared validation errors, (models, rows), to a path and a model on it."""


def best(squares: list[np.ndarray]) -> tuple[int, int]:
    return least([path.mean(axis=1) for path in squares])


def sparsest_within(margin: Callable[[np.ndarray], float]) -> Rule:
    """The fewest links on any path whose error is within a margin of the best model's."""

    def rule(squares: list[np.ndarray]) -> tuple[int, int]:
        path, model = best(squares)
        limit = squares[path][model].mean() + margin(squares[path][model])
        errors = [(k, e, p) for p, each in enumerate(squares) for k, e in enumerate(each.mean(axis=1))]
        model, _, path = min(entry for entry in errors if entry[1] <= limit)
        return path, model

    return rule


def first_dip(squares: list[np.ndarray]) -> tuple[int, int]:
    """Each path is followed only for as long as its validation error falls."""
    errors = [path.mean(axis=1) for path in squares]
    return least([error[: 1 + np.argmax(np.diff(error, append=np.inf) > 0)] for error in errors])


def arx(orders: range) -> list[Candidate]:
    return [(np.eye(30, order), np.zeros(order)) for order in orders]


def splines(gammas: list[float], in_taps: bool = False) -> Iterator[Candidate]:
    """With `in_taps` a group's correlation is measured in h, as (24) is printed, and not in x."""
    for beta in BETAS:
        variances, directions = np.linalg.eigh(stable_spline(beta, 40))
        for gamma in gammas:
            kept = variances * 460 > 1e-2 * gamma
            if in_taps:
                yield directions[:, kept], gamma / variances[kept]
            else:
                yield directions[:, kept] * np.sqrt(variances[kept]), np.full(kept.sum(), gamma)


@dataclass(frozen=True)
class Reading:
    candidates: list[Candidate]
    orthonormalise: bool
    refit: bool = False
    raw_units: bool = False
    rule: Rule = best

    def fit(self, data: np.ndarray) -> Model:
        problem, lags = Problem.build(Signals(data), -1), len(self.candidates[0][0])
        values, rows = problem.signals.values, problem.signals.rows(lags, "validation")
        past, train = windows(values, rows - 1, lags), problem.regression(lags, "train")
        paths = [self.path(problem, train, candidate) for candidate in self.candidates]
        index, links = self.rule([(p.reshape(len(p), -1) @ past.T - values[rows, -1]) ** 2 for p in paths])
        return problem.model(self.path(problem, problem.regression(lags), self.candidates[index])[links])

    def path(self, problem: Problem, regression: Regression, candidate: Candidate) -> np.ndarray:
        """Taps (models, signals, lags) along the path."""
        (basis, ridge), required = candidate, problem.required
        groups, width = len(required), len(ridge)
        units = problem.signals.scales if self.raw_units else np.ones(groups)
        outer = Grouped(regression, units[:, None, None] * basis, required)
        gram = outer.gram.reshape(groups * width, -1) + np.diag(np.tile(ridge, groups))
        stacked = replace(regression, gram=gram, cross=outer.cross.ravel(), width=width)
        if self.orthonormalise:
            inner = orthonormalised(stacked, required)
        else:
            inner = Grouped(stacked, np.tile(np.eye(width), (groups, 1, 1)), required)
        path = inner.path(width)
        if self.refit:
            return outer.taps(refitted(stacked, np.argsort(-path.entry)[: len(path.coefficients) - 1]))
        return outer.taps(inner.taps(path.coefficients))


def refitted(regression: Regression, order: np.ndarray) -> np.ndarray:
    """Least squares on the first 0, 1, 2, ... groups of `order`."""
    width = regression.width
    columns = (width * order[:, None] + np.arange(width)).ravel()
    factor = ridge_cholesky(regression.gram[np.ix_(columns, columns)])
    explained = solve_triangular(factor, regression.cross[columns], lower=True)
    leading = np.arange(len(columns))[:, None] < width * np.arange(len(order) + 1)
    models = np.zeros((len(order) + 1, len(regression.cross)))
    models[:, columns] = solve_triangular(factor.T, explained[:, None] * leading).T
    return models.reshape(len(models), -1, width)


def readings() -> dict[tuple[str, str], Reading | GLAR | SSGLAR]:
    glar, ssglar = Reading(arx(range(1, 31)), True), Reading(list(splines(GAMMAS)), False)
    one_error = sparsest_within(lambda squares: squares.std() / np.sqrt(len(squares)))
    two_percent = sparsest_within(lambda squares: 0.02 * squares.mean())
    narrow = np.geomspace(1e-3, 10, 5).tolist()
    return {
        ("GLAR", "the product"): GLAR(screen=False),
        ("GLAR", "C_p"): GLAR(criterion="cp", screen=False),
        ("GLAR", "least-squares refit"): replace(glar, refit=True),
        ("GLAR", "not orthonormalised"): replace(glar, orthonormalise=False),
        ("GLAR", "not orthonormalised, refit"): replace(glar, orthonormalise=False, refit=True),
        ("GLAR", "not orthonormalised, raw units"): replace(glar, orthonormalise=False, raw_units=True),
        ("GLAR", "order 30 only"): replace(glar, candidates=arx(range(30, 31))),
        ("GLAR", "first dip of the error"): replace(glar, rule=first_dip),
        ("GLAR", "sparsest within 1% of the RMS"): replace(glar, rule=two_percent),
        ("GLAR", "sparsest within one standard error"): replace(glar, rule=one_error),
        ("SSGLAR", "the product"): SSGLAR(screen=False),
        ("SSGLAR", "finer truncation of the kernel"): ssglar,
        ("SSGLAR", "gamma from 0.001"): replace(ssglar, candidates=list(splines(narrow))),
        ("SSGLAR", "refit"): replace(ssglar, refit=True),
        ("SSGLAR", "orthonormalised"): replace(ssglar, orthonormalise=True),
        ("SSGLAR", "groups in taps"): replace(ssglar, candidates=list(splines(GAMMAS, in_taps=True))),
    }


def counts(model: Model, draw: Draw) -> list[float]:
    """Zeros found, true zeros, links found, true links, and the log of the excess error."""
    test, true = np.asarray(draw.test), np.asarray(draw.support)
    errors, innovations = test[:, -1] - model.predict(test), np.asarray(draw.innovations)
    excess = np.mean(errors[draw.warmup :] ** 2) / np.mean(innovations[draw.warmup :] ** 2) - 1
    found = model.support
    return [sum(~found & ~true), sum(~true), sum(found & true), sum(true), np.log(max(excess, 0.005))]


def summary(runs: np.ndarray) -> dict[str, str]:
    found, zeros, hits, links, log_excess = runs.T
    share = found.sum() / zeros.sum()
    margin = 1.96 * np.linalg.norm(found - share * zeros) / zeros.sum()
    return {
        "zeros %": f"{100 * share:.0f} ± {100 * margin:.0f}",
        "links %": f"{100 * hits.sum() / links.sum():.0f}",
        "excess": f"{np.exp(log_excess.mean()):.2f}",
    }


def measure(runs: int, seed: int, methods: list[str]) -> pd.DataFrame:
    columns = {}
    chosen = {key: reading for key, reading in readings().items() if key[0] in methods}
    for index, (name, generator) in enumerate(EXPERIMENTS.items()):
        draws = [generator.draw(np.random.default_rng([seed, run])) for run in range(runs)]
        rows = {(method, "published"): {"zeros %": f"{PUBLISHED[method][index]:.0f}"} for method in methods}
        for key, reading in chosen.items():
            rows[key] = summary(np.array([counts(reading.fit(np.asarray(d.fit)), d) for d in draws]))
        columns[name] = pd.DataFrame(rows).T
    return pd.concat(columns, axis=1).fillna("").loc[methods]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", type=int, help="of each experiment")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--methods", nargs="+", choices=list(PUBLISHED), default=list(PUBLISHED))
    arguments = parser.parse_args()
    with one_blas_thread():
        print(measure(arguments.runs, arguments.seed, arguments.methods).to_string())


if __name__ == "__main__":
    main()
