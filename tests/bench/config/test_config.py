import re
import sys

import pytest

from bench.config.compose import compose_jobs, config_loader
from bench.paths import CONF
from bench.run.plan import plan_job
from bench.storage.fingerprint import Fingerprints
from bench.storage.sources import Sources


def plans(*overrides, multirun=False, folder=None):
    with config_loader(folder) as loader:
        jobs = compose_jobs(loader, overrides, multirun)
    fingerprints = Fingerprints(Sources(), [str(CONF)], [])
    return [plan_job(job.config, job.swept, fingerprints, "our code", "a study") for job in jobs]


def keys(plan):
    return {series.estimator: series.key for series in plan.outline.series}


def names(group):
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


def test_every_config_builds(tmp_path):
    (tmp_path / "plant.csv").write_text("u,y\n" + "".join(f"{t * t % 7},{t**3 % 11}\n" for t in range(90)))
    synthetic = [name for name in names("experiment") if name not in ("recorded", "robustness", "suite")]
    built = plans(f"experiment={','.join(synthetic)}", multirun=True)
    built += plans("experiment=recorded", f"generator.path='{tmp_path / 'plant.csv'}'")
    built += plans("experiment=robustness", f"faults=[{','.join(names('faults'))}]", "severity=1")
    (tmp_path / "plant_edges.csv").write_text("u,y")
    built += plans("experiment=suite", f"generator.path='{tmp_path}'")
    configs = {plan.outline.config["name"]: plan.outline.config for plan in built}
    assert sorted(configs) == names("experiment")
    starts = [configs[name]["estimators"]["sseh"]["start"] for name in ("mc1", "mc2", "mc3")]
    assert starts == ["backward", "backward", "forward"]
    assert len(configs["mc3"]["estimators"]) == 9 and configs["mc3"]["runs"] == 300
    assert configs["spice2"]["generator"]["modules"] == "rational"
    assert configs["spice2"]["estimators"]["spice"]["threshold"] == 0.1


def test_every_estimator_builds():
    for library in ("lingam", "skglm", "statsmodels", "tigramite"):
        pytest.importorskip(library)
    (plan,) = plans(f"estimators=[{','.join(names('estimators'))}]")
    assert len(set(keys(plan).values())) == len(names("estimators"))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("experiment=mc9", "no 'mc9' in experiment; choose from .*mc1, mc2"),
        ("estimators=[sseh,seh]", "no 'seh' in estimators; choose from .*sseh"),
        ("rnus=3", "no setting 'rnus'; a study has .*runs"),
        ("+rnus=3", "no setting 'rnus'"),
        ("runs=abc", "runs: .*'abc'"),
        ("runs=0", "runs must be from 1"),
        ("seed=range(1000000000)", "over 10,000 jobs"),
        ("runs=1,2", "add --multirun"),
        ("backend=ray", "one of local, dask"),
        ("generator.n_input=3", "generator has .*n_inputs"),
        ("+generator.colour=3", "no setting 'colour'; .*n_inputs"),
        ("generator.n_inputs=abc", "n_inputs must be a whole number"),
        ("generator.n_inputs=0", "generator: .*n_inputs"),
        ("estimators.sseh.start=up", "one of forward, backward"),
        ("estimators.sseh._target_=nowhere.Fit", "estimators.sseh: cannot load nowhere.Fit"),
        ("faults=[cycel]", "no 'cycel' in faults; choose from cycle, "),
        ("+faults.cycle.period=7", "is cycle among the faults chosen"),
        ("experiment=recorded", "needs a value for generator.path"),
    ],
)
def test_a_mistake_gets_one_line(override, message):
    with pytest.raises(ValueError, match=message) as caught:
        plans("estimators=[sseh]", override) if "estimators=" not in override else plans(override)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("file", "text", "override", "message"),
    [
        ("estimators/sseh.yaml", "sseh: {_target_: a.B}", "runs=1", "name of a built-in"),
        ("estimators/mine.yaml", "_target_: a.B", "estimators=[mine]", "needs the line 'KEY:'"),
        ("experiment/mine.yaml", "runs: 3", "experiment=mine", "@package _global_"),
        ("experiment/mine.yaml", "# @package _global_\nrnus: 3", "experiment=mine", "no setting 'rnus'"),
        ("experiment/mine.yaml", "# @package _global_\nruns: [3", "experiment=mine", "mine.yaml"),
    ],
)
def test_a_mistake_in_a_users_file_gets_one_line(tmp_path, file, text, override, message):
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text(text)
    with pytest.raises(ValueError, match=re.escape(message)):
        plans(override, folder=tmp_path)


def test_a_missing_extra_is_named_before_any_work(monkeypatch):
    monkeypatch.setitem(sys.modules, "tigramite", None)
    with pytest.raises(ValueError, match=r"sparse-netid\[peers\]"):
        plans("estimators=[pcmci]")


def test_keys_follow_the_settings_that_matter_and_no_others():
    common = ["estimators=[arx,spice]"]
    base = keys(plans(*common)[0])
    assert keys(plans("estimators=[spice,arx]", "runs=7", "jobs=1", "time_limit=9")[0]) == base
    one_setting = keys(plans(*common, "estimators.spice.lags=2")[0])
    assert one_setting["arx"] == base["arx"] and one_setting["spice"] != base["spice"]
    for override in ("seed=1", "n_samples=400", "generator.noise_variance=2", "horizons=3"):
        assert not set(keys(plans(*common, override)[0]).values()) & set(base.values())


def test_an_experiments_own_sweep_gives_way_to_the_command_line():
    common = ["experiment=robustness", "estimators=[spice]"]
    swept = plans(*common, "faults=cycle,[cycle,missing]", multirun=True)
    assert [plan.outline.swept["severity"] for plan in swept] == [0, 0.5, 1, 2, 4] * 2
    assert list(swept[-1].outline.config["faults"]) == ["cycle", "missing"]
    found = [keys(plan)["spice"] for plan in swept]
    (clean,) = plans(*common, "faults=[]", "severity=1")
    assert len(set(found)) == 9 and found[0] == found[5] == keys(clean)["spice"]
    with pytest.raises(ValueError, match=r"faults\.cycle: severity must be a number from 0"):
        plans(*common, "faults=[cycle]", "severity=-1")


def test_the_robustness_study_covers_every_fault():
    with config_loader(None) as loader:
        (job,) = compose_jobs(loader, ["experiment=robustness", "faults=[]", "severity=1"], False)
    assert sorted(set(re.findall(r"\w+", job.with_hydra.hydra.sweeper.params.faults))) == names("faults")
