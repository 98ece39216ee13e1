"""What every command does around its work: one line for an error, and a clean stop on a signal."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from .paths import search_last


def run_command(main: Callable[[], int], when_stopped: str = "") -> NoReturn:
    search_last(Path.cwd())
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    received = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    try:
        code = main()
    except BaseException as error:
        if received:  # a library may have turned the interrupt into an error of its own
            print(f"Stopped. {when_stopped}", file=sys.stderr)
            code = 128 + received[0]
        elif isinstance(error, ValueError | OSError) and os.environ.get("HYDRA_FULL_ERROR") != "1":
            print("error:", *str(error).split(), file=sys.stderr)
            code = 2
        else:
            raise
    gc.freeze()  # spares a last collection of all that was imported
    sys.exit(code)
