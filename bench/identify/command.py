"""Read, fit, check and write, with one clear line for whatever goes wrong."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

from generators.files.options import Options

from .arguments import build_parser
from .catalogue import make_estimator
from .rules import describe_rules, network_options


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        _identify(arguments)
    except (ValueError, OSError, ImportError) as error:
        _say(f"error: {error}", error=True)
    except MemoryError:
        _say("error: out of memory; choose fewer signals with --columns, or fewer --lags", error=True)
    except KeyboardInterrupt:
        _say("stopped", error=True)
        return 130
    else:
        return 0
    return 1


def _identify(arguments: argparse.Namespace) -> None:
    from generators.files import read_signals

    from .results import check_output, write_results

    folder = arguments.output or Path("outputs", "identify", arguments.files[0].stem)
    check_output(folder)
    signals = read_signals(arguments.files, **{f.name: getattr(arguments, f.name) for f in fields(Options)})
    _say("\n".join(signals.notes) + "\n")
    options = network_options(arguments, [str(name) for name in signals.records[0].columns])

    from estimators import assess

    assessment = assess(
        signals.records,
        make_estimator(arguments.estimator, arguments.lags),
        horizons=arguments.horizons,
        held_out=arguments.held_out,
        jobs=arguments.jobs,
        progress=not arguments.quiet,
        **options,
    )
    title = ", ".join(path.name for path in arguments.files[:3]) + (", ..." if arguments.files[3:] else "")
    notes = [*signals.notes, *describe_rules(arguments, options)]
    _say(assessment.summary())
    written = write_results(folder, assessment, arguments.target, title, notes, signals.time_unit)
    _say(f"\nWrote {', '.join(written)} in {folder}")


def _say(text: str, error: bool = False) -> None:
    """Names come from files, so they may hold terminal codes, or letters that the terminal lacks."""
    from reports.text import one_line

    stream = sys.stderr if error else sys.stdout
    text, encoding = "\n".join(map(one_line, text.split("\n"))), stream.encoding or "utf-8"
    with suppress(BrokenPipeError):  # `| head` must not cost the report
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
