"""What 019ffb5 stored still opens whole.

That commit wrote everything in stored/, and `expected.*` and `edges.csv` are what it held in memory. In
study.zip, the name of the working folder was then replaced by /project. Never write these files again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from estimators import load

STORED = Path(__file__).parent / "stored"
ARRAYS = dict(np.load(STORED / "expected.npz"))
VALUES = json.loads((STORED / "expected.json").read_text())


@pytest.mark.parametrize("label", VALUES)
def test_a_model_keeps_every_value(label):
    file, _, signal = label.partition(".")
    model = load(STORED / f"{file}.npz")[signal] if signal else load(STORED / f"{file}.npz")
    for name, value in VALUES[label].items():
        assert getattr(model, name) == (tuple(value) if name == "names" else value), name
    for key, array in ARRAYS.items():
        if key.startswith(f"{label}/"):
            np.testing.assert_array_equal(getattr(model, key.partition("/")[2]), array, key)


@pytest.mark.parametrize("file", ["model", "network"])
@pytest.mark.parametrize("horizon", [1, 5, None])
def test_predictions_are_the_same(file, horizon):
    predicted = load(STORED / f"{file}.npz").predict(ARRAYS["rows"], horizon=horizon)
    np.testing.assert_allclose(predicted, ARRAYS[f"{file} predicts/{horizon}"], rtol=1e-9)


def test_a_network_keeps_its_links_and_inputs():
    network, edges = load(STORED / "network.npz"), pd.read_csv(STORED / "edges.csv")
    np.testing.assert_array_equal(network.adjacency, ARRAYS["network/adjacency"])
    np.testing.assert_array_equal(network.scores, ARRAYS["network/scores"])
    pd.testing.assert_frame_equal(network.edges()[edges.columns], edges, check_dtype=False)
    assert network.to_control().input_labels[:3] == ["heater", "pump", "e_humidity"]


def test_a_study_is_reported_again_from_its_folder_alone(tmp_path, command):
    before, after = tmp_path / "before", tmp_path / "after"
    for folder in (before, after):
        shutil.unpack_archive(STORED / "study.zip", folder)
    (after / "results.csv").unlink()
    (after / "notes.txt").write_text("mine")
    command("bench.report after", tmp_path)

    old, new = (pd.read_csv(folder / "results.csv") for folder in (before, after))
    pd.testing.assert_frame_equal(new[old.columns], old)
    assert all((after / path.relative_to(before)).exists() for path in before.rglob("*"))
    assert (after / "report.html").stat().st_mtime > (after / "notes.txt").stat().st_mtime
    assert not list(after.rglob("*.edited-*"))  # the old list of files was understood
    assert (after / "notes.txt").read_text() == "mine"
    assert "arx on run 1" in command("bench.replay after --job 0 --run 1 --estimator arx", tmp_path)
