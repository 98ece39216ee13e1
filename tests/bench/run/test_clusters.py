"""A real scheduler and workers on loopback, and submitit's local executor."""

import json
import subprocess

import psutil
import pytest


def test_dask_workers_need_no_shared_disk_and_one_may_die(lab, unbroken, tmp_path):
    pytest.importorskip("distributed")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    remote = {"cwd": elsewhere, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    file = elsewhere / "scheduler.json"
    lab.spawn("distributed.cli.dask_scheduler", *loopback, "--port", "0", "--scheduler-file", file, **remote)
    lab.wait_for(lambda: file.exists() and file.read_text().endswith("}"))
    address = json.loads(file.read_text())["address"]
    worker = ["distributed.cli.dask_worker", address, *loopback, "--nthreads", "1", "--no-nanny"]
    workers = [lab.spawn(*worker, faults={"b 2": "slow"}, **remote) for _ in range(2)]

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
    lab.study("--multirun", "hydra/launcher=submitit_local", "n_samples=30,40", "jobs=1")
    table = lab.scores()
    assert len(list(lab.folder.glob("multirun/**/*_result.pkl"))) == 2
    assert table["n_samples"].value_counts().to_dict() == {30: 12, 40: 12}
    assert list(table.query("n_samples == 30")["mse"]) == list(unbroken["mse"])
