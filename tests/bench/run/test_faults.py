"""Real processes are killed here. Each resumed study must equal the unbroken one, bit for bit."""

import resource
import signal

import psutil
import pytest


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_each_fault_costs_its_own_task(lab, unbroken):
    faults = {"a 0": "crash", "a 1": "hang", "a 2": "raise", "b 3": "nan", "b 4": "shape", "a 5": "exit"}
    faults |= {"b 0": "quit", "b 5": "orphan"}
    printed = lab.study("jobs=2", "time_limit=2", faults=faults, code=1, drawn=True)
    table = lab.results()
    errors = {f"{row.estimator} {row.run}": row.error for row in table.itertuples() if row.status == "failed"}
    assert len(table) == 12 and errors.keys() == faults.keys()
    assert "signal 9" in errors["a 0"] and "time limit" in errors["a 1"] and "NaN" in errors["b 3"]
    assert "exit code 0" in errors["b 0"] and "signal 9" in errors["b 5"]
    assert "RuntimeError: no luck (probe.py, line" in errors["a 2"]
    assert "Probe returned impulse responses of shape (5, 2)" in errors["b 4"]
    assert "failed: a on run 2" in printed and "8 of 12 tasks failed" in printed
    assert "no luck" in (lab.folder / "out/report.html").read_text()

    replay = lab.spawn("bench.replay", "out", "--run", "2", faults=faults)
    assert 'probe.py", line' in lab.finish(replay, code=1)

    lab.calls()
    lab.study("jobs=2")
    assert lab.calls().keys() == faults.keys()
    assert lab.scores().equals(unbroken)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_a_stopped_study_leaves_no_worker_and_loses_no_task(lab, unbroken, how):
    study = lab.start("jobs=2", faults={"b 2": "hang", "b 3": "hang"})
    parent = psutil.Process(study.pid)
    lab.wait_for(lambda: sum(child.name() == "sleep" for child in parent.children(recursive=True)) == 2)
    lab.wait_for(lambda: sum(log.read_text().count("\n") for log in lab.folder.rglob("*.log")) == 6)
    children = parent.children(recursive=True)
    study.send_signal(how)
    assert "Traceback" not in lab.finish(study, code=-how if how == signal.SIGKILL else 128 + how)
    lab.wait_for(lambda: not any(map(alive, children)), seconds=10)

    if how == signal.SIGKILL:
        lab.finish(lab.spawn("bench.report", "out"))
        assert list(lab.results()["status"]) == ["ok"] * 6
        assert "partial" in (lab.folder / "out/report.html").read_text().lower()

    lab.calls()
    lab.study("jobs=3", drawn=how == signal.SIGKILL)
    assert lab.calls().keys() == {"b 2", "b 3", "a 4", "b 4", "a 5", "b 5"}
    assert lab.scores().equals(unbroken)
    if how == signal.SIGKILL:
        assert "partial" not in (lab.folder / "out/report.html").read_text().lower()


def test_a_full_disk_gives_one_line_and_damages_nothing(lab, unbroken):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    printed = lab.study("runs=100", "jobs=1", code=2, preexec_fn=small_files)
    assert "error: cannot write to the store" in printed and "Traceback" not in printed
    lab.calls()
    lab.study(drawn=True)
    assert not lab.calls() and lab.scores().equals(unbroken)

    report = (lab.folder / "out/report.html").read_bytes()
    assert "Traceback" not in lab.study("runs=3", code=2, drawn=True, preexec_fn=small_files)
    assert (lab.folder / "out/report.html").read_bytes() == report and lab.scores().equals(unbroken)
