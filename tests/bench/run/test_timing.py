import builtins
import time

import numpy as np

from bench.run.timing import leave_out_loading, timed
from estimators.data.sharing import share
from estimators.data.signals import Signals


def test_shared_work_is_done_once_and_charged_to_each_user(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    data = np.random.default_rng(0).normal(size=(50, 2))

    def spend(seconds):
        now[0] += seconds

    def fit(deep):
        signals = Signals.of(data.copy())
        spend(1)
        if deep:
            signals.shared("outer", lambda: (signals.shared("inner", lambda: spend(10)), spend(100)))
        signals.shared("inner", lambda: spend(10))

    charged = []
    with share():
        for deep in (True, False, True):
            with timed() as clock:
                fit(deep)
            charged.append(clock.seconds)
    assert charged == [111, 11, 111]
    assert now[0] == 113


def test_a_fit_is_not_charged_for_its_imports(tmp_path, monkeypatch):
    (tmp_path / "slow_to_import.py").write_text("import time\ntime.sleep(0.3)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(builtins, "__import__", builtins.__import__)  # to be put back
    leave_out_loading.__wrapped__()
    with timed() as watch:
        __import__("slow_to_import")
        time.sleep(0.02)
    assert 0.02 <= watch.seconds < 0.3
