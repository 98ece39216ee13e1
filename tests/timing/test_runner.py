import pkgutil
import sys
import time
from inspect import signature

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_limits

from tests.timing.cases import Case, Timing
from tests.timing.isolation import CaseError, isolated
from tests.timing.sampling import BLAS, shares_of_time
from tests.timing.sections import SECTIONS
from tests.timing.tables import cells


@pytest.mark.parametrize("name", [name for name in SECTIONS if name != "peers"])
def test_each_case_calls_a_function_that_takes_its_arguments(name):
    for case in SECTIONS[name].cases:
        function = pkgutil.resolve_name(f"tests.timing.{case.function}")
        assert signature(function).bind(**case.keywords(seed=0))


def test_a_budget_is_judged_on_one_repeat_in_its_own_unit():
    case = Case("fit", "", budget={"U": 10, "s": 0.02, "MB": 100})
    timing = Timing(seconds=0.1, processor_seconds=0.16, repeats=4)
    (row,) = cells("timings", case, timing, megabytes=150, unit=0.005)
    assert row[1:5] == ["0.025", "8", "150", "10 U, met; 0.02 s, **missed**; 100 MB, **missed**"]


def test_a_case_that_raises_is_reported_with_its_error():
    with pytest.raises(CaseError, match="JSONDecodeError"):
        isolated("json:loads", {"s": "{"}, 60)


def test_a_case_past_its_limit_is_stopped_with_its_children(tmp_path):
    noted = tmp_path / "pid"
    with pytest.raises(TimeoutError):
        isolated("subprocess:getoutput", {"cmd": f"echo $$ > '{noted}'; exec sleep 60"}, 4)
    left = [p for p in psutil.process_iter() if p.pid == int(noted.read_text())]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in psutil.wait_procs(left, 1)[1])


@pytest.mark.skipif(sys.platform != "linux", reason="needs glibc")
def test_sampling_finds_the_share_of_time_in_blas():
    square = np.ones((600, 600))

    def work():
        for seconds, step in [(0.9, lambda: square @ square), (0.3, lambda: sum(range(100_000)))]:
            end = time.process_time() + seconds
            while time.process_time() < end:
                step()

    with threadpool_limits(1):
        assert shares_of_time(work)[BLAS] == pytest.approx(0.75, abs=0.12)
