"""What the harness expects of a generator, as checks that a plugin's author can call."""

import dataclasses
from typing import Any

import numpy as np

from .draw import Draw, Records


def as_list(records: Any) -> list[np.ndarray]:
    return list(records) if isinstance(records, list | tuple) else [records]


def checked_draw(draw: Any, name: str) -> Draw:
    """What `name` drew, as floats and with a target from 0; or a `ValueError` that names it."""
    if not isinstance(draw, Draw):
        raise ValueError(f"{name} returned {type(draw).__name__}, not a generators.Draw")
    fit = _floats(draw.fit)
    test = None if draw.test is None else _floats(draw.test)
    records = as_list(fit) + ([] if test is None else as_list(test))
    if any(record.ndim != 2 for record in records) or len({record.shape[1] for record in records}) != 1:
        shapes = sorted({record.shape for record in records})
        raise ValueError(f"{name} returned records of shapes {shapes}, not all (time, signals)")
    if any(np.isinf(record).any() or np.isnan(record).all() for record in records):
        raise ValueError(f"{name} returned a record that holds infinity, or only NaN")
    signals = records[0].shape[1]
    if draw.target is not None and draw.target not in range(-signals, signals):
        raise ValueError(f"{name} returned the target {draw.target!r}, not one of its {signals} columns")
    _check_truth(draw, signals, sum(map(len, records[len(as_list(fit)) :])), name)
    return dataclasses.replace(
        draw,
        fit=fit,
        test=test,
        target=None if draw.target is None else draw.target % signals,
        support=None if draw.support is None else np.asarray(draw.support, bool),
    )


def check_generator(generator: Any) -> None:
    """Raise `AssertionError` unless `generator` gives well-formed draws that depend on the `rng` alone."""
    name = type(generator).__name__
    try:
        draws = [checked_draw(generator.draw(np.random.default_rng(0)), name) for _ in range(2)]
    except ValueError as error:
        raise AssertionError(str(error)) from error
    first, second = (np.vstack(as_list(draw.fit)) for draw in draws)
    if not np.array_equal(first, second, equal_nan=True):
        raise AssertionError(f"{name} draws different data from the same seed: use only the rng given")


def _floats(records: Any) -> Records:
    arrays = [np.asarray(record, float) for record in as_list(records)]
    return arrays[0] if len(arrays) == 1 else arrays


def _check_truth(draw: Draw, signals: int, test_rows: int, name: str) -> None:
    network = draw.target is None
    links = (signals, signals) if network else (signals,)
    lags = np.asarray(draw.impulse_responses).shape[len(links) :][:1] or ("lags + 1",)
    shapes = {
        "support": links,
        "impulse_responses": links + lags,
        "innovations": (test_rows, signals) if network else (test_rows,),
    }
    for field, shape in shapes.items():
        if (value := getattr(draw, field)) is not None and np.shape(value) != shape:
            raise ValueError(f"{name} returned {field} of shape {np.shape(value)}, not {shape}")
