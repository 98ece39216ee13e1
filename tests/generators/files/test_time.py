"""Time columns: finding them, ordering by them, and their gaps and restarts."""

import numpy as np
import pandas as pd
import pytest

RNG = np.random.default_rng(0)
Y = RNG.normal(size=400).round(4)
SHUFFLE = RNG.permutation(60)


def log(time, name="time", /, **others):
    return pd.DataFrame({name: time, **others, "y": Y[: len(time)]})


def dates(start, step, spelling, count=60):
    return log(pd.date_range(start, periods=count, freq=step).strftime(spelling), "when")


def assert_whole(result, step, unit, count=60):
    (record,) = result.records
    assert record.to_dict("list") == {"y": Y[:count].tolist()}
    assert (result.sample_time, result.time_unit) == (pytest.approx(step, rel=2e-3), unit)


@pytest.mark.parametrize(
    ("step", "spelling", "sample_time", "unit"),
    [
        ("10s", "%Y-%m-%dT%H:%M:%SZ", 10, "s"),
        ("20ms", "%Y-%m-%d %H:%M:%S.%f", 0.02, "s"),
        ("20ms", "%d.%m.%Y %H:%M:%S,%f", 0.02, "s"),
        ("10s", "%Y%m%dT%H%M%S", 10, "s"),
        ("15min", "%d/%m/%Y %H:%M", 15, "min"),
        ("h", "%d/%m/%Y %H:%M", 1, "h"),
        ("h", "%m/%d/%y %I:%M %p", 1, "h"),
        ("h", "%a %b %d %H:%M:%S %Y", 1, "h"),
        ("D", "%d/%m/%Y", 1, "day"),
        ("D", "%m/%d/%Y", 1, "day"),
        ("D", "%d/%m/%y", 1, "day"),
        ("D", "%d-%b-%y", 1, "day"),
        ("D", "%B %d, %Y", 1, "day"),
        ("7D", "%Y/%m/%d", 7, "day"),
        ("B", "%Y-%m-%d", 1, "business day"),
        ("MS", "%d/%m/%Y", 1, "month"),
        ("MS", "%m/%d/%Y", 1, "month"),
        ("MS", "%Y-%m", 1, "month"),
        ("MS", "%b %Y", 1, "month"),
        ("QS-FEB", "%Y-%m-%d", 3, "month"),
        ("YS-FEB", "%Y-%m-%d", 1, "year"),
    ],
)
def test_spellings_of_dates(read, step, spelling, sample_time, unit):
    result = read(dates("2024-02-01", step, spelling))
    assert_whole(result, sample_time, unit)
    assert result.records[0].index[0].tz_localize(None) == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize(
    ("name", "time", "step", "unit"),
    [
        ("Time [ms]", 20 * np.arange(60), 20, "ms"),
        ("t", 0.1 * np.arange(60), 0.1, None),
        ("elapsed_s", 5 + 2 * np.arange(60), 2, "s"),
        ("timestamp", 1_700_000_000_000 + 100 * np.arange(60), 0.1, "s"),
        ("Date", 45000 + np.arange(60) / 24, 1, "h"),
        ("Date", pd.date_range("2024-01-01", periods=60).strftime("%Y%m%d"), 1, "day"),
        ("MESS_DATUM", pd.date_range("2024-01-01", periods=60, freq="h").strftime("%Y%m%d%H"), 1, "h"),
        ("X_Value", 0.1 * np.arange(60), 0.1, None),
        ("Czas", 0.1 * np.arange(60), 0.1, None),
        ("month", pd.date_range("2024-01-01", periods=60, freq="ME"), 1, "month"),
        ("clock", pd.date_range("2024-01-01 23:30", periods=60, freq="min").time, 60, "s"),
        ("since", pd.timedelta_range(0, periods=60, freq="h"), 3600, "s"),
        ("time", np.round(np.arange(60) / 3, 1), 1 / 3, None),
    ],
)
def test_other_kinds_of_time(read, name, time, step, unit):
    result = read(log(time, name))
    assert result.records[0].to_dict("list") == {"y": Y[:60].tolist()}
    assert (result.sample_time, result.time_unit) == (pytest.approx(step, rel=5e-3), unit)


def test_time_over_several_columns(read):
    times = pd.date_range("2024-02-28", periods=60, freq="h")
    assert_whole(read(log(times.strftime("%d/%m/%Y"), "Date", Time=times.strftime("%H:%M"))), 1, "h")
    assert_whole(read(log(times.date, "day", hour=times.hour + 1)), 1, "h")
    assert_whole(read(log(times.year, "year", month=times.month, day=times.day, hour=times.hour)), 1, "h")


def test_dates_that_the_file_does_not_settle(read):
    frame = dates("2024-01-01", "MS", "%d/%m/%Y", count=12)
    with pytest.raises(ValueError, match=r"row 3, column 1.*'01/02/2024' may be .*--date-order"):
        read(frame)
    assert_whole(read(frame, date_order="dmy"), 1, "month", 12)
    assert_whole(read(frame, date_order="mdy"), 1, "day", 12)


@pytest.mark.parametrize("cell", ["2024-02-31 00:00", "yesterday", "17", "2024-02-01 07:75"])
def test_a_bad_stamp_is_named(read, cell):
    frame = dates("2024-02-01", "h", "%Y-%m-%d %H:%M")
    frame.loc[7, "when"] = cell
    with pytest.raises(ValueError, match=r"row 9, column 1 \('when'\)"):
        read(frame)


@pytest.mark.parametrize("order", [slice(None, None, -1), SHUFFLE, [*range(20), 21, 20, *range(22, 60)]])
@pytest.mark.parametrize("name", ["time", "t"])
def test_rows_are_put_in_order(read, order, name):
    assert_whole(read(log(0.5 * np.arange(60), name).iloc[order]), 0.5, None)


def test_jitter_is_not_irregular(read):
    jitter = np.random.default_rng(1).uniform(-0.2, 0.2, 400)
    assert_whole(read(log(np.arange(400) + jitter)), 1, None, 400)
    assert_whole(read(log(np.cumsum(1.02 + jitter / 5))), 1.02, None, 400)


@pytest.mark.parametrize(
    "steps",
    [
        np.random.default_rng(2).exponential(size=200),
        np.random.default_rng(2).uniform(0.6, 1.4, 200),
        np.r_[np.ones(150), np.full(50, 2)],
        np.r_[np.ones(50), np.full(150, 2)],
        np.tile([1, 2], 100),
    ],
)
def test_irregular_sampling_is_refused_with_a_remedy(read, steps):
    frame = log(np.cumsum(steps))
    with pytest.raises(ValueError, match=r"irregular.*row \d+.*--resample.*--time none"):
        read(frame)
    assert read(frame, time="none").records[0].to_dict("list") == {"y": Y[:200].tolist()}
    means = frame["y"].groupby(frame["time"] // 8).mean()
    np.testing.assert_allclose(read(frame, resample=8).records[0]["y"], means)


def test_resampling_dates(read):
    result = read(dates("2024-02-01", "min", "%Y-%m-%d %H:%M"), resample="10min")
    np.testing.assert_allclose(result.records[0]["y"], Y[:60].reshape(6, 10).mean(axis=1))
    assert (result.sample_time, result.time_unit) == (10, "min")


@pytest.mark.parametrize("name", ["time", "index", ""])
def test_gaps_become_missing_rows(read, name):
    result = read(log(np.arange(60), name).drop([10, 30, 31, 32]))
    expected = Y[:60].copy()
    expected[[10, 30, 31, 32]] = np.nan
    np.testing.assert_array_equal(result.records[0]["y"], expected)
    assert "2 gaps (4 samples)" in " ".join(result.notes)


def test_a_third_of_the_rows_lost(read):
    kept = np.r_[True, np.random.default_rng(3).random(398) > 0.33, True]
    result = read(log(np.arange(400))[kept])
    np.testing.assert_array_equal(result.records[0]["y"], np.where(kept, Y, np.nan))


def test_a_huge_gap_takes_one_row(read):
    (record,) = read(log(np.r_[0:30, 10**13 : 10**13 + 30])).records
    np.testing.assert_array_equal(record["y"], np.r_[Y[:30], np.nan, Y[30:60]])


def test_restarts_begin_records(read):
    result = read(log(np.tile(50 * np.arange(21), 10)))
    np.testing.assert_array_equal([record["y"] for record in result.records], Y[:210].reshape(10, 21))
    assert all(record.attrs["sample_time"] == 50 for record in result.records)


def test_repeated_stamps(read):
    frame = log(np.arange(60))
    assert_whole(read(frame.iloc[[*range(40), *range(30, 60), 59]]), 1, None)
    frame.loc[8, "time"] = 7
    with pytest.raises(ValueError, match="rows 9 and 10 have the same time"):
        read(frame)


@pytest.mark.parametrize("step", ["h", "15min"])
@pytest.mark.parametrize("day", ["2024-03-30 22:00", "2024-10-26 22:00"])
def test_daylight_saving(read, step, day):
    times = pd.date_range(day, periods=60, freq=step, tz="Europe/Berlin")
    expected = (1, "h") if step == "h" else (15, "min")
    assert_whole(read(log(times)), *expected)
    local = log(times.tz_localize(None))
    assert_whole(read(local, time_zone="Europe/Berlin"), *expected)
    assert_whole(read(local[::-1], time_zone="Europe/Berlin"), *expected)
    # Without the zone, the change breaks the record, and every row keeps its place.
    assert pd.concat(read(local).records)["y"].dropna().tolist() == Y[:60].tolist()


def test_local_midnights_are_whole_days(read):
    assert_whole(
        read(log(pd.date_range("2024-01-01", periods=60, freq="MS", tz="Europe/London"))), 1, "month"
    )


def test_labels_of_records(read):
    blocks = log(np.repeat([1, 2, 3], 20), "run")
    interleaved = log(np.repeat(np.arange(20), 3), subject=np.tile(["a", "b", "c"], 20))
    for frame, expected in ((blocks, Y[:60].reshape(3, 20)), (interleaved, Y[:60].reshape(20, 3).T)):
        np.testing.assert_array_equal([record.to_numpy()[:, 0] for record in read(frame).records], expected)
    assert len(read(blocks.rename(columns={"run": "rig"}), record_column="rig").records) == 3


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("setpoint", 20 + 0.1 * np.arange(60)),
        ("T", 90 - 70 * np.exp(-np.arange(60) / 20)),
        ("ramp", np.arange(60)),
        ("Tout", 90 - 70 * np.exp(-np.arange(60) / 20)),
        ("n", 1500 + np.cumsum(np.abs(Y[:60]))),
        ("residence time", 5 + Y[100:160]),
        ("run", np.arange(60) // 10 % 2),
        ("energy", np.cumsum(np.abs(Y[:60]))),
    ],
)
def test_signals_that_resemble_counters_stay(read, name, values):
    assert list(read(log(values, name)).records[0]) == [name, "y"]


def test_counters_are_left_out_unless_chosen(read):
    frame = log(np.arange(60), "row", time=0.5 * np.arange(60), packet=np.arange(1, 61))
    assert_whole(read(frame), 0.5, None)
    assert list(read(frame, columns=["time", "packet", "y"]).records[0]) == ["packet", "y"]
    assert read(frame.drop(columns="time")).sample_time is None
    assert read(frame.drop(columns="time"), sample_time=0.2).sample_time == 0.2


def test_a_time_column_can_be_named(read):
    assert_whole(read(log(7 + 0.5 * np.arange(60), "depth"), time="depth"), 0.5, None)
    counted = log(np.arange(60), depth=0.5 * np.arange(60)).to_csv(header=False, index=False)
    assert list(read(counted, time=2).records[0]) == ["x3"]


def test_one_date_in_every_row_is_not_the_time(read):
    assert_whole(read(log(0.5 * np.arange(60), "t", date="2024-02-01")), 0.5, None)
    assert read(log(["2024-02-01"] * 60, "date")).records[0].to_dict("list") == {"y": Y[:60].tolist()}
