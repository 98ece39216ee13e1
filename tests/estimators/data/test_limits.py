"""Past a limit comes a quick refusal."""

import io
import resource
import warnings
import zipfile

import numpy as np
import psutil
import pytest

from estimators import ARX, SPICE, SSBMA, Model, assess, load
from estimators.data import memory

DATA = np.random.default_rng(0).standard_normal((1200, 2))
GIB = 2**30


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Control groups in a folder. Gives what the limits leave, with this process's own use added back."""
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_allowances", memory._allowances.__wrapped__)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: type("Memory", (), {"available": 500 * GIB}))
    for name in ("SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU"):
        monkeypatch.delenv(name, raising=False)
    return lambda: round((memory.free_memory() + psutil.Process().memory_info().rss) / GIB)


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/", {"memory.max": 3 * GIB}),
        ("0::/job/step", {"job/memory.max": 3 * GIB, "job/step/memory.max": "max"}),
        ("5:cpu:/\n4:memory:/job", {"memory/job/memory.limit_in_bytes": 3 * GIB}),
        ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": 3 * GIB}),
    ],
)
def test_the_limits_of_containers(machine, tmp_path, own, files):
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert machine() == 3


def test_the_limits_of_slurm(machine, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "2048")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    assert machine() == 4
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "3072")
    assert machine() == 3


@pytest.mark.skipif(not psutil.LINUX, reason="other systems do not enforce it")
def test_a_fit_honours_ulimit():
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + GIB, before[1]))
    try:
        with pytest.raises(ValueError, match=r"20 signals with 399 lags need about 3.07 GB.*would fit"):
            SPICE(lags=399).fit(np.random.default_rng(0).standard_normal((1200, 20)))
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def test_lags_and_horizons_beyond_the_data():
    with pytest.raises(ValueError, match="lags=1000 leaves 200 rows"):
        ARX(lags=1000).fit(DATA)
    with pytest.raises(ValueError, match="from 1 to 1,000,000"):
        assess(DATA, ARX(), horizons=[10**20])


def test_a_flipped_bit_never_gives_another_model(tmp_path):
    model, path, refused = Model(DATA[:2], means=[1, 2]), tmp_path / "m.npz", 0
    model.save(path)
    saved = path.read_bytes()
    for place in range(0, len(saved), 3):
        path.write_bytes(saved[:place] + bytes([saved[place] ^ 1 << place % 8]) + saved[place + 1 :])
        try:
            loaded = load(path)
        except ValueError as error:
            refused += "m.npz" in str(error)
        else:
            np.testing.assert_equal(vars(loaded), vars(model))
    assert refused > len(saved) / 6


def test_a_saved_model_that_claims_terabytes(tmp_path, monkeypatch):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with zipfile.ZipFile(tmp_path / "m.npz", "w") as archive:
        archive.writestr("header.npy", header.getvalue())
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "m.npz")
    np.savez_compressed(tmp_path / "m.npz", header=np.zeros(10**6))
    monkeypatch.setattr(memory, "free_memory", lambda: 10**6)
    with pytest.raises(ValueError, match="too large"):
        load(tmp_path / "m.npz")


@pytest.mark.parametrize(
    ("units", "words"),
    [
        ([1, 1e300], "x2 has a value of size 3.*e\\+300, and the most is 1e\\+150"),
        ([-4e307, 1], "x1 has a value of size"),
        ([1e-200, 1e120], "x2 varies by .* and x1 by .* at most"),
    ],
)
def test_numbers_too_large_to_square_are_refused(units, words):
    with warnings.catch_warnings(action="error"), pytest.raises(ValueError, match=words):
        ARX().fit(DATA * units)


@pytest.mark.parametrize("units", [[1e149, 1e149], [1e-149, 1e149], [1e149, 1e-149]])
def test_numbers_just_within_the_limit_give_the_same_fit(units):
    data = DATA[:300] + np.roll(DATA[:300, :1], 1) * [0, 1]
    with warnings.catch_warnings(action="error"):
        model = SSBMA().fit(data * units)
    assert model.impulse_responses[0, 1] * units[0] / units[1] == pytest.approx(1, abs=0.15)
    assert model.noise_variance / units[1] ** 2 == pytest.approx(1, abs=0.2)
