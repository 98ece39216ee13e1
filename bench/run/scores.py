"""How good fitted models are, given what is known about the data."""

from collections.abc import Sequence

import numpy as np

from estimators.data.records import Record
from estimators.models.model import Model
from generators.contract import as_list
from generators.draw import Draw

BINS = 10

Scores = dict[str, float]


def score(models: Sequence[Model], draw: Draw, horizons: int) -> Scores:
    """Every score that `draw` allows, for one model or for those of a network's modelled nodes."""
    scores = {} if draw.test is None else _prediction(models, draw, horizons)
    targets = [model.target for model in models]

    def of_targets(truth: np.ndarray) -> np.ndarray:
        return np.asarray(truth)[targets] if draw.target is None else np.asarray(truth)[None]

    # A signal's own past counts as a link for a single output, but not in a network.
    counted = np.ones((len(models), len(models[0].names)), bool)
    counted[range(len(models)), targets] = draw.target is not None
    if draw.support is not None:
        true = of_targets(draw.support)[counted]
        evidence = np.array([model.scores for model in models])[counted]
        scores |= link_counts(true, np.array([model.support for model in models])[counted])
        scores |= ranking(true, evidence)
        if any(model.probabilistic for model in models):
            scores |= reliability(true, evidence)
    if draw.impulse_responses is not None:
        scores |= _responses(models, of_targets(draw.impulse_responses), counted)
    return {name: float(value) for name, value in scores.items()}


def link_counts(true: np.ndarray, found: np.ndarray) -> Scores:
    counts = np.bincount(2 * true + found, minlength=4)
    return dict(
        zip(["true_negatives", "false_positives", "false_negatives", "true_positives"], counts, strict=True)
    )


def ranking(true: np.ndarray, evidence: np.ndarray) -> Scores:
    """AUROC and average precision, tied links entering together. They need links both present and absent."""
    if true.all() or not true.any():
        return {}
    level = np.unique(-evidence, return_inverse=True)[1]
    hits, alarms = np.bincount(level, true), np.bincount(level, ~true)
    return {
        "auroc": float(alarms @ (hits.cumsum() - hits / 2) / (hits.sum() * alarms.sum())),
        "average_precision": float(hits @ (hits.cumsum() / (hits + alarms).cumsum()) / hits.sum()),
    }


def reliability(true: np.ndarray, probabilities: np.ndarray) -> Scores:
    """For each bin of probability: its links, how many are true, and the sum of their probabilities."""
    bins = np.clip((probabilities * BINS).astype(int), 0, BINS - 1)
    weights = {"links": None, "true": true, "probability": probabilities}
    return {
        f"bin_{kind}_{index}": total.item()
        for kind, weight in weights.items()
        for index, total in enumerate(np.bincount(bins, weight, BINS))
    }


def _prediction(models: Sequence[Model], draw: Draw, horizons: int) -> Scores:
    """COD_k = 1 - MSE_k / var(y), and the excess over the true innovations; means over a network's nodes."""
    records = as_list(draw.test)
    rows = np.concatenate([_scored_rows(record, draw.warmup) for record in records])
    if not rows.any():
        raise ValueError("the test records are too short: no row is left to score after the warm-up")
    test = np.vstack(records)
    targets = [model.target for model in models]
    outputs = test[rows][:, targets]

    def errors(model: Model) -> np.ndarray:
        predictions = np.hstack(model.predict_horizons(records, range(1, horizons + 1)))
        return np.mean((predictions[:, rows] - test[rows, model.target]) ** 2, axis=1)

    with np.errstate(over="ignore", invalid="ignore"):
        mse = np.array([errors(model) for model in models])
    if not np.isfinite(mse).all():
        raise ValueError("the model's predictions overflow")
    scores = {"mse": mse[:, 0].mean()}
    if (varying := np.ptp(outputs, axis=0) > 0).any():
        variances = outputs.var(axis=0)[varying]
        scores |= {f"cod_{k}": 1 - np.mean(mse[varying, k - 1] / variances) for k in range(1, horizons + 1)}
        steps = outputs - test[np.flatnonzero(rows) - 1][:, targets]
        scores["last_value_cod_1"] = 1 - np.mean(np.mean(steps**2, axis=0)[varying] / variances)
    if draw.innovations is not None:
        innovations = np.asarray(draw.innovations)[rows]
        floor = np.mean((innovations[:, targets] if draw.target is None else innovations) ** 2, axis=0)
        if np.all(floor > 0):
            scores["excess_error"] = np.mean(mse[:, 0] / floor) - 1
    return scores


def _scored_rows(record: np.ndarray, warmup: int) -> np.ndarray:
    """The same rows for every estimator: complete ones, past the warm-up and with a past to predict from."""
    rows = ~np.isnan(record).any(axis=1)
    if rows.any():
        ages = Record(record).ages(rows)
        # A predictor starts from rest after each gap too. Where gaps are many, keep half of the rows.
        rows[rows] = ages >= max(1, min(warmup, np.median(ages)))
    rows[:warmup] = False
    return rows


def _responses(models: Sequence[Model], true: np.ndarray, counted: np.ndarray) -> Scores:
    """NMSE of all taps, and the share of the true links' taps (lags 1 to the model's) inside their bands."""
    error, inside = 0.0, []
    for model, taps, links in zip(models, true, counted, strict=True):
        width = model.lags + 1
        padded = np.zeros((len(taps), max(width, taps.shape[1])))
        padded[:, : taps.shape[1]] = taps
        error += np.sum((padded[:, :width] - model.impulse_responses) ** 2) + np.sum(padded[:, width:] ** 2)
        if model.bands is not None:
            covered = (model.bands[0] <= padded[:, :width]) & (padded[:, :width] <= model.bands[1])
            inside += covered[links & taps.any(axis=1), 1:].ravel().tolist()
    scores = {"nmse": error / np.sum(true**2)} if true.any() else {}
    return scores | ({"band_coverage": sum(inside) / len(inside)} if inside else {})
