"""A frame is read as the same table in a file is."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

from estimators import ARX, SPICE, DataWarning, Model, OnlineSPICE, assess, identify_network, load
from estimators.data.records import read_records
from generators.files import read_signals

U, E = np.random.default_rng(0).standard_normal((2, 300))
PLANT = pd.DataFrame({"u": U, "y": lfilter([0, 0.8], [1, -0.5], U) + 0.2 * E}).round(4)
MINUTES = pd.date_range("2024-01-01", periods=300, freq="5min", name="time")
LOG = PLANT.set_axis(MINUTES)
PANEL = PLANT.assign(time=np.tile(MINUTES[:100], 3), id=np.repeat([1, 2, 3], 100)).sort_values(["time", "id"])
TRADING = pd.bdate_range("2024-01-01", periods=303, name="date").delete([50, 150, 250])
MONTH = 365.2425 * 86400 / 12
TABLES = {
    "newest first": LOG[::-1].reset_index(),
    "absent rows": LOG.drop(MINUTES[[10, 40, 41]]).reset_index(),
    "trading days": PLANT.set_axis(TRADING).reset_index(),
    "panel by date": PANEL[["time", "id", "u", "y"]],
    "long": LOG.reset_index().melt("time", var_name="entity_id", value_name="state"),
    "milliseconds": PLANT.set_axis(pd.Index(20 * np.arange(300), name="Time [ms]")).reset_index(),
    "restarts": PLANT.set_axis(pd.Index(np.tile(0.5 * np.arange(100), 3), name="t")).reset_index(),
    "zoned": LOG.tz_localize("Asia/Tokyo").reset_index(),
}


def assert_same(records, expected):
    assert len(records) == len(expected)
    for record, other in zip(records, expected, strict=True):
        assert_array_equal(record.values, other.values)
        assert_array_equal(record.ticks, other.ticks)
        assert_array_equal(record.jumps, other.jumps)
        assert (record.names, record.time_unit) == (other.names, other.time_unit)
        assert record.sample_time == pytest.approx(other.sample_time)


@pytest.fixture
def from_file(tmp_path):
    def from_file(frame, **options):
        frame.to_csv(tmp_path / "log.csv", index=False)
        return read_signals(tmp_path / "log.csv", **options).records

    return from_file


@pytest.mark.parametrize("name", TABLES)
def test_pandas_gives_the_records_of_the_file(from_file, name):
    table = TABLES[name]
    expected, text = read_records(from_file(table)), table.to_csv(index=False)
    assert expected[0].names == ("u", "y")
    keys = list(table.columns[: table.shape[1] - 2 + (name == "long")])
    for frame in (table, table.set_index(keys), table.set_index(keys[::-1]), table.convert_dtypes()):
        assert_same(read_records(frame), expected)
    for index in (None, 0):
        assert_same(read_records(pd.read_csv(io.StringIO(text), index_col=index)), expected)


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
@pytest.mark.parametrize("name", TABLES)
def test_polars_and_pyarrow_give_the_same_records(library, name):
    module, table = pytest.importorskip(library), TABLES[name]
    frame = getattr(module, "table", None) or module.DataFrame
    cells = {
        column: [getattr(v, "to_pydatetime", lambda v=v: v)() for v in table[column]] for column in table
    }
    assert_same(read_records(frame(cells)), read_records(table))


@pytest.mark.parametrize(
    ("index", "sample_time", "unit"),
    [
        (MINUTES, 300, "s"),
        (MINUTES.rename(None).tz_localize("Europe/Berlin"), 300, "s"),
        (pd.date_range("2024-01-01", periods=300, tz="Europe/Berlin"), 86400, "s"),
        (pd.timedelta_range(0, periods=300, freq="20ms"), 0.02, "s"),
        (pd.period_range("2000-01", periods=300, freq="M"), MONTH, "s"),
        (pd.period_range("1950Q1", periods=300, freq="Q"), 3 * MONTH, "s"),
        (pd.date_range("2000-01-31", periods=300, freq="ME"), MONTH, "s"),
        (pd.date_range("1701-01-01", periods=300, freq="YS"), 12 * MONTH, "s"),
        (pd.bdate_range("2024-01-01", periods=300), 86400, "s"),
        (pd.Index(7 + 0.5 * np.arange(300)), 0.5, None),
        (pd.Index(7 + 0.5 * np.arange(300), name="depth"), 0.5, None),
        (pd.Index(np.arange(1700, 2000), name="year"), 12 * MONTH, "s"),
    ],
)
def test_any_index_orders_the_rows_and_goes_on(index, sample_time, unit):
    frame = PLANT.set_axis(index)
    (whole,), (early,), (late,) = (
        read_records(p.iloc[::-1]) for p in (frame, frame.head(200), frame.tail(93))
    )
    assert_array_equal(whole.values, PLANT)
    assert (whole.sample_time, whole.time_unit) == (pytest.approx(sample_time), unit)
    assert_array_equal(np.diff(whole.ticks), 1)
    assert_array_equal(np.r_[early.ticks, late.ticks], np.delete(whole.ticks, range(200, 207)))
    assert list(early.next_times(100)) == list(index[200:])


def test_dates_as_objects():
    frame = PLANT.set_axis(pd.date_range("2024-01-01", periods=300).date)
    (record,) = read_records(frame[::-1])
    assert_array_equal(record.values, PLANT)
    assert record.sample_time == 86400


def test_without_a_time_the_rows_stand_as_they_are():
    for frame in (PLANT, PLANT[::-1], PLANT.sample(frac=1, random_state=0), PLANT.to_numpy()):
        (record,) = read_records(frame)
        assert_array_equal(record.values, frame)
        assert (record.ticks, record.jumps, record.sample_time, record.next_times(3)) == (None,) * 4
    assert read_records(PLANT.drop([10, 20, 21]))[0].jumps.tolist() == [10, 19]


def test_a_long_gap_is_a_jump_that_keeps_the_phase(from_file):
    frame = PLANT.set_axis(MINUTES.where(np.arange(300) < 100, MINUTES + pd.Timedelta("400D")))
    (record,) = read_records(frame)
    assert record.jumps.tolist() == [101]
    assert record.ticks[-1] - record.ticks[0] == 299 + 400 * 288
    assert_same(read_records(from_file(frame.reset_index())), [record])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 999), st.sampled_from([0, 0.05, 0.2]), st.sampled_from([0, 0.1]), st.booleans())
def test_what_the_reader_returns_is_read_again_unchanged(seed, jitter, lost, far):
    rng = np.random.default_rng(seed)
    time = np.arange(300) + rng.uniform(-jitter, jitter, 300) + 1e4 * far * (np.arange(300) > 150)
    time[200:] += rng.uniform(-0.6, 1) * (jitter < 0.1)  # one odd step
    frame = PLANT.assign(time=time)[rng.random(300) >= lost]
    (direct,), (again,) = read_records(frame), read_records(read_signals(frame).records)
    assert_array_equal(again.values, direct.values)
    assert_array_equal(direct.values[~np.isnan(direct.values[:, 0])], frame[["u", "y"]])


def test_the_index_wins_over_what_the_reader_left_in_attrs(from_file):
    (frame,) = from_file(LOG.reset_index())
    assert read_records(frame.resample("15min").mean())[0].sample_time == 900
    assert_array_equal(read_records(frame[::-1])[0].values, PLANT)
    assert np.isnan(read_records(frame[frame.u < 1.5])[0].values[:, 0]).sum() == (U >= 1.5).sum()
    for table in (LOG.reset_index(), PLANT):
        (stated,) = from_file(table, sample_time=0.2)
        assert read_records(stated)[0].sample_time == 0.2
        assert read_records(stated.iloc[::2])[0].sample_time == 0.4


def test_a_sample_time_in_attrs_serves_where_nothing_else_tells_it():
    plain, timed = PLANT.copy(), LOG.copy()
    plain.attrs["sample_time"] = timed.attrs["sample_time"] = 5
    assert ARX().fit(plain).sample_time == 5
    with pytest.warns(DataWarning, match="steps by 300"):
        assert ARX().fit(timed).sample_time == 300


@pytest.mark.parametrize("estimator", [ARX(), SPICE(), None])
def test_a_model_keeps_its_sample_time_in_seconds(from_file, tmp_path, estimator):
    network = identify_network(from_file(TABLES["newest first"]), estimator, jobs=1)
    assert network.edges().iloc[0, :2].tolist() == ["u", "y"]
    network.save(tmp_path / "n.npz")
    loaded = load(tmp_path / "n.npz")
    assert (loaded.to_control().dt, loaded.time_unit) == (300, "s")


def test_a_stream_keeps_its_sample_time_in_seconds():
    stream = OnlineSPICE()
    network = [stream.update(LOG[start : start + 100]) for start in (0, 100, 200)][-1]
    assert (network.sample_time, network.time_unit) == (300, "s")


def test_predictions_follow_the_rows_as_given():
    model = Model([[0, 0.8], [0, 0.5]], names=["u", "y"])
    in_order = model.predict(PLANT)
    assert_allclose(model.predict(LOG[::-1]), in_order[::-1])
    assert_allclose(model.predict(TABLES["long"]), in_order)
    assert_allclose(model.predict(LOG.drop(MINUTES[10])), np.r_[in_order[:10], model.predict(PLANT[11:])])
    trials = PLANT.to_numpy().reshape(3, 100, 2)
    by_trial = np.concatenate(model.predict(trials))
    both = model.predict([PANEL, LOG])
    assert_allclose(both[0], by_trial[PANEL.index])
    assert_allclose(both[1], in_order)


def test_what_is_left_out_is_named_and_what_was_chosen_stays(from_file):
    table = PLANT.assign(step=np.arange(300), note="ok").astype({"u": object})
    table.loc[40, "u"] = "Comm Fail"
    with pytest.warns(DataWarning) as caught:
        assert ARX().fit(table).names == ("u", "y")
    text = " ".join(str(each.message) for each in caught)
    assert "note (text)" in text and "step (time or a row counter)" in text
    assert "'Comm Fail'" in text and "row 40, column 'u'" in text
    records = from_file(PLANT.assign(step=np.arange(300)), columns=["u", "step", "y"])
    checked = assess(records, ARX(), jobs=1)
    assert checked.network.names == ("u", "step", "y")
    assert checked.held_out is not None


def test_an_irregular_frame_is_refused_with_a_remedy_that_works():
    frame = PLANT.set_axis(pd.to_timedelta(np.cumsum(np.abs(E)), unit="s"))
    with pytest.raises(ValueError, match=r"irregular.*--hold .*read_signals\(frame\)"):
        read_records(frame)
    assert read_records(read_signals(frame, hold="2s").records)[0].sample_time == 2


def test_a_label_wins_over_a_place():
    frame = pd.DataFrame({1: PLANT.y, 2: PLANT.u, 3: E[::-1]})
    assert ARX().fit(frame, target=1).target == 0
    assert ARX().fit(frame, target=-1).target == 2
    network = identify_network(frame, ARX(), jobs=1, inputs=[2], forbidden=[(3, 1)])
    assert [model.target for model in network.models] == [0, 1, 2]
    assert (network.inputs, network[1].support.tolist()) == ((1,), [True, True, False])


def test_arrays_of_trials():
    trials = PLANT.to_numpy().reshape(3, 100, 2)
    assert_array_equal([record.values for record in read_records(trials)], trials)
    with pytest.raises(ValueError, match="which axis is time"):
        read_records(trials.transpose(1, 2, 0))
    with pytest.raises(ValueError, match=r"3 1-D arrays.*column_stack"):
        identify_network([U, E, PLANT.y])


def test_the_index_is_the_time_beside_other_dates_and_ramps():
    frame = LOG.assign(dose=0.5 * np.arange(300), sent=MINUTES[::-1])
    (record,) = read_records(frame[["dose", "sent", "u"]])
    assert record.names == ("dose", "u")
    assert_array_equal(record.values[:, 1], PLANT.u)
    assert list(record.times(np.array([0, 299]))) == [MINUTES[0], MINUTES[-1]]
    with pytest.raises(ValueError, match="real numbers"):
        read_records(LOG * 1j)


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("rows", [2, 5])
def test_the_longest_table_decides_which_columns_are_counters(rows, place):
    long = pd.DataFrame({"gear": np.round(2 * U), "y": E, "sample": np.arange(300.0)})
    tables = [long]
    tables.insert(place, long[:rows].assign(gear=np.arange(rows, dtype=float)))
    expected = [table[["gear", "y"]].to_numpy() for table in tables]
    for records in (read_records(tables), read_records(read_signals(tables).records)):
        assert [record.names for record in records] == [("gear", "y")] * 2
        np.testing.assert_equal([record.values for record in records], expected)
    with pytest.raises(ValueError, match="do not match by name: extra"):
        read_records([long, long[:rows].assign(extra=E[:rows])])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("freq", ["MS", "ME", "QE", "YS", "YE", "B"])
def test_later_times_follow_the_calendar(freq):
    times = pd.date_range("2001-01-01", periods=60, freq=freq)
    (record,) = read_records(PLANT[:30].set_axis(times[:30]))
    assert list(record.next_times(30)) == list(times[30:])
