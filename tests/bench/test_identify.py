import base64
import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import yaml

from bench.identify.catalogue import estimator_keys, make_estimator
from bench.identify.command import main
from bench.paths import CONF
from bench.storage.publish import replacing
from estimators import Model, load
from estimators.contract import is_oracle
from generators.example_plant import LINKS, plant_log

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def identify(*options):
    return main(["plant.csv", "--estimator", "spice", "--output", "out", "--quiet", *options])


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(DOCS.parent))
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.fixture
def log(empty_folder):
    (log := plant_log(400)[["heater", "pump", "level"]]).to_csv("plant.csv")
    return log


def test_the_tutorial_leads_from_a_file_to_gains_a_check_and_a_forecast(empty_folder):
    Path("estimators.py").write_text("raise SystemExit('a file of the user hid our package')")
    said = []
    for command in "".join(blocks("tutorial.md", "sh")).splitlines():
        run = subprocess.run([sys.executable, *shlex.split(command)[1:]], capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        said.append(run.stdout)
    assert "tank -> outlet" in said[1] and "Reasons for care" not in said[1]
    assert "leave the model at row 721 (2025-01-07 10:00:00), in level\n" in said[3]
    assert len(pd.read_csv("next/forecast.csv")) == 60 * 6
    path = pd.read_csv("result/gains.csv").set_index(["source", "target"]).loc["heater", "outlet"]
    assert [path.gain, path.dead_time, path.time_constant] == pytest.approx([0.48, 110, 70], rel=0.15)
    found = {
        (edge.source, edge.target, edge.dead_time) for edge in pd.read_csv("result/edges.csv").itertuples()
    }
    assert found == {(source, target, lag - 1) for source, target, lag, _ in LINKS}
    exec(blocks("tutorial.md", "python")[0], names := {})
    assert names["heater_to_outlet"].dcgain() == pytest.approx(0.48, rel=0.15)
    assert Path("bode.png").stat().st_size > 10_000


def test_the_library_page_runs(empty_folder):
    exec("\n".join(blocks("library.md", "python")), names := {})
    assert names["step"].outputs[-1] == pytest.approx(0.48, rel=0.15)


def test_the_page_on_forecasts_runs():
    exec("\n".join(blocks("forecasts.md", "python")), names := {})
    assert names["planned"].mean["outlet"].iloc[-1] == pytest.approx(54 + 5 * 0.48, abs=0.5)
    assert names["checked"].departures.signal.tolist() == ["level"]


def test_help_imports_nothing_slow(empty_folder):
    command = [sys.executable, "-X", "importtime", "-m", "bench.identify", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--target" in run.stdout
    assert not re.search(r"\| +(numpy|pandas|matplotlib|hydra)$", run.stderr, re.MULTILINE)


def test_every_key_gives_an_estimator_that_needs_no_oracle():
    keys = estimator_keys()
    assert {"glar", "ssglar", "sseh", "sseh_suboptimal", "pem_bic", "pem_val", "spice", "ssbma"} <= set(keys)
    assert all(hasattr(make_estimator(key, 4), "fit") for key in keys)
    for path in CONF.glob("estimators/*.yaml"):
        ((key, entry),) = yaml.safe_load(path.read_bytes()).items()
        assert (key in keys) != is_oracle(pkgutil.resolve_name(entry["_target_"]))
    assert make_estimator("pem_val", None).criterion == "validation"
    assert make_estimator("spice", None).threshold is None  # the paper's cut depends on units


def test_a_target_is_saved_as_a_model_of_all_rows(log):
    assert identify("--target", "level") == 0
    model = load("out/model.npz")
    assert isinstance(model, Model)
    expected = make_estimator("spice", None).fit(log, "level")
    np.testing.assert_allclose(model.predict(log), expected.predict(log))
    assert list(nx.read_graphml("out/graph.graphml").edges) == [("pump", "level")]


def test_links_can_be_direct_required_and_forbidden(log):
    log.assign(level=log.level + log.pump).to_csv("plant.csv")
    assert identify("--inputs", "heater,pump", "--direct", "--require", "heater", "level") == 0
    taps = load("out/model.npz")["level"].impulse_responses
    assert taps[1, 0] == pytest.approx(1, abs=0.05) and taps[0].any()
    for words, at_once in [("pump:level", [1]), ("none", [])]:
        assert identify("--inputs", "heater,pump", "--direct", words) == 0
        assert load("out/model.npz")["level"].impulse_responses[:, 0].nonzero()[0].tolist() == at_once
    assert identify("--target", "level", "--forbid", "pump", "level") == 0
    assert "pump" not in set(pd.read_csv("out/edges.csv").source)


def test_names_stay_text_everywhere(log, capsys):
    names = ["<script>alert(1)</script>", "=1+$\\frac$", "温度 a.b & \x1b[2J"]
    log.set_axis(names, axis=1).to_csv("plant.csv")
    assert identify("--inputs", names[0]) == 0
    assert "\x1b" not in capsys.readouterr().out
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page
    assert all(address.startswith(("data:", "#")) for address in re.findall('(?:src|href)="(.*?)"', page))
    graph = ElementTree.fromstring(base64.b64decode(re.findall('base64,(.*?)" alt="The signals as', page)[0]))
    assert names[1] in graph.itertext()
    assert pd.read_csv("out/edges.csv").source.tolist() == ["'" + names[1]]
    assert nx.read_graphml("out/graph.graphml").out_degree(names[1]) == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--target levle", "heater, pump, level"),
        ("--target level --inputs level", "level is the target"),
        ("--inputs heater pump level", "nothing to model"),
        ("--direct", "--direct needs"),
        ("--require pump level --forbid pump level", "both required and forbidden"),
        ("--lags 399", "too few rows"),
        ("--held-out 25", "between 0 and 1"),
        ("--output plant.csv", "is a file"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(log, capsys, options, words):
    assert identify(*options.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
    assert list(contents(".")) == ["plant.csv"]


def test_a_failed_run_keeps_the_earlier_output(log, monkeypatch, capsys):
    assert identify("--target", "level") == 0
    before = contents("out")

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(nx, "write_graphml", full_disk)
    assert identify("--target", "pump") == 1
    Path("plant.csv").write_text("")
    assert identify() == 1
    assert contents("out") == before
    assert "No space left" in capsys.readouterr().err


def test_a_study_or_a_file_of_the_user_is_not_overwritten(log):
    with replacing(Path("study"), "bench") as stage:
        (stage / "results.csv").write_text("study")
    Path("out").mkdir()
    Path("out/edges.csv").write_text("mine")
    assert identify() == identify("--output", "study") == 1
    assert (Path("out/edges.csv").read_text(), Path("study/results.csv").read_text()) == ("mine", "study")
