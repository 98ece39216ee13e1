from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bench.apply.command import main
from estimators import ARX, identify_network, load
from generators.example_plant import plant_log


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"level": "=<b>level"}
    log = plant_log(600)[["pump", "level"]].rename(columns=names)
    identify_network(log, ARX(lags=2), inputs=["pump"]).save("model.npz")
    plant_log(800, next_day=True).rename(columns=names).to_csv("day.csv")


def test_a_file_is_checked_and_forecast_with_planned_inputs(capsys):
    pd.DataFrame({"pump": [50, 51, 53]}).to_csv("plan.csv", index=False)
    assert main(["model.npz", "day.csv", "--forecast", "3", "--future", "plan.csv", "--output", "out"]) == 0
    assert "leave the model at row 721 (2025-01-07 10:00:00), in =<b>level" in capsys.readouterr().out
    forecast = pd.read_csv("out/forecast.csv")
    band = load("model.npz").forecast(pd.read_csv("day.csv"), 3, [50, 51, 53])
    np.testing.assert_allclose(forecast.upper, band.upper.to_numpy().T.ravel())
    assert forecast.iloc[3, :2].tolist() == ["2025-01-07 10:13:20", "'=<b>level"]
    assert "<b>" not in Path("out/report.html").read_text(encoding="utf-8")
    assert pd.read_csv("out/departures.csv").first_row.tolist() == [721]


def test_one_model_forecasts_a_file_without_times_by_row():
    load("model.npz")[1].save("one.npz")
    pd.read_csv("day.csv").drop(columns="time")[:100].to_csv("bare.csv", index=False)
    assert main(["one.npz", "bare.csv", "--forecast", "2"]) == 0
    assert pd.read_csv("outputs/apply/bare/forecast.csv").row.tolist() == [101, 102] * 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [("day.csv day.csv", "not a saved model"), ("model.npz day.csv --columns pump tank", "level")],
)
def test_bad_input_gives_one_line_and_no_files(capsys, arguments, words):
    assert main(arguments.split()) == 1
    assert words in capsys.readouterr().err
    assert not Path("outputs").exists()
