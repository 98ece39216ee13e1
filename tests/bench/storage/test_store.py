import numpy as np

from bench.storage.store import Store


def test_a_damaged_or_torn_entry_costs_that_task_alone(tmp_path):
    store = Store(tmp_path)
    for run in range(4):
        store.add("key", {"run": run, "scores": {"mse": run + 0.25}})
    (log,) = tmp_path.rglob("*.log")
    log.write_bytes(log.read_bytes().replace(b"1.25", b"7.25")[:-3])
    store.add("key", {"run": 4, "scores": {"mse": 1 / 3}})
    stored = Store(tmp_path).read("key", 5)
    assert list(stored.done) == [True, False, True, False, True]
    np.testing.assert_array_equal(stored.scores["mse"], [0.25, np.nan, 2.25, np.nan, 1 / 3])


def test_catching_up_finds_an_entry_that_was_half_written(tmp_path):
    store = Store(tmp_path)
    for run in range(3):
        store.add("key", {"run": run, "scores": {}})
    (log,) = tmp_path.rglob("*.log")
    whole = log.read_bytes()
    log.write_bytes(whole[:-5])
    assert list((stored := store.read("key", 3)).done) == [True, True, False]
    log.write_bytes(whole)
    assert store.catch_up("key", stored).done.all()


def test_a_failure_is_reported_but_not_done(tmp_path):
    store = Store(tmp_path)
    for entry in ({"run": 0, "error": "x"}, {"run": 1, "error": "y"}, {"run": 0, "scores": {}}):
        store.add("key", entry)
    stored = store.read("key", 2)
    assert list(stored.done) == [True, False] and stored.errors == {1: "y"}


def test_two_studies_share_a_store_and_then_compute_only_what_is_new(lab, unbroken):
    for study in [lab.start("runs=4", "estimators=[a]", f"output={name}") for name in ("one", "two")]:
        lab.finish(study)
    assert lab.scores("one").equals(lab.scores("two"))
    lab.calls()
    lab.study("estimators=[b,a]")
    assert lab.calls().keys() == {"a 4", "a 5", *(f"b {run}" for run in range(6))}
    assert lab.scores().equals(unbroken)
    assert unbroken.groupby("estimator")["mse"].nunique().eq(6).all()
