"""The command's options. Nothing slow is imported here, so `--help` is quick."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from generators.files.options import Options, add_arguments

from .catalogue import estimator_keys


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m bench.identify",
        usage="%(prog)s FILE... [options]",
        description="Find which signals drive which, and write a report, the links and a model.",
    )
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="tables with a row for each sample"
    )
    parser.add_argument(
        "--output", type=Path, metavar="DIR", help="default: outputs/identify/ and FILE's name"
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")
    _add_fitting(parser.add_argument_group("fitting"))
    _add_checking(parser.add_argument_group("checking"))
    add_arguments(parser)
    return parser


def _add_fitting(group: argparse._ArgumentGroup) -> None:
    add, keys = group.add_argument, estimator_keys()
    add("--target", metavar="NAME", help="model this signal alone; default: the whole network")
    add(
        "--inputs",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="signals that are not modelled",
    )
    add(
        "--direct",
        nargs="*",
        action="extend",
        metavar="NAME",
        help="signals, or SOURCE:TARGET pairs, that may act at lag 0; 'none'; or alone, all of --inputs. "
        "By default ssbma decides for --inputs",
    )
    for flag, meaning in (("--require", "keep"), ("--forbid", "leave out")):
        add(
            flag,
            nargs=2,
            action="append",
            default=[],
            metavar=("SOURCE", "TARGET"),
            help=f"{meaning} this link",
        )
    add("--estimator", default="ssbma", metavar="KEY", help=f"{', '.join(keys)}, or your own; default: ssbma")
    add("--config-dir", type=Path, metavar="DIR", help="a folder of your own configs, as for a study")
    add("--lags", type=count, metavar="N", help="the memory in samples; default: the estimator's choice")
    add("--jobs", type=count, metavar="N", help="cores; default: all, or one for a plugin")


def _add_checking(group: argparse._ArgumentGroup) -> None:
    add_horizons(group)
    group.add_argument(
        "--held-out", type=float, default=0.25, metavar="SHARE", help="of the last rows; default: 0.25"
    )


def add_horizons(group: Any) -> None:
    text = "score forecasts this many samples ahead; default: 1 5 20"
    group.add_argument("--horizons", nargs="+", type=count, default=[1, 5, 20], metavar="N", help=text)


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {field.name: getattr(arguments, field.name) for field in fields(Options)}


def title_of(files: list[Path]) -> str:
    return ", ".join(path.name for path in files[:3]) + (", ..." if files[3:] else "")


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)
