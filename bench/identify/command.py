"""Read, fit, check and write, with one clear line for whatever goes wrong."""

from collections.abc import Sequence
from pathlib import Path

from bench.command import command, say

from .arguments import build_parser, reading_options, title_of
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

    from .results import check_output, gains_text, write_results

    folder = arguments.output or Path("outputs", "identify", arguments.files[0].stem)
    check_output(folder)
    signals = read_signals(arguments.files, **reading_options(arguments))
    say("\n".join(signals.notes) + "\n")
    options = network_options(arguments, [str(name) for name in signals.records[0].columns])

    from bench.allocator import keep_freed_memory
    from estimators import assess
    from estimators.numerics.threads import one_blas_thread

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
    notes = [*signals.notes, *describe_rules(arguments, options)]
    sample = f"{signals.sample_time:g} {signals.time_unit or ''}" if signals.sample_time else None
    with one_blas_thread():
        say(assessment.summary())
        say(gains_text(assessment))
        written = write_results(
            folder, assessment, arguments.target, title_of(arguments.files), notes, sample
        )
    say(f"\nWrote {', '.join(written)} in {folder}")
    return 0
