"""`nox` checks and tests; the other sessions produce the figures in the docs."""

import os
import re
from pathlib import Path

import nox

nox.options.sessions = ["tests"]
nox.options.default_venv_backend = "uv|virtualenv"
os.environ["UV_COMPILE_BYTECODE"] = "1"  # studies start many interpreters, and their start-up is timed

LEADERBOARD_EXPERIMENTS = "mc1,mc2,mc3,dead_time,heavy_tails,feedback,common_driver"
LEADERBOARD_ESTIMATORS = (
    "ssbma,sseh,sseh_suboptimal,ssglar,glar,spice,pem_bic,pem_val,pem_oracle,pem_bic_or2,pem_val_or2,"
    "arx,granger,pcmci,pcmci_plus,var_lingam,group_lasso"
)
ROBUSTNESS_ESTIMATORS = re.sub(r"pem_(oracle|\w+_or2),", "", LEADERBOARD_ESTIMATORS)  # all but the oracles


@nox.session
def tests(session: nox.Session) -> None:
    """Lint, check types and test."""
    session.install("-e", ".[test,peers,dask,slurm]")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("pytest", "-q", "-n", "auto", "--dist", "worksteal", *session.posargs)


@nox.session
def papers(session: nox.Session) -> None:
    """Every results figure and table of both papers."""
    session.install("-e", ".")
    study = ["experiment=mc1,mc2,mc3,spice1,spice2", "output=outputs/papers"]
    session.run("python", "-m", "bench", "--multirun", *study, *session.posargs)


@nox.session
def leaderboard(session: nox.Session) -> None:
    """All estimators and peers on the same runs."""
    session.install("-e", ".[peers]")
    study = [f"experiment={LEADERBOARD_EXPERIMENTS}", f"estimators=[{LEADERBOARD_ESTIMATORS}]"]
    settings = ["runs=20", "seed=1", "output=outputs/leaderboard"]
    session.run("python", "-m", "bench", "--multirun", *study, *settings, *session.posargs)


@nox.session
def robustness(session: nox.Session) -> None:
    """Wrong links against the severity of each fault, with the peers."""
    session.install("-e", ".[peers]")
    study = ["experiment=robustness", f"estimators=[{ROBUSTNESS_ESTIMATORS}]", "seed=1"]
    # Some estimators refuse some logs. That is a result here, which the figure shows, but the exit code is 1.
    session.run("python", "-m", "bench", *study, *session.posargs, success_codes=[0, 1])


@nox.session
def benchmark(session: nox.Session) -> None:
    """Time everything beside the peers. Those that need an older NumPy get an environment of their own."""
    session.install("-e", ".[peers]", "openpyxl", "uv")
    peers = Path(session.create_tmp()).resolve() / "peers"
    session.run("uv", "venv", "--quiet", "--allow-existing", str(peers))
    session.run(
        "uv", "pip", "install", "--quiet", "-p", str(peers), "-r", "tests/timing/peers/requirements.txt"
    )
    session.run(
        "python", "-m", "tests.timing", *session.posargs, env={"PEER_PYTHON": str(peers / "bin/python")}
    )
