"""Several files: records one after another, or signals side by side."""

import numpy as np
import pandas as pd
import pytest

from generators.files import read_signals

A, B = np.random.default_rng(0).normal(size=(2, 40)).round(3)


def gauge(values, start="2024-01-01", step="D", name="flow"):
    return pd.DataFrame({"date": pd.date_range(start, periods=len(values), freq=step), name: values})


def test_files_are_records_with_columns_matched_by_name(write):
    frame = pd.DataFrame({"u": A, "y": B})
    first, second = read_signals([write(frame), write(frame[["y", "u"]][:20])]).records
    np.testing.assert_array_equal(second, first[:20])


def test_overlapping_dates_are_refused(write):
    paths = [write(gauge(A)), write(gauge(B, "2024-01-31"))]
    with pytest.raises(ValueError, match=r"log1.csv and log2.csv overlap, from 2024-01-31.*--join"):
        read_signals(paths)
    assert len(read_signals(paths, allow_overlap=True).records) == 2
    assert len(read_signals([paths[0], write(gauge(B, "2024-03-01"))]).records) == 2


def test_gauges_are_joined_by_date_and_named_after_their_files(write):
    def saved(frame, name):
        body = frame.assign(peak=9.5, status="raw").to_csv(sep=";", decimal=",", index=False)
        return write(f'Source:;"An agency, online"\nEast:;598747;North:;5287175;"UTM"\n\n{body}', name)

    paths = [saved(gauge(A), "upper.csv"), saved(gauge(B, "2024-01-11").drop(5)[::-1], "lower.csv")]
    (record,) = read_signals(paths, join=True, columns="flow").records
    expected = np.c_[A[10:], B[:30]]
    expected[5] = np.nan
    assert list(record) == ["upper", "lower"]
    np.testing.assert_array_equal(record, expected)
    names = ["upper.flow", "upper.peak", "lower.flow", "lower.peak"]
    assert list(read_signals(paths, join=True).records[0]) == names


def test_joining_across_units_jitter_and_zones(write):
    seconds = pd.DataFrame({"time (s)": np.arange(40), "u": A})
    milliseconds = pd.DataFrame({"time (ms)": 1000 * np.arange(2, 42) + 20 * A, "y": B})
    times = pd.date_range("2024-01-01", periods=40, freq="h", tz="UTC")
    utc = pd.DataFrame({"time": times, "u": A})
    tokyo = pd.DataFrame({"time": times.shift(2).tz_convert("Asia/Tokyo"), "y": B})
    for frames in ([seconds, milliseconds], [utc, tokyo]):
        (record,) = read_signals([write(frame) for frame in frames], join=True, columns=["u", "y"]).records
        np.testing.assert_array_equal(record, np.c_[A[2:], B[:38]])


def test_different_rates_need_resampling(write):
    paths = [write(gauge(A, step="30min", name="u")), write(gauge(B, step="h", name="y"))]
    with pytest.raises(ValueError, match="--resample 3600"):
        read_signals(paths, join=True)
    (record,) = read_signals(paths, join=True, resample=3600).records
    np.testing.assert_allclose(record, np.c_[A.reshape(20, 2).mean(axis=1), B[:20]])


@pytest.mark.parametrize(
    ("second", "join", "message"),
    [
        (gauge(B, "2025-01-01", name="level"), False, "different signals.*--join"),
        (gauge(B, "2025-01-01", "h"), False, "steps by 1 day and log2.csv by 1 h"),
        (gauge(B, "2025-01-01"), True, "no times that are in every file"),
        (pd.DataFrame({"level": B}), True, "log2.csv has no time column"),
    ],
)
def test_files_that_do_not_go_together(write, second, join, message):
    with pytest.raises(ValueError, match=message):
        read_signals([write(gauge(A)), write(second)], join=join)


def test_equal_file_names_take_their_folders(write):
    paths = [write(gauge(A), "east/data.csv"), write(gauge(B), "west/data.csv")]
    assert list(read_signals(paths, join=True).records[0]) == ["east/data", "west/data"]
    with pytest.raises(ValueError, match="given twice"):
        read_signals([paths[0], paths[0]])
