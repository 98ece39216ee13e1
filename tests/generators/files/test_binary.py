"""Excel, NumPy and MATLAB files."""

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io

from estimators.data import memory
from generators.files import read_signals

VALUES = np.random.default_rng(0).normal(size=(30, 2)).round(4)
FRAME = pd.DataFrame(VALUES, columns=["u", "y"])
TIME = 0.5 * np.arange(30)


def assert_signals(result, names=("u", "y")):
    (record,) = result.records
    assert tuple(record) == names
    np.testing.assert_array_equal(record, VALUES)


def test_a_workbook_with_a_cover_sheet_titles_and_totals(tmp_path):
    times = pd.date_range("2024-01-01 20:00", periods=30, freq="h")
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        pd.DataFrame({"setting": ["gain"], "value": [2]}).to_excel(book, sheet_name="About")
        frame = FRAME.assign(day=times.normalize(), clock=times.time, note="ok")
        frame.to_excel(book, sheet_name="Data", startrow=3, startcol=1, index=False)
        book.sheets["Data"]["B1"], book.sheets["Data"]["B36"], book.sheets["Data"]["C36"] = (
            "Log",
            "Total",
            3.5,
        )
    result = read_signals(tmp_path / "log.xlsx")
    assert_signals(result)
    assert list(result.records[0].index) == list(times)


def test_sheets_are_chosen_and_bad_cells_named(tmp_path):
    path = tmp_path / "log.xlsx"
    with pd.ExcelWriter(path) as book:
        FRAME.to_excel(book, sheet_name="Bad", index=False)
        FRAME.to_excel(book, sheet_name="Good", index=False)
        book.sheets["Bad"]["B7"] = "0.7S"
    with pytest.raises(ValueError, match=r"Bad, Good.*--sheet"):
        read_signals(path)
    with pytest.raises(ValueError, match=r"row 7, column 2 \('y'\): '0.7S'"):
        read_signals(path, sheet=1)
    assert_signals(read_signals(path, sheet="Good"))


def test_text_that_calls_itself_a_workbook(write):
    assert_signals(read_signals(write(FRAME, "log.xls")))


def test_numpy_files(tmp_path):
    np.save(tmp_path / "matrix.npy", np.c_[TIME, VALUES].T)
    assert_signals(read_signals(tmp_path / "matrix.npy", transpose=True), ("x2", "x3"))
    stamped = FRAME.assign(when=pd.date_range("2024-01-01", periods=30))
    np.save(tmp_path / "fields.npy", stamped.to_records(index=False))
    assert_signals(read_signals(tmp_path / "fields.npy"))
    np.savez(tmp_path / "named.npz", data=VALUES, names=["u", "y"], settings={"gain": 2})
    assert_signals(read_signals(tmp_path / "named.npz"))


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "objects.npy", VALUES.astype(object))
    with pytest.raises(ValueError, match="pickled"):
        read_signals(tmp_path / "objects.npy")


@pytest.mark.parametrize(
    "content",
    [
        {"t": TIME, "u": FRAME["u"].to_numpy(), "y": VALUES[:, 1:], "gains": [1, 2], "title": "rig"},
        {"rig": {"u": VALUES[:, 0], "y": VALUES[:, 1], "Ts": 0.5}},
        {"data": VALUES, "names": np.array(["u", "y"], dtype=object), "fs": 2},
    ],
)
def test_matlab_files(tmp_path, content):
    scipy.io.savemat(tmp_path / "rig.mat", content)
    result = read_signals(tmp_path / "rig.mat")
    assert_signals(result)
    assert result.sample_time == 0.5


def test_matlab_version_7_3(tmp_path):
    path = tmp_path / "rig.mat"
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("data", data=VALUES.T).attrs["MATLAB_class"] = np.bytes_("double")
        file.create_dataset("title", data=np.full((30, 1), 65, "uint16")).attrs["MATLAB_class"] = np.bytes_(
            "char"
        )
    with path.open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert_signals(read_signals(path), ("x1", "x2"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"train": VALUES, "test": VALUES}, r"train \(30 x 2\), test \(30 x 2\).*--variable"),
        ({"train": VALUES, "test": VALUES[:20]}, "differ in length.*--variable"),
        ({"train": VALUES, "test": 1j * TIME}, "real numbers"),
        ({"train": VALUES, "test": np.ones((30, 2, 2))}, r"shape \(30, 2, 2\)"),
    ],
)
def test_variables_that_do_not_go_together(tmp_path, content, message):
    np.savez(tmp_path / "rig.npz", **content)
    with pytest.raises(ValueError, match=message):
        read_signals(tmp_path / "rig.npz")
    assert_signals(read_signals(tmp_path / "rig.npz", variable="train"), ("x1", "x2"))


@pytest.fixture(params=["a.npy", "a.npz", "a.mat", "a.xlsx"])
def saved(request, tmp_path):
    np.save(tmp_path / "a.npy", VALUES)
    np.savez(tmp_path / "a.npz", VALUES)
    scipy.io.savemat(tmp_path / "a.mat", {"data": VALUES})
    FRAME.to_excel(tmp_path / "a.xlsx")
    return tmp_path / request.param


def test_files_cut_short(saved):
    content = saved.read_bytes()
    for length in (0, 10, 130, len(content) // 2):
        saved.write_bytes(content[:length])
        with pytest.raises(ValueError, match=saved.name):
            read_signals(saved)


def test_files_too_large(saved, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 1000)
    monkeypatch.setattr(memory, "SMALL", 0)
    with pytest.raises(ValueError, match="too large"):
        read_signals(saved)
