"""Excel, NumPy and MATLAB files."""

import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
from openpyxl.chart import LineChart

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


@pytest.mark.parametrize("spelling", ["h:mm:ss", "[h]:mm:ss"])
def test_charts_hidden_sheets_and_times_past_a_day(tmp_path, spelling):
    with pd.ExcelWriter(tmp_path / "log.xlsx", engine="openpyxl") as book:
        book.book.create_chartsheet("Chart").add_chart(LineChart())
        FRAME.assign(time=np.arange(30) / 8).to_excel(book, sheet_name="Data", index=False)
        for cell in book.sheets["Data"]["C"][1:]:
            cell.number_format = spelling
        (2 * FRAME).to_excel(book, sheet_name="Lookup")
        book.sheets["Lookup"].sheet_state = "hidden"
    result = read_signals(tmp_path / "log.xlsx")
    assert_signals(result)
    assert (result.sample_time, result.time_unit) == (3 * 3600, "s")
    np.testing.assert_array_equal(read_signals(tmp_path / "log.xlsx", sheet="Lookup").records[0], 2 * VALUES)


def test_a_password_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "log.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        entry = "<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>"
        book.writestr("META-INF/manifest.xml", f"<manifest:manifest>{entry}</manifest:manifest>")
    with pytest.raises(ValueError, match="protected by a password"):
        read_signals(tmp_path / "log.ods")


@pytest.mark.parametrize("cell", ["A1048576", "XFD1048576", "XFD2"])
def test_a_stray_cell_far_from_the_data(tmp_path, cell):
    with pd.ExcelWriter(tmp_path / "log.xlsx", engine="openpyxl") as book:
        FRAME.to_excel(book, sheet_name="Data", index=False)
        book.sheets["Data"][cell] = 1
    with pytest.raises(ValueError, match="stray cell"):
        read_signals(tmp_path / "log.xlsx")


def test_simulink_and_ascii_files(tmp_path):
    signals = np.array(
        [(VALUES[:, :1], 1, "u"), (VALUES[:, 1:], 1, "y")],
        [(n, object) for n in ("values", "dimensions", "label")],
    )
    scipy.io.savemat(
        tmp_path / "scope.mat", {"scope": {"time": TIME, "signals": signals, "blockName": "rig/Scope"}}
    )
    result = read_signals(tmp_path / "scope.mat")
    assert_signals(result)
    assert result.sample_time == 0.5
    scipy.io.savemat(tmp_path / "one.mat", {"time": TIME, "signals": {"values": VALUES, "label": ""}})
    assert_signals(read_signals(tmp_path / "one.mat"), ("signal1", "signal2"))
    np.savetxt(tmp_path / "ascii.mat", VALUES, "%16.7e")
    assert_signals(read_signals(tmp_path / "ascii.mat"), ("x1", "x2"))


def test_structs_of_version_7_3(tmp_path):
    with h5py.File(path := tmp_path / "rig.mat", "w", userblock_size=512) as file:

        def save(name, values, kind="double", **attributes):
            file.create_dataset(name, data=values).attrs.update(MATLAB_class=np.bytes_(kind), **attributes)
            return [file[name].ref]

        save("scope/time", TIME[None])
        save("scope/unused", np.zeros(2, "uint64"), MATLAB_empty=1)
        values = [save(f"#refs#/v{place}", VALUES[None, :, place]) for place in range(2)]
        labels = [save(f"#refs#/{name}", np.array([[ord(name)]], "uint16"), "char") for name in "uy"]
        for name, references in (("values", values), ("label", labels)):
            file.create_dataset(f"scope/signals/{name}", data=references, dtype=h5py.ref_dtype)
    with path.open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert_signals(read_signals(path))


def test_arrays_of_trials(tmp_path):
    trials = VALUES.reshape(3, 10, 2)
    np.save(tmp_path / "usual.npy", trials)
    np.testing.assert_array_equal(read_signals(tmp_path / "usual.npy").records, trials)
    np.savez(tmp_path / "named.npz", data=trials.transpose(0, 2, 1), names=["u", "y"])
    np.testing.assert_array_equal(
        [r[["u", "y"]] for r in read_signals(tmp_path / "named.npz").records], trials
    )
    scipy.io.savemat(tmp_path / "rig.mat", {"data": trials.transpose(2, 1, 0)})
    with pytest.raises(ValueError, match=r"\(2, 10, 3\).*--axes"):
        read_signals(tmp_path / "rig.mat")
    np.testing.assert_array_equal(
        read_signals(tmp_path / "rig.mat", axes="signals,time,records").records, trials
    )
