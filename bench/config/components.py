"""Build the generator or estimator that a config names, and say in one line what is wrong with it."""

import inspect
import types
import typing
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from typing import Any

import cloudpickle
from hydra.utils import get_object, instantiate

from bench.paths import OURS
from bench.storage.fingerprint import Basis, Fingerprints

_SCALARS: dict[Any, tuple[str, tuple[type, ...]]] = {
    int: ("a whole number", (int,)),
    float: ("a number", (int, float)),
    bool: ("true or false", (bool,)),
    str: ("text", (str, int, float)),
    type(None): ("null", (type(None),)),
}


@dataclass(frozen=True)
class Component:
    pickled: bytes
    """Each task unpickles its own copy, so no state passes from one task to the next."""
    is_ours: bool
    basis: Basis
    fingerprint: str | None
    """What its own `fingerprint()` says of the data that it reads, if it has one."""
    identity: list[Any]
    """All that its results depend on, beside our code."""


def build(config: dict[str, Any], where: str, methods: tuple[str, ...]) -> Any:
    """The object that `config` describes. It must have one of `methods`."""
    for part in _with_target(config):
        _check_arguments(resolve(part["_target_"], where), part, where)
    try:
        built = instantiate(config, _convert_="all")
    except Exception as error:
        cause = error.__cause__ or error
        kind = "" if isinstance(cause, ValueError) else f"{type(cause).__name__}: "
        raise ValueError(f"{where}: {kind}{cause}") from error
    if not any(callable(getattr(built, method, None)) for method in methods):
        raise ValueError(f"{where}: {type(built).__name__} has no method {' or '.join(methods)}")
    return built


def prepare(
    config: dict[str, Any], where: str, methods: tuple[str, ...], fingerprints: Fingerprints
) -> Component:
    built = build(config, where, methods)
    try:
        pickled = cloudpickle.dumps(built)
    except Exception as error:
        raise ValueError(f"{where} cannot be sent to a worker: {error}") from error
    is_ours = all(part["_target_"].partition(".")[0] in OURS for part in _with_target(config))
    # Its attributes count too, for a file that is named by a default.
    settings = [*config.items(), *getattr(built, "__dict__", {}).items()]
    tracked = [value for key, value in settings if key not in getattr(built, "untracked", ())]
    texts = (str(value) for value in _values(tracked) if isinstance(value, str | PathLike))
    basis = fingerprints.basis(built, texts, not is_ours)
    fingerprint = built.fingerprint() if callable(getattr(built, "fingerprint", None)) else None
    return Component(
        pickled,
        is_ours,
        basis,
        fingerprint,
        [config, basis.files, basis.users_code, basis.libraries, fingerprint],
    )


def _values(config: Any) -> Iterator[Any]:
    yield config
    if isinstance(config, dict | list | tuple):
        for child in config.values() if isinstance(config, dict) else config:
            yield from _values(child)


def _with_target(config: dict[str, Any]) -> list[dict[str, Any]]:
    return [value for value in _values(config) if isinstance(value, dict) and "_target_" in value]


def resolve(target: str, where: str) -> Any:
    try:
        return get_object(target)
    except Exception as error:
        cause = error.__cause__ or error
        top = str(target).partition(".")[0]
        hint = f" (a module of your own cannot be called {top})" if top in OURS else ""
        raise ValueError(f"{where}: cannot load {target}: {type(cause).__name__}: {cause}{hint}") from error


def _check_arguments(target: Any, config: dict[str, Any], where: str) -> None:
    try:
        parameters = inspect.signature(target, eval_str=True).parameters
    except NameError, TypeError, ValueError:
        return  # no signature to go by: the call itself will tell
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for key, value in config.items():
        if key in parameters:
            _check_type(value, parameters[key].annotation, f"{where}.{key}")
        elif not takes_any and not str(key).startswith("_"):
            known = ", ".join(parameters) or "none"
            raise ValueError(f"{where} has no setting {key!r}; those of {config['_target_']} are {known}")


def _check_type(value: Any, annotation: Any, key: str) -> None:
    if wanted := _mismatch(value, annotation):
        raise ValueError(f"{key} must be {wanted}, not {value!r}")


def _mismatch(value: Any, annotation: Any) -> str | None:
    """In words, what `value` should have been; None if it fits, or if the annotation says too little."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        options = [_mismatch(value, option) for option in arguments]
        return " or ".join(map(str, options)) if all(options) else None
    if origin is typing.Literal:
        return None if value in arguments else f"one of {', '.join(map(str, arguments))}"
    if arguments[:1] in ((int,), (float,)) and set(arguments) <= {arguments[0], ...}:
        fits = isinstance(value, list) and not any(_mismatch(item, arguments[0]) for item in value)
        return None if fits or isinstance(value, dict) else f"a list, each {_SCALARS[arguments[0]][0]}"
    if isinstance(annotation, type) and annotation in _SCALARS and not isinstance(value, dict):
        words, kinds = _SCALARS[annotation]
        return None if type(value) in kinds else words
    return None
