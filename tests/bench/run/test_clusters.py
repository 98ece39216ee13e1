"""A real scheduler and workers on loopback, and submitit's local executor."""

import json
import signal
import subprocess

import psutil
import pytest


class Cluster:
    """It runs in a folder without the lab's plugins, and gives a run up when that has killed a worker."""

    LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")

    def __init__(self, lab, folder):
        self.lab, file = lab, folder / "scheduler.json"
        self.remote = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        options = [*self.LOOPBACK, "--port", "0", "--scheduler-file", file]
        self.scheduler = lab.spawn("distributed.cli.dask_scheduler", *options, **self.remote)
        lab.wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def worker(self, *options, faults=None):
        options = [self.address, *self.LOOPBACK, "--nthreads", "1", *options]
        return self.lab.spawn("distributed.cli.dask_worker", *options, faults=faults, **self.remote)


@pytest.fixture
def cluster(lab, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    (tmp_path / "elsewhere").mkdir()
    return Cluster(lab, tmp_path / "elsewhere")


def test_one_worker_with_one_thread_does_the_work_and_a_deadly_run_is_given_up(lab, cluster):
    cluster.worker(faults={"b 1": "kill dask"})  # the study's own process is told of no fault
    printed = lab.study("backend=dask", f"address={cluster.address}", "runs=3", code=1)
    assert "gave this run up" in printed and "Traceback" not in printed
    assert list(lab.scores()["status"]) == ["ok", "ok", "failed", "failed", "ok", "ok"]


def test_ctrl_c_and_a_lost_scheduler_give_one_line(lab, cluster):
    cluster.worker("--no-nanny", faults={"b 0": "wait"})
    for code, last_words in ((130, "Stopped."), (2, "error: lost the Dask scheduler")):
        study = lab.start("backend=dask", f"address={cluster.address}")
        lab.wait_for(lambda: "b 0" in lab.calls(forget=False))
        busy = lab.calls()["b 0"]
        study.send_signal(signal.SIGINT) if code == 130 else cluster.scheduler.kill()
        printed = lab.finish(study, code)
        assert printed.splitlines()[-1].startswith(last_words) and "Traceback" not in printed
        if code == 130:
            lab.wait_for(lambda pid=busy: not psutil.pid_exists(pid), seconds=10)


def test_dask_workers_need_no_shared_disk_and_one_may_die(lab, unbroken, cluster):
    workers, address = (
        [cluster.worker("--no-nanny", faults={"b 2": "slow"}) for _ in range(2)],
        cluster.address,
    )
    study = lab.start("backend=dask", f"address={address}")
    lab.wait_for(lambda: "b 2" in lab.calls(forget=False))
    busy = psutil.Process(lab.calls(forget=False)["b 2"])
    next(worker for worker in workers if worker.pid == busy.ppid()).kill()
    lab.finish(study)
    assert lab.calls()["b 2"] != busy.pid
    assert lab.scores().equals(unbroken)


def test_a_local_dask_cluster_listens_on_loopback_alone(lab):
    pytest.importorskip("distributed")
    study = lab.start("backend=dask", "jobs=1", "runs=2", faults={"a 0": "slow", "a 1": "crash"})
    lab.wait_for(lambda: lab.calls(forget=False))
    family = [psutil.Process(study.pid), *psutil.Process(study.pid).children(recursive=True)]
    sockets = [socket for process in family for socket in process.net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    lab.finish(study, code=1)
    assert list(lab.scores()["status"]) == ["ok", "ok", "failed", "ok"]


def test_submitit_runs_a_sweep_into_one_report(lab, unbroken):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    (lab.folder / "estimators.py").write_text("raise ImportError('the user has one too')")
    lab.study("--multirun", "hydra/launcher=submitit_local", "n_samples=30,40", "jobs=1", drawn=True)
    table = lab.scores()
    assert len(list(lab.folder.glob("multirun/**/*_result.pkl"))) == 2
    assert table["n_samples"].value_counts().to_dict() == {30: 12, 40: 12}
    assert list(table.query("n_samples == 30")["mse"]) == list(unbroken["mse"])
