"""New data, matched to the signals that a model was fitted to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from estimators.data.records import Data, Record, column_of, read_records

SAME_STEP = 0.12
"""Months differ by this much."""


def matched_records(data: Data, names: tuple[str, ...]) -> list[Record]:
    records = read_records(data, names)
    if (count := records[0].values.shape[1]) != len(names):
        raise ValueError(f"the model has {len(names)} signals, and the data {count}")
    return records


def without_interpolated(records: list[Record], method: str, columns: Any = slice(None)) -> list[Record]:
    """Cells on a logger's straight line between two readings are unknown, if the `method` takes them so.

    They hold the later reading, so a prediction from them would look ahead. Only `columns` are examined.
    """
    if method != "SSBMA":
        return records
    from estimators.ssbma.cells.repeats import interpolated_cells, is_bridged

    values = np.concatenate([record.values for record in records])
    age = np.concatenate([record.ages(np.ones(len(record.values), bool)) for record in records])
    for column in np.arange(values.shape[1])[columns]:
        signal = values[:, column]
        if (on_line := interpolated_cells(signal, age)).any() and is_bridged(on_line):
            signal[on_line] = np.nan
    parts = np.split(values, np.cumsum([len(record.values) for record in records])[:-1])
    return [replace(record, values=part) for record, part in zip(records, parts, strict=True)]


def check_sample_time(record: Record, sample_time: float | None, time_unit: str | None) -> None:
    theirs = record.sample_time if record.time_unit == time_unit else None
    if theirs and sample_time and abs(theirs / sample_time - 1) > SAME_STEP:
        unit = f" {time_unit}" if time_unit else ""
        raise ValueError(
            f"the model has a sample every {sample_time:g}{unit}, and the data every {theirs:g}{unit}; "
            "resample the data first"
        )


def future_inputs(
    given: Any, names: Sequence[str], inputs: Sequence[int], steps: int
) -> dict[int, np.ndarray]:
    """The first `steps` values of each input that is given, by its column."""
    if given is None:
        return {}
    if not inputs:
        raise ValueError("the network was fitted without inputs=, so it takes no future inputs")
    listed = ", ".join(names[column] for column in inputs)
    if isinstance(given, Mapping):
        columns = {column_of(name, names): values for name, values in given.items()}
        if others := [names[column] for column in columns if column not in inputs]:
            raise ValueError(f"{others[0]} is not an input; the inputs are {listed}")
    elif getattr(given, "name", None) in names:
        return future_inputs({given.name: given}, names, inputs, steps)
    elif hasattr(given, "columns"):
        labels = {str(label): label for label in given.columns}
        columns = {column: given[labels[names[column]]] for column in inputs if names[column] in labels}
        if not columns:
            raise ValueError(f"the future inputs have none of the columns {listed}")
    else:
        table = read_records(given)[0].values
        if table.shape[1] not in (len(inputs), len(names)):
            raise ValueError(f"the future inputs have {table.shape[1]} columns, and the inputs are {listed}")
        columns = dict(
            zip(inputs, table.T[list(inputs)] if table.shape[1] == len(names) else table.T, strict=True)
        )
    future = {}
    for column, values in columns.items():
        values = read_records(np.full(steps, values) if np.ndim(values) == 0 else np.asarray(values))[
            0
        ].values
        if len(values) < steps:
            raise ValueError(
                f"{names[column]} has {len(values)} future values, and {steps} steps need as many"
            )
        if not np.isnan(values[:steps, 0]).all():
            future[column] = values[:steps, 0]
    return future
