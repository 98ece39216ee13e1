"""Load, read, check, forecast and write."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.command import command, say
from bench.identify.arguments import reading_options, title_of
from bench.storage.publish import check_folder, replacing

from .arguments import build_parser

COMMAND = "bench.apply"
FILES = ("report.html", "scores.csv", "scores.tex", "departures.csv", "departures.tex", "forecast.csv")
MOST_LINES = 12


@command(error_code=1, when_out_of_memory="Give fewer rows at a time")
def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments = parser.parse_args(argv)
    if arguments.future and not arguments.forecast:
        parser.error("--future needs --forecast N")

    from estimators import check, load
    from generators.files import read_signals
    from reports.network.applied import render_check
    from reports.network.tables import departures_table, scores_table, write_tables
    from reports.text import write_csv

    folder = arguments.output or Path("outputs", "apply", arguments.files[0].stem)
    check_folder(folder, COMMAND, FILES)
    model = load(arguments.model)
    signals = read_signals(arguments.files, **reading_options(arguments))
    say("\n".join(signals.notes) + "\n")
    checked = check(model, signals.records, horizons=arguments.horizons)
    band = _forecast(checked, signals.records[-1], arguments) if arguments.forecast else None
    say(checked.summary())
    tables = [departures_table(checked.departures)]
    if checked.held_out:
        tables.append(scores_table(checked.network, checked.held_out, "scores"))
    if tables[0].rows:
        say("\n" + departures_table(checked.departures, MOST_LINES).text())
    page = render_check(
        checked, band, title_of(arguments.files), [f"Model: {arguments.model}", *signals.notes]
    )
    with replacing(folder, COMMAND) as stage:
        (stage / "report.html").write_text(page, encoding="utf-8", errors="replace")
        write_tables(tables, stage)
        if band:
            write_csv(_long(band), stage / "forecast.csv")
        written = [name for name in FILES if (stage / name).exists()]
    say(f"\nWrote {', '.join(written)} in {folder}")
    return 0


def _forecast(checked: Any, last: Any, arguments: argparse.Namespace) -> Any:
    """A band of DataFrames: by time, or else by the numbers that the next rows would have."""
    import pandas as pd

    from estimators.dynamics.bands import Band
    from estimators.numerics.threads import one_blas_thread
    from generators.files import read_signals

    future = None
    if arguments.future:
        same = {key: getattr(arguments, key) for key in ("separator", "decimal")}
        future = read_signals(arguments.future, **same).records[0]
    with one_blas_thread():
        band = checked.network.forecast(last, arguments.forecast, future)
    if isinstance(band.mean, pd.DataFrame):
        return band
    rows = pd.RangeIndex(arguments.forecast, name="row") + len(checked.readings.values) + 1
    mean, lower, upper = (
        pd.DataFrame(end, rows, checked.network.names) for end in (band.mean, band.lower, band.upper)
    )
    return Band(mean, lower, upper)


def _long(band: Any) -> Any:
    import pandas as pd

    ends = {name: getattr(band, name).unstack() for name in ("mean", "lower", "upper")}
    when = "row" if band.mean.index.name == "row" else "time"
    return pd.DataFrame(ends).rename_axis(["signal", when]).swaplevel().reset_index()
