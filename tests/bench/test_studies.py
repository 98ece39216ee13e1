"""Whole studies, through the commands."""

import shutil

import numpy as np

from estimators import load


def test_the_worked_example(example):
    for name in ("conf.py", "estimators.py", "reports/__init__.py"):  # none of these may hide ours
        (example.folder / name).parent.mkdir(exist_ok=True)
        (example.folder / name).write_text("raise ImportError('the user has one too')")
    sweep = [
        "--multirun",
        "experiment=mixing,tank",
        "estimators.ridge.penalty=1,1000",
        "runs=3",
        "output=out",
    ]
    printed = example.finish(example.spawn("bench", "--config-dir", "conf", *sweep))
    assert "18 tasks to compute" in printed  # ARX is not swept, so it is fitted once
    table = example.results()
    assert len(table) == 24 and (table["status"] == "ok").all()
    errors = table.query("estimator == 'ridge'").groupby(["experiment", "estimators.ridge.penalty"])[
        "excess_error"
    ]
    assert (errors.mean().unstack()[1] < 0.6).all() and (errors.mean().unstack()[1000] > 1).all()

    replay = example.spawn("bench.replay", "out", "--job", "0", "--run", "2", "--estimator", "ridge")
    (mse, _) = table.query("experiment == 'mixing' and run == 2 and estimator == 'ridge'")["mse"]
    assert f"mse = {mse:.12f}"[:-2] in example.finish(replay)


def test_a_report_is_drawn_again_without_store_or_plugins(lab):
    lab.study("--multirun", "estimators.a.scale=1,2", drawn=True)
    files = [lab.folder / "out" / name for name in ("results.csv", "report.html")]
    before = [file.read_bytes() for file in files]
    assert str(lab.folder).encode() not in before[1]
    shutil.rmtree(lab.folder / ".sparse-netid")
    for file in (*files, lab.folder / "probe.py"):
        file.unlink()
    lab.finish(lab.spawn("bench.report", "out"))
    assert [file.read_bytes() for file in files] == before

    choices = ["--scores", "cod_1", "--estimators", "b,a", "--names", "a=My λ", "--width", "column"]
    lab.finish(lab.spawn("bench.report", "out", *choices, "--output", "paper"))
    assert r"b & My $\lambda$" in (lab.folder / "paper/tables/sweep_lab_float.tex").read_text()
    assert [file.read_bytes() for file in files] == before


def test_a_users_file_in_the_output_folder_stops_the_study_before_any_work(lab):
    (lab.folder / "out").mkdir()
    (lab.folder / "out/results.csv").write_text("mine")
    assert lab.study(code=2).count("\n") == 1
    assert not lab.calls() and (lab.folder / "out/results.csv").read_text() == "mine"


def test_a_recorded_file_is_scored_again_when_it_changes(lab):
    def study(gain):
        u, z, noise = np.random.default_rng(0).standard_normal((3, 600))
        signals = np.column_stack([u, z, gain * np.roll(u, 1) + 0.1 * noise + 50])
        signals[500:505, 2] = np.nan
        np.savetxt(lab.folder / "plant.csv", signals, delimiter=",", header="u,z,y", comments="")
        files = ["generator.path=plant.csv", "generator.edges=truth.csv", "generator.target=y"]
        lab.finish(
            lab.spawn("bench", "experiment=recorded", *files, "estimators=[arx]", "horizons=1", "output=out")
        )
        return lab.results().iloc[0]

    (lab.folder / "truth.csv").write_text("source,target\nu,y\n")
    driven = study(1.0)
    assert driven["cod_1"] > 0.98 and driven["last_value_cod_1"] < 0 and driven["false_negatives"] == 0
    assert abs(study(0.0)["cod_1"]) < 0.1


def test_a_plugin_identifies_a_file_and_a_study_leaves_the_result_alone(example):
    u, z, noise = np.random.default_rng(0).standard_normal((3, 400))
    signals = np.column_stack([u, z, np.roll(u, 2) + 0.1 * noise])
    np.savetxt(example.folder / "log.csv", signals, delimiter=",", header="u,z,y", comments="")
    own = ["--config-dir", "conf", "--estimator", "ridge", "--lags", "3", "--target", "y", "--output", "out"]
    example.finish(example.spawn("bench.identify", "log.csv", *own))
    printed = example.finish(example.spawn("bench", "runs=1", "estimators=[arx]", "output=out"), code=2)
    assert printed.count("\n") == 1 and "bench.identify" in printed
    model = load(example.folder / "out/model.npz")
    assert (model.method, model.lags, list(model.support)) == ("Ridge", 3, [True, False, False])


def test_faults_spoil_a_study_and_its_replay_and_a_refusal_is_drawn(lab):
    study = ["experiment=robustness", "faults=cycle,slow", "severity=0,1", "estimators=[spice]", "runs=1"]
    lab.finish(lab.spawn("bench", "--multirun", *study, "jobs=1", "output=out"), code=1)
    table = lab.results().set_index(["faults", "severity"])
    assert table.false_positives["cycle", 0] == 0 < table.false_positives["cycle", 1]
    assert "too few rows" in table.error["slow", 1]
    assert (lab.folder / "out/figures/robustness_wrong_links.pdf").exists()
    assert "refused the data" in (lab.folder / "out/report.html").read_text()
    replay = lab.finish(lab.spawn("bench.replay", "out", "--job", "1", "--run", "0"))
    assert f"false_positives = {table.false_positives['cycle', 1]}" in replay
