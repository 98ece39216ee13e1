"""A whole network from any estimator."""

import copy
import dataclasses
import inspect
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from .base import Estimator
from .contract import bind
from .data.checks import check_width
from .data.problem import Problem, signal_mask
from .data.records import Data, Place, Record, Signal, read_records
from .data.signals import Signals
from .dynamics.noise import FittedRows, measure_noise
from .lag_zero import Weighed, controlled_inputs
from .models.model import Model
from .models.network import Network
from .numerics.threads import one_blas_thread
from .numerics.workers import Workers

Links = Iterable[tuple[Signal, Signal]] | None


def identify_network(
    data: Data,
    estimator: Any = None,
    jobs: int | None = None,
    *,
    inputs: Iterable[Signal] | None = None,
    required: Links = None,
    forbidden: Links = None,
    direct: Links | Weighed = None,
    progress: bool = False,
) -> Network:
    """Model each signal from the past of all.

    `data` is a DataFrame or a (time, signals) array, or a list of them for several records; NaN marks a gap.
    `estimator` is any object with `fit(data, target)`, and `SSBMA()` by default. `jobs` is the number of
    cores to use: by default all, or one for a plugin. `progress` shows a bar.

    `inputs` are signals, by name or column number, that are not modelled. `required` (always linked),
    `forbidden` (never linked) and `direct` (may also act at lag 0) are (source, target) pairs. Without
    `direct`, SSBMA lets the evidence decide on lag 0 for the inputs; `direct=[]` rules it out.
    """
    if estimator is None:
        from .ssbma import SSBMA

        estimator = SSBMA()
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise ValueError(f"{estimator!r} is not an estimator that needs no oracle, such as SSBMA()")
    with one_blas_thread():
        records = read_records(data)
        check_width(records[0].values.shape[1])
        signals = Signals.of(records)
        if not getattr(estimator, "fills_gaps", False):
            signals.doubt_gaps()
        unmodelled = signal_mask(signals, inputs)
        controlled: dict[str, str] = {}
        if direct is None or isinstance(direct, Weighed):
            weighed = unmodelled if direct is None else signal_mask(signals, direct.inputs)
            direct, controlled = _offer_lag_zero(estimator, records, signals, weighed, unmodelled)
        links = {"required": required, "forbidden": forbidden, "direct": direct}
        rules = {kind: _by_target(signals, pairs) for kind, pairs in links.items()}
        _check_rules(signals, unmodelled, rules)
        settings = [{k: by[t] for k, by in rules.items() if by[t]} for t in range(len(signals))]
        problems = [Problem.build(signals, Place(target), **given) for target, given in enumerate(settings)]
        open_problems = [p for p in problems if len(p.sources) and not unmodelled[p.target]]
        if not isinstance(estimator, Estimator):
            solved = _fit_plugins(estimator, data, open_problems, settings, jobs, progress)
        else:
            run = Workers(effective_n_jobs(-1 if jobs is None else jobs), progress, estimator.forks)
            solved = estimator.solve_all(open_problems, run) if open_problems else []
        models = {problem.target: model for problem, model in zip(open_problems, solved, strict=True)}
        lags = max((model.lags for model in solved), default=0) or signals.choose_lags(None, 1)
    every = [models.get(p.target) or p.empty_model(lags, method=type(estimator).__name__) for p in problems]
    if controlled:
        every = [dataclasses.replace(m, details=m.details | {"controlled_inputs": controlled}) for m in every]
    modelled = [model for model in every if not unmodelled[model.target]]
    # Measuring the noise would double the time of the fastest estimators, so it waits until it is needed.
    noise = partial(measure_noise, modelled, FittedRows.of(records, lags)) if modelled else None
    return Network(every, tuple(np.flatnonzero(unmodelled).tolist()), noise)


def _offer_lag_zero(
    estimator: Any, records: list[Record], signals: Signals, weighed: np.ndarray, unmodelled: np.ndarray
) -> tuple[Links, dict[str, str]]:
    """The links that may act at lag 0; and by name, the inputs that may not, with what they follow.

    Only SSBMA weighs lag 0 against a later onset. The other estimators would simply use it.
    """
    inputs, outputs = (np.flatnonzero(mask & ~signals.constant).tolist() for mask in (weighed, ~unmodelled))
    if not (inputs and outputs):
        return None, {}
    from .ssbma import SSBMA

    if not isinstance(estimator, SSBMA):
        return None, {}
    controlled = controlled_inputs(records, inputs, outputs)
    pairs = [(Place(u), Place(y)) for u in inputs if u not in controlled for y in outputs]
    return pairs, {signals.names[u]: signals.names[y] for u, y in controlled.items()}


def _by_target(signals: Signals, pairs: Links) -> list[list[int]]:
    sources: list[list[int]] = [[] for _ in signals.names]
    for pair in () if pairs is None else pairs:
        if isinstance(pair, str) or np.ndim(pair) != 1 or len(pair) != 2:
            raise ValueError(f"links are (source, target) pairs, not {pair!r}")
        sources[signals.index(pair[1])].append(Place(signals.index(pair[0])))
    return sources


def _check_rules(signals: Signals, unmodelled: np.ndarray, rules: dict[str, list[list[int]]]) -> None:
    from graphlib import CycleError, TopologicalSorter

    for column in np.flatnonzero(unmodelled):
        if rules["required"][column]:
            raise ValueError(f"{signals.names[column]} is an input, so no link into it can be required")
    try:
        TopologicalSorter({t: s for t, s in enumerate(rules["direct"]) if s and not unmodelled[t]}).prepare()
    except CycleError as error:
        loop = " -> ".join(signals.names[column] for column in error.args[1])
        raise ValueError(f"links at lag 0 cannot form a loop: {loop}") from None


def _fit_plugins(
    estimator: Any, data: Data, problems: list[Problem], settings: list[Any], jobs: int | None, progress: bool
) -> list[Model]:
    """Each node gets its own copy of the plugin. Its code may still share state, so threads are opt-in."""
    fresh: Callable[[Any], Any] = copy.deepcopy
    try:
        fresh(estimator)
    except Exception:  # it holds a lock, a connection or the like, so the nodes take turns with it
        fresh, jobs = (lambda same: same), 1
    if rules := {kind for problem in problems for kind in settings[problem.target]}:
        try:
            inspect.signature(estimator.fit).bind_partial(**dict.fromkeys(rules))
        except TypeError:
            raise ValueError(
                f"{type(estimator).__name__}.fit takes no {' or '.join(sorted(rules))} links"
            ) from None
    # Plugins are promised arrays, with NaN wherever a row does not follow the one above.
    arrays = [
        r.values if r.jumps is None else np.insert(r.values, r.jumps, np.nan, 0) for r in read_records(data)
    ]
    data = arrays if len(arrays) > 1 else arrays[0]
    run = Workers(effective_n_jobs(1 if jobs is None else jobs), progress)
    return run(lambda p: _fit_plugin(fresh(estimator), data, p, settings[p.target]), problems)


def _fit_plugin(estimator: Any, data: Data, problem: Problem, settings: dict[str, list[int]]) -> Model:
    signals, name = problem.signals, type(estimator).__name__
    model = bind(
        estimator.fit(copy.deepcopy(data), problem.target, **settings),
        len(signals),
        problem.target,
        name,
    )
    return dataclasses.replace(
        model,
        names=signals.names,
        sample_time=signals.sample_time,
        time_unit=signals.time_unit,
        method=model.method or name,
    )
