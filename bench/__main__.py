"""Run a Monte Carlo study of estimators, and write its report."""

import argparse
from pathlib import Path

from .command import command, run_command
from .paths import CONF, GROUPS

EXAMPLES = """examples:
  python -m bench experiment=mc3 runs=20 'estimators=[sseh,glar]' output=DIR
  python -m bench --multirun experiment=mc1,mc2,mc3,spice1,spice2 output=DIR
  python -m bench --multirun experiment=mc1 n_samples=200,400,800

other commands:
  python -m bench.report DIR            draw a report again, also of an unfinished study
  python -m bench.replay DIR --run 3    run one run again in this process, for a debugger
  python -m bench.identify FILE         from your own file to a network and a report
  python -m bench.apply MODEL FILE      check a saved model on other data, and forecast
"""


@command(when_stopped="Finished tasks are stored: the same command resumes, and bench.report shows them.")
def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m bench",
        description=__doc__,
        epilog=_epilog(),
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="Hydra overrides of the config")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over key=a,b,c, with one report")
    parser.add_argument("-cd", "--config-dir", type=Path, metavar="DIR", help="a folder of your own configs")
    parser.add_argument("-c", "--cfg", choices=["job"], help="print the resolved config, and run nothing")
    parser.add_argument("--resolve", action="store_true", help=argparse.SUPPRESS)  # Hydra's; always on here
    arguments = parser.parse_intermixed_args()

    from .run.study import run_study, show_config

    action = show_config if arguments.cfg else run_study
    return action(arguments.overrides, arguments.multirun, arguments.config_dir)


def _epilog() -> str:
    choices = [
        f"  {group}: {', '.join(sorted(p.stem for p in (CONF / group).glob('*.yaml')))}" for group in GROUPS
    ]
    settings = (CONF / "study.yaml").read_text(encoding="utf-8").split("\n\n")[1:-1]
    return "\n".join(
        [EXAMPLES, "choices:", *choices, "\nsettings, with their defaults:\n", "\n\n".join(settings)]
    )


if __name__ == "__main__":
    run_command(main)
