import dataclasses
import json
import pickle

import numpy as np
import pytest

from estimators import ARX, Model, Network, identify_network, load
from estimators.models import storage
from estimators.models.unmeasured import Finding, Surroundings
from generators.example_plant import plant_log


def full_model():
    rng = np.random.default_rng(0)
    taps = rng.standard_normal((3, 5))
    taps[:, 0] = taps[1] = 0
    return Model(
        taps,
        "温度",
        rng.standard_normal(3),
        ["a/b", '"\n', "温度"],
        scores=[0.9, 0.1, 1.0],
        probabilistic=True,
        strengths=[2.0, 0.0, 0.5],
        dead_times=[3, 0, 0],
        bands=np.stack([taps - 1, taps + 1]),
        draws=rng.standard_normal((7, 2, 5)).astype(np.float32),
        noise_variance=0.1,
        sample_time=0.25,
        method="Mine",
        details={"order": np.int64(3), "poles": [0.1, 0.2]},
        findings=[
            Finding("cycle", "a 24 h cycle in 温度", ("温度",)),
            Finding("wild", "3 readings were set aside", ("a/b", "温度"), ((3, 5), (9, 10))),
        ],
        surroundings=Surroundings(
            np.array([0, 0, 2.0]), True, np.array([24.0]), np.ones((1, 2)), np.eye(2), 0.1, 0.2, taps / 3
        ),
    )


def assert_same(loaded, model):
    np.testing.assert_equal(dataclasses.asdict(loaded), dataclasses.asdict(model))


@pytest.mark.parametrize("model", [full_model(), Model([[0.0, 0.5]])], ids=["full", "bare"])
def test_every_field_comes_back_from_exactly_the_path_given(tmp_path, model):
    model.save(tmp_path / "my.model")
    assert [path.name for path in tmp_path.iterdir()] == ["my.model"]
    assert_same(load(str(tmp_path / "my.model")), model)


def test_a_loaded_network_predicts_the_same(tmp_path):
    log = plant_log(300)
    network = identify_network(log, ARX(), jobs=1, inputs=["pump", "heater"])
    network.save(tmp_path / "n.npz")
    loaded = load(tmp_path / "n.npz")
    assert isinstance(loaded, Network)
    assert (loaded.inputs, loaded.sample_time) == ((0, 1), 10)
    np.testing.assert_array_equal(loaded.predict(log.iloc[:, ::-1], 3), network.predict(log, 3))
    np.testing.assert_equal(dataclasses.asdict(loaded.noise), dataclasses.asdict(network.noise))


def test_findings_that_all_models_share_are_listed_and_stored_once(tmp_path):
    models = [dataclasses.replace(full_model(), target=target) for target in range(3)]
    Network(models).save(tmp_path / "n.npz")
    assert np.load(tmp_path / "n.npz")["header"].tobytes().count(b"24 h cycle") == 1
    loaded = load(tmp_path / "n.npz")
    assert loaded.unmeasured().equals(loaded[1].unmeasured())
    assert loaded.unmeasured().kind.tolist() == ["cycle", "wild"]


def test_a_failed_save_keeps_the_earlier_file(tmp_path, monkeypatch):
    full_model().save(path := tmp_path / "m.npz")

    def full_disk(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(storage.os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        Model([[0.0, 0.5]]).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert_same(load(path), full_model())


def test_saving_again_keeps_a_private_file_private(tmp_path):
    (path := tmp_path / "m.npz").touch(0o600)
    full_model().save(path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_other_and_damaged_files_are_refused(tmp_path):
    full_model().save(path := tmp_path / "m.npz")
    good = path.read_bytes()
    np.savez(tmp_path / "objects.npz", header=np.array([{}], object))
    others = [b"", b"a,b\n1,2\n", pickle.dumps({}), (tmp_path / "objects.npz").read_bytes()]
    for content in [*others, good[: len(good) // 2], good[:100] + bytes(40) + good[140:]]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a saved model"):
            load(path)


def test_a_later_format_is_named(tmp_path):
    header = json.dumps({"format": storage.FORMAT, "version": 3}).encode()
    np.savez(tmp_path / "m.npz", header=np.frombuffer(header, np.uint8))
    with pytest.raises(ValueError, match="format version 3"):
        load(tmp_path / "m.npz")
