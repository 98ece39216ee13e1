"""The report of a study: `write_report(jobs, folder)`, and `summary(jobs)` for the terminal."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={"job": ["Job"], "report": ["write_report"], "terminal": ["summary"], "view": ["View"]},
)
