"""Read, fit, check and write, with one clear line for whatever goes wrong."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from bench.command import command, say
from generators.files.options import Options

from .arguments import build_parser
from .catalogue import estimator_keys, make_estimator
from .rules import describe_rules, network_options


@command(error_code=1, when_out_of_memory="Choose fewer signals with --columns, or fewer --lags")
def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments = parser.parse_args(argv)
    if arguments.estimator not in (keys := estimator_keys(arguments.config_dir)):
        own = "" if arguments.config_dir else ", or give --config-dir for your own"
        parser.error(f"there is no estimator {arguments.estimator!r}; choose from {', '.join(keys)}{own}")

    from generators.files import read_signals

    from .results import check_output, write_results

    folder = arguments.output or Path("outputs", "identify", arguments.files[0].stem)
    check_output(folder)
    signals = read_signals(arguments.files, **{f.name: getattr(arguments, f.name) for f in fields(Options)})
    say("\n".join(signals.notes) + "\n")
    options = network_options(arguments, [str(name) for name in signals.records[0].columns])

    from bench.allocator import keep_freed_memory
    from estimators import assess

    keep_freed_memory()
    assessment = assess(
        signals.records,
        make_estimator(arguments.estimator, arguments.lags, arguments.config_dir),
        horizons=arguments.horizons,
        held_out=arguments.held_out,
        jobs=arguments.jobs,
        progress=not arguments.quiet,
        **options,
    )
    title = ", ".join(path.name for path in arguments.files[:3]) + (", ..." if arguments.files[3:] else "")
    notes = [*signals.notes, *describe_rules(arguments, options)]
    say(assessment.summary())
    sample = f"{signals.sample_time:g} {signals.time_unit or ''}" if signals.sample_time else None
    written = write_results(folder, assessment, arguments.target, title, notes, sample)
    say(f"\nWrote {', '.join(written)} in {folder}")
    return 0
