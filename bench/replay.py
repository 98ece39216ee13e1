"""Run one run of a study again in this process, on the same data, so that a debugger can follow it."""

import argparse
import os
import pdb
import traceback
from pathlib import Path
from typing import Any

from .command import command, run_command
from .paths import search_last


@command()
def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.replay", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="the study's output folder")
    parser.add_argument("--run", type=int, required=True)
    parser.add_argument("--estimator", metavar="KEY", help="by default, all of the study's")
    parser.add_argument("--samples", type=int, metavar="N", help="by default, all of the study's sizes")
    parser.add_argument("--job", type=int, metavar="NUMBER", help="of a multirun, as numbered in DIR/jobs")
    parser.add_argument("--pdb", action="store_true", help="open the debugger where it raises")
    arguments = parser.parse_args()

    from .storage.jobs import load_configs

    configs = load_configs(arguments.folder)
    job = arguments.job if arguments.job is not None or len(configs) > 1 else 0
    config = configs[_chosen("--job", job, range(len(configs)))]
    _chosen("--run", arguments.run, range(config["runs"]))
    _enter(config["folders"])
    generators, estimators = _build(config, arguments.estimator, arguments.samples)
    try:
        for generator in generators:
            _replay(config, generator, estimators, arguments.run)
    except Exception as error:
        traceback.print_exc()
        if arguments.pdb:
            pdb.post_mortem(error.__traceback__)
        return 1
    return 0


def _chosen(option: str, value: Any, choices: Any) -> Any:
    if value not in choices:
        valid = f"0 to {choices[-1]}" if isinstance(choices, range) else ", ".join(map(str, choices))
        raise ValueError(f"{option} must be one of {valid}")
    return value


def _enter(folders: list[str]) -> None:
    """Go where the study was started, for its plugins and for relative paths in its config."""
    if Path(folders[0]).is_dir():
        os.chdir(folders[0])
    for folder in folders:
        search_last(Path(folder))


def _build(
    config: dict[str, Any], estimator: str | None, size: int | None
) -> tuple[list[Any], dict[str, Any]]:
    from .config.components import build
    from .run.plan import ESTIMATOR_METHODS, GENERATOR_METHODS, sized_generators, with_faults

    sized = {settings.get("n_samples"): settings for settings in sized_generators(config)}
    sizes = list(sized) if size is None else [_chosen("--samples", size, sized)]
    given = config["estimators"]
    names = list(given) if estimator is None else [_chosen("--estimator", estimator, given)]
    generators = [build(with_faults(sized[size], config), "generator", GENERATOR_METHODS) for size in sizes]
    return generators, {name: build(given[name], f"estimators.{name}", ESTIMATOR_METHODS) for name in names}


def _replay(config: dict[str, Any], generator: Any, estimators: dict[str, Any], run: int) -> None:
    from threadpoolctl import threadpool_limits

    from estimators.data.sharing import share

    from .allocator import keep_freed_memory
    from .run.task import draw_run, run_task

    keep_freed_memory()
    with threadpool_limits(1), share():
        draw = draw_run(generator, config["seed"], run)
        for name, estimator in estimators.items():
            scores = run_task(estimator, draw, config["seed"], run, config["horizons"])["scores"]
            scores["n_samples"] = getattr(generator, "n_samples", None) or scores["n_samples"]
            print(
                f"{name} on run {run}", *(f"  {key} = {value!r}" for key, value in scores.items()), sep="\n"
            )


if __name__ == "__main__":
    run_command(main)
