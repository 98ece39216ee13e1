import os
import subprocess
import sys
import threading

import pytest

from estimators.numerics import workers
from estimators.numerics.workers import Workers

FORKED_FIT = """
import os
import numpy as np
from estimators import identify_network
from estimators.numerics import workers

workers.WORTH_A_PROCESS = 1e-9
run = workers.Workers(2, progress=True, forks=True)
for _ in range(2):
    numbers, owners = zip(*run(lambda number: (number, os.getpid()), range(30)))
    assert numbers == tuple(range(30)) and owners[0] == os.getpid() and os.getpid() not in owners[1:]
try:
    run(lambda number: 1 / (number - 7), range(30))
except ZeroDivisionError:
    print("raised")

values = np.random.default_rng(0).standard_normal((400, 5)) + 2 * np.sin(np.arange(400) / 3)[:, None]
values[1:, 1] += values[:-1, 0]
values[::37, 2] = np.nan
one, two = (identify_network(values, jobs=jobs) for jobs in (1, 2))
np.testing.assert_array_equal(one.scores, two.scores)
np.testing.assert_array_equal(one.predict(values), two.predict(values))
assert one.adjacency[1, 0] and one.findings == two.findings
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_copies_of_the_process_give_the_same_results_in_order_and_pass_errors_on():
    """In a process of its own, as a test runner may have threads."""
    done = subprocess.run([sys.executable, "-c", FORKED_FIT], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout == "raised\n"


def test_a_program_with_another_thread_is_not_forked(monkeypatch):
    monkeypatch.setattr(workers, "WORTH_A_PROCESS", 1e-9)
    finished = threading.Event()
    threading.Thread(target=finished.wait).start()
    try:
        assert Workers(2, forks=True)(lambda _: os.getpid(), range(6)) == [os.getpid()] * 6
    finally:
        finished.set()
