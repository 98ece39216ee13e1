"""From the options that name signals to the arguments of `identify_network`."""

import argparse
from collections.abc import Sequence
from typing import Any


def network_options(arguments: argparse.Namespace, names: list[str]) -> dict[str, Any]:
    """One `--target` is a network in which every other signal is an input."""
    from estimators.lag_zero import Weighed

    inputs = _known(arguments.inputs, names, "--inputs")
    declared, (direct, pairs) = inputs, _direct(arguments.direct, inputs, names)
    if arguments.target is not None:
        target = _one(arguments.target, names, "--target")
        if target in inputs or target in direct:
            raise ValueError(f"{target} is the target, so it can be neither an input nor direct")
        inputs = [name for name in names if name != target]
    modelled = [name for name in names if name not in inputs]
    if not modelled:
        raise ValueError("every signal is in --inputs, so there is nothing to model")
    pairs += [(source, name) for source in direct for name in modelled if name not in direct]
    if unmodelled := [end for _, end in pairs if end not in modelled]:
        raise ValueError(f"--direct: {unmodelled[0]} is not modelled, so nothing can act on it")
    return {
        "inputs": inputs,
        "direct": Weighed(declared) if arguments.direct is None else pairs,
        "required": [tuple(_one(end, names, "--require") for end in link) for link in arguments.require],
        "forbidden": [tuple(_one(end, names, "--forbid") for end in link) for link in arguments.forbid],
    }


def describe_rules(arguments: argparse.Namespace, options: dict[str, Any]) -> list[str]:
    from estimators.diagnostics.wording import listed

    settings = {
        "Estimator": [arguments.estimator],
        "Lags": [str(arguments.lags)] if arguments.lags else [],
        "Not modelled": options["inputs"],
        "May act at lag 0": [] if arguments.direct is None else arguments.direct or arguments.inputs,
        "Required": [" -> ".join(link) for link in options["required"]],
        "Forbidden": [" -> ".join(link) for link in options["forbidden"]],
    }
    return [f"{label}: {listed(values, 40)}" for label, values in settings.items() if values]


def _direct(
    words: list[str] | None, inputs: list[str], names: list[str]
) -> tuple[list[str], list[tuple[str, str]]]:
    """The signals, and the SOURCE:TARGET pairs, that `--direct` names."""
    if words == []:
        if not inputs:
            raise ValueError("--direct needs names, or --inputs")
        return inputs, []
    if words is None or (words == ["none"] and "none" not in names):
        return [], []
    signals, pairs = [], []
    for word in words:
        splits = [(word[:place], word[place + 1 :]) for place, mark in enumerate(word) if mark == ":"]
        if word not in names and (known := [ends for ends in splits if set(ends) <= set(names)]):
            pairs.append(known[0])
        else:
            signals.append(word)
    return _known(signals, names, "--direct"), pairs


def _known(words: Sequence[str], names: list[str], flag: str) -> list[str]:
    """Words may be lists with commas, unless the comma is part of a name."""
    parts = [part for word in words for part in ([word] if word in names else word.split(","))]
    return list(dict.fromkeys(_one(part, names, flag) for part in parts))


def _one(name: str, names: list[str], flag: str) -> str:
    from estimators.data.records import column_of

    try:
        return names[column_of(name, names)]
    except ValueError as error:
        raise ValueError(f"{flag}: {error}") from None
