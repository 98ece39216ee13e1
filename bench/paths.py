"""Where modules and configs are looked for."""

import sys
from pathlib import Path

ROOT = Path(__file__).absolute().parent.parent
OURS = ("bench", "conf", "estimators", "generators", "reports")
CONF = (ROOT / "conf").resolve()
GROUPS = ("experiment", "generator", "estimators", "faults")


def search_last(folder: Path) -> None:
    """Put `folder` at the end of `sys.path`.

    `python -m` puts the current folder first, where a user's own `estimators.py` or `reports/` would hide
    ours. At the end it hides nothing, and their plugins are still found.
    """
    folder = folder.resolve()
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder] + [str(folder)]
