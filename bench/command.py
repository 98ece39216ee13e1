"""What every command does around its work: one line for an error, and a clean stop on a signal."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from .paths import search_last


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM."""


def run_command(main: Callable[[], int], when_stopped: str = "") -> NoReturn:
    search_last(Path.cwd())
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    try:
        code = main()
    except Stopped as stop:
        print(f"Stopped. {when_stopped}", file=sys.stderr)
        code = 128 + stop.args[0]
    except (ValueError, OSError) as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            raise
        print("error:", *str(error).split(), file=sys.stderr)
        code = 2
    sys.exit(code)


def _stop(number: int, _: object) -> None:
    raise Stopped(number)
