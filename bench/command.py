"""What every command does around its work: one line for an error, and a clean stop on a signal."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import NoReturn, ParamSpec

from .paths import search_last

P = ParamSpec("P")


def command(
    error_code: int = 2, when_stopped: str = "", when_out_of_memory: str = ""
) -> Callable[[Callable[P, int]], Callable[P, int]]:
    """Make a `main` end with one line and an exit code, whatever the user or the machine did wrong."""

    def decorate(main: Callable[P, int]) -> Callable[P, int]:
        @wraps(main)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> int:
            received = []

            def stop(number: int, _: object) -> None:
                received.append(number)
                raise KeyboardInterrupt

            earlier = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
            try:
                return main(*args, **kwargs)
            except BaseException as error:
                # A library may have turned the interrupt into an error of its own.
                if received or isinstance(error, KeyboardInterrupt):
                    say(f"Stopped. {when_stopped}".strip(), error=True)
                    return 128 + (received[0] if received else signal.SIGINT)
                expected = isinstance(error, ValueError | OSError | ImportError | MemoryError)
                if not expected or os.environ.get("HYDRA_FULL_ERROR") == "1":
                    raise
                reason = f"out of memory. {when_out_of_memory}" if isinstance(error, MemoryError) else error
                say(" ".join(["error:", *filter(None, map(str.strip, str(reason).splitlines()))]), error=True)
                return error_code
            finally:
                for number, handler in earlier.items():
                    signal.signal(number, handler)

        return guarded

    return decorate


def run_command(main: Callable[[], int]) -> NoReturn:
    """Run a `command` as the whole of this process."""
    search_last(Path.cwd())
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    code = main()
    gc.freeze()  # spares a last collection of all that was imported
    sys.exit(code)


def say(text: str, error: bool = False) -> None:
    """Names come from files, so they may hold terminal codes, or letters that the terminal lacks."""
    from reports.text import one_line

    stream = sys.stderr if error else sys.stdout
    text, encoding = "\n".join(map(one_line, text.split("\n"))), stream.encoding or "utf-8"
    with suppress(BrokenPipeError):  # `| head` must not cost the report
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
