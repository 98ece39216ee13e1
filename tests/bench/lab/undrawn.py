"""`python -m bench` with results.csv as its whole report: drawing is most of a small study."""

import runpy
import sys
from types import ModuleType


def write_report(jobs, folder, view=None):
    from reports.study.study import Study

    Study(jobs).results.to_csv(folder / "results.csv", index=False)


sys.path.append(sys.path.pop(0))  # as the command does, so that the lab's modules hide none of ours
sys.modules["reports.study.report"] = ModuleType("report")
sys.modules["reports.study.report"].write_report = write_report
runpy.run_module("bench", run_name="__main__")
