"""The command's options. Nothing slow is imported here, so `--help` is quick."""

import argparse
from pathlib import Path

from bench.identify.arguments import add_horizons, count
from generators.files.options import add_arguments


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m bench.apply",
        usage="%(prog)s MODEL FILE... [options]",
        description="Score a saved model on other data, show where they leave it, and forecast.",
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="the model.npz of bench.identify, or of save()")
    add("files", nargs="+", type=Path, metavar="FILE", help="tables with the model's signals")
    add("--forecast", type=count, metavar="N", help="forecast N samples beyond the last row")
    add("--future", type=Path, metavar="FILE", help="a table of the inputs' next N values, if they are known")
    add("--output", type=Path, metavar="DIR", help="default: outputs/apply/ and FILE's name")
    add_horizons(parser)
    add_arguments(parser)
    return parser
