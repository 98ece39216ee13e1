"""The examples and commands in the docs of 019ffb5 still run. Studies are cut to a run or two."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

HERE = Path(__file__).parent
PAGES = dict(part.split("\n", 1) for part in (HERE / "examples.md").read_text().split("\n## ")[1:])


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory, command):
    folder = tmp_path_factory.mktemp("tutorial")
    command("generators.example_plant plant.csv", folder)
    command("bench.identify plant.csv --inputs heater pump --output result", folder)
    return folder


def signals():
    data = pd.DataFrame(np.random.default_rng(0).standard_normal((200, 3)), columns=["u1", "u2", "u7"])
    return data.assign(y=data["u1"].shift(1, fill_value=0) + 0.1 * np.random.default_rng(1).normal(size=200))


def test_the_tutorial_finds_the_plant(tutorial):
    links = set(pd.read_csv(tutorial / "result/edges.csv")[["source", "target"]].itertuples(index=False))
    assert links == {("tank", "outlet"), ("heater", "tank"), ("pump", "level"), ("pump", "tank")}
    for name in ("report.html", "graph.graphml", "model.npz", "held_out.csv"):
        assert (tutorial / "result" / name).stat().st_size


@pytest.mark.parametrize("page", PAGES)
def test_python_examples(page, tutorial, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(tutorial, tmp_path / "copy"))
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.syspath_prepend(HERE / "plugin")
    # What the pages leave to the reader.
    data = signals()
    names = {"data": data, "stream": [data[:100], data[100:]], "MyGenerator": __import__("mixer").Mixer}
    if page == "docs/files.md":
        data.assign(Ambient=20.0).to_csv("plant.csv", index=False)
    blocks = re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL)
    assert blocks
    if page == "docs/plugins.md":  # its class is saved as mine.py, so that it pickles
        names["LastValues"], blocks = __import__("mine").LastValues, blocks[1:]
    for block in blocks:
        exec(block, names)


def test_joining_files(tmp_path, command):
    for name, column in (("upper", "u1"), ("lower", "y")):
        pd.DataFrame({"time": range(200), "Flow": signals()[column]}).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    command("bench.identify upper.csv lower.csv --join --columns Flow", tmp_path)
    edges = pd.read_csv(tmp_path / "outputs/identify/upper/edges.csv")
    assert edges[["source", "target"]].to_numpy().tolist() == [["upper", "lower"]]


def test_the_papers(tmp_path, command):
    experiments = "experiment=mc1,mc3,spice1"
    shorter = "runs=1 jobs=1 n_samples=192 'estimators=[sseh,glar]'"
    command(f"bench --multirun {experiments} output=outputs/papers {shorter}", tmp_path)
    assert pd.read_csv(tmp_path / "outputs/papers/results.csv")["cod_1"].count() == 6
    for name in ("figures/chiuso_figure_6.pdf", "figures/chiuso_figure_4.png", "tables/links.tex"):
        assert (tmp_path / "outputs/papers" / name).exists()


def test_plugins(tmp_path, command):
    folder = shutil.copytree(HERE / "plugin", tmp_path / "plugin")
    study = "--multirun experiment=mixing,tank,own 'estimators=[ridge,mine]' runs=1 jobs=1 output=out"
    command(f"bench --config-dir conf {study}", folder)
    assert pd.read_csv(folder / "out/results.csv")["excess_error"].count() == 6


def test_a_recorded_study(tmp_path, command):
    signals().to_csv(tmp_path / "genes.tsv", sep="\t", index=False)
    (tmp_path / "truth.tsv").write_text("u1\ty\t1\n")
    files = "generator.path=genes.tsv generator.edges=truth.tsv +generator.read.record_length=50"
    command(f"bench experiment=recorded {files} generator.target=y 'estimators=[arx]' jobs=1", tmp_path)
    assert pd.read_csv(tmp_path / "outputs/recorded/results.csv")["true_positives"][0] >= 1


def test_settings_keep_their_names(tmp_path, command):
    settings = "seed=1 time_limit=60 store=kept horizons=5 generator.n_inputs=10 settings.spline_lags=30"
    cluster = "backend=dask jobs=4 address=tcp://HOST:8786"
    assert "n_inputs: 10" in command(f"bench experiment=mc3 {settings} {cluster} --cfg job", tmp_path)
