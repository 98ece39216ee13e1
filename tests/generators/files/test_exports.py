"""What historians, loggers, simulators and statistics offices export."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

from estimators import identify_network
from generators.files import read_signals

VALUES = np.random.default_rng(0).normal(size=(120, 2)).round(3)
WIDE = pd.DataFrame(VALUES, columns=["u", "y"])
HOURS = pd.date_range("2024-01-01", periods=120, freq="h")
LONG = WIDE.assign(time=HOURS).melt("time", var_name="tag", value_name="value")
QUARTERS = pd.period_range("1990Q1", periods=120, freq="Q")
CLOCK = pd.date_range("2024-01-01 23:55", periods=120, freq="5s")
TENS = pd.date_range("2024-01-01 12:00", periods=120, freq="10min")


def assert_wide(result, step=1, unit="h"):
    (record,) = result.records
    assert record.to_dict("list") == WIDE.to_dict("list")
    assert (result.sample_time, result.time_unit) == (pytest.approx(step), unit)


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        LONG.sort_values("time"),
        LONG.sample(frac=1, random_state=1).sort_values("tag", kind="stable"),
        LONG.assign(quality=192, status="Good", unit=LONG.tag.map({"u": "V", "y": "A"})),
        LONG.set_axis(["last_changed", "entity_id", "state"], axis=1),
        LONG.set_axis(["date", "river", "discharge"], axis=1),
        LONG.assign(time=LONG.time.dt.strftime("%H:%M"), date=LONG.time.dt.strftime("%d.%m.%Y")),
        pd.concat([LONG, LONG[5:8]]),
    ],
)
def test_the_tags_of_a_long_table_are_its_signals(read, table):
    assert_wide(read(table))


def test_long_tables_with_numbered_tags_runs_gaps_and_switches(read):
    assert list(read(LONG.replace({"u": 101, "y": 102})).records[0]) == ["101", "102"]
    assert list(
        read(LONG.replace({"u": 1, "y": 2}).rename(columns={"tag": "k"}), tag_column="k").records[0]
    ) == ["1", "2"]
    assert list(read(LONG, columns="y").records[0]) == ["y"]
    assert read(LONG.drop(columns="time")).records[0].to_dict("list") == WIDE.to_dict("list")
    assert_array_equal(read(pd.concat([LONG.assign(run=1), LONG.assign(run=2)])).records, [VALUES, VALUES])
    assert np.argwhere(read(LONG.drop(7)).records[0].isna()).tolist() == [[7, 0]]
    pump = LONG[:120].assign(tag="pump", value=np.where(VALUES[:, 0] > 0, "on", "off"))
    assert_array_equal(read(pd.concat([LONG, pump])).records[0]["pump"], VALUES[:, 0] > 0)
    with pytest.raises(ValueError, match=r"row 132, column 'y': '1.2.3.4'"):
        read(LONG.astype(object).assign(value=lambda table: table.value.mask(table.index == 130, "1.2.3.4")))


def test_a_status_beside_one_signal_is_no_tag(read):
    table = pd.DataFrame(
        {"time": HOURS, "value": VALUES[:, 0], "mode": np.tile(["auto", "hand", "auto"], 40)}
    )
    assert_array_equal(read(table).records[0], VALUES[:, :1])


@pytest.mark.parametrize(
    ("name", "labels"),
    [("id", [1, 2, 3]), ("country", list("ABC")), ("site_id", [7, 8, 9]), ("sensor", list("abc"))],
)
@pytest.mark.parametrize("time", [HOURS[:40], np.arange(1980, 2020)])
def test_a_panel_by_date_has_a_record_for_each_label(read, name, labels, time):
    table = WIDE.assign(
        **{name: np.tile(labels, 40), "year" if time[0] == 1980 else "time": np.repeat(time, 3)}
    )
    assert_array_equal(read(table).records, VALUES.reshape(40, 3, 2).swapaxes(0, 1))


@pytest.mark.parametrize(
    ("columns", "step", "unit"),
    [
        ({"year": QUARTERS.year, "quarter": QUARTERS.quarter}, 3, "month"),
        ({"Year": QUARTERS.year, "Quarter": QUARTERS.strftime("Q%q")}, 3, "month"),
        ({"Year": QUARTERS.year, "Month": QUARTERS.strftime("%b")}, 3, "month"),
        ({"date": QUARTERS}, 3, "month"),
        ({"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H.%M.%S")}, 1, "h"),
        ({"Date": TENS.strftime("%d/%m/%Y"), "Time": TENS.strftime("%H.%M")}, 10, "min"),
        ({"Date": TENS.strftime("%Y%m%d"), "Time": TENS.strftime("%H%M")}, 10, "min"),
        ({"Date": CLOCK.strftime("%Y-%m-%d"), "Time": CLOCK.strftime("%H%M%S")}, 5, "s"),
        ({"Aika": TENS.strftime("%d.%m.%Y %H.%M")}, 10, "min"),
        ({"time": CLOCK.strftime("%H.%M.%S")}, 5, "s"),
        ({"time": CLOCK.strftime("%M:%S.0")}, 5, "s"),
        ({"time": CLOCK.strftime("%M:%S")}, 5, "s"),
        ({"time": CLOCK.strftime("%H%M%S")}, 5, "s"),
        ({"time": TENS.strftime("%H%M")}, 600, "s"),
        ({"time": 45292 + np.arange(120) * 5 / 86400}, 5, "s"),
        ({"time": np.round(45292 + np.arange(120) / 1440, 6)}, 1, "min"),
        ({"time": 45292 + 0.1 * np.arange(120)}, 0.1, None),
        ({"time": 100 * np.arange(120)}, 100, None),
    ],
)
def test_clocks(read, columns, step, unit):
    assert_wide(read(pd.DataFrame(columns).join(WIDE)), step, unit)


def test_a_simulator_writes_two_rows_at_an_event(read):
    table = WIDE.assign(time=0.1 * np.arange(120))
    before = table[20::20].assign(u=9.0)
    assert_wide(read(pd.concat([before, table]).sort_values("time", kind="stable")), 0.1, None)


def test_a_few_words_among_numbers_are_named_gaps(read):
    table = WIDE.astype(object)
    table.iloc[[4, 50, 80], 0] = ["I/O Timeout", "Bad Input", "#DIV/0!"]
    result = read(table)
    assert np.argwhere(result.records[0].isna()).tolist() == [[4, 0], [50, 0], [80, 0]]
    assert re.search(r"'I/O Timeout', 'Bad Input', '#DIV/0!'.*row 6, column 1", " ".join(result.notes))


def test_slow_signals_pass_with_their_gaps(read):
    table = WIDE.assign(u=WIDE.u[::4], y=WIDE.y[1::2], time=HOURS)
    assert_array_equal(read(table).records[0], table[["u", "y"]])
    assert_array_equal(read(LONG[(LONG.tag == "y") | (LONG.index % 4 == 0)]).records[0]["u"], table.u)


def test_degrees_in_every_cell(write):
    path = write(WIDE.map("{} °C".format).to_csv(sep=";", index=False), encoding="cp1252")
    assert_allclose(read_signals(path).records[0], VALUES)


@pytest.mark.parametrize("mark", ".,")
def test_labview(read, mark):
    def segment(second, rows):
        head = f"Channels\t2\t\t\nSamples\t60\t60\t\nTime\t10:00:0{second}\t10:00:0{second}\t\n"
        head += (
            f"X0\t{second}.0E+0\t{second}.0E+0\t\nDelta_X\t0.001000\t0.001000\t\n***End_of_Header***\t\t\t\n"
        )
        return head + "X_Value\tu\ty\tComment\n" + "".join(f"\t{u:f}\t{y:f}\n" for u, y in rows) + "\t\n"

    top = "LabVIEW Measurement\t\nX_Columns\tNo\nDate\t2024/01/31\n***End_of_Header***\t\n\t\n"
    assert_wide(read((top + segment(0, VALUES)).replace(".", mark)), 0.001, "s")
    result = read((top + segment(0, VALUES[:60]) + segment(1, VALUES[60:])).replace(".", mark))
    assert_array_equal(pd.concat(result.records).dropna(), VALUES)


def test_holding_takes_no_value_from_the_future_nor_across_an_outage(read):
    time = np.r_[np.cumsum(0.2 + np.abs(VALUES[:60, 0])), 1000 + np.cumsum(0.2 + np.abs(VALUES[60:, 0]))]
    (record,) = read(WIDE.assign(time=time), hold=2).records
    held = record.dropna()
    assert_array_equal(held, VALUES[np.searchsorted(time, held.index, side="right") - 1])
    assert record[time[59] + 2 : 1000].isna().all(axis=None)


def test_a_log_on_change_is_refused_with_a_remedy_that_finds_the_link(read):
    rng = np.random.default_rng(1)
    changes = np.r_[True, rng.random(799) < 0.2]
    u = pd.Series(rng.normal(size=800)).where(changes).ffill()
    table = pd.DataFrame(
        {"time": range(800), "u": u, "y": lfilter([0, 0.5], [1, -0.5], u + 0.2 * rng.normal(size=800))}
    )
    long = table.melt("time", var_name="tag")[np.r_[changes, np.ones(800, bool)]]
    with pytest.raises(ValueError, match=r"'u' comes seldom.*--hold 1 "):
        read(long)
    records = read(long, hold=1).records
    assert_allclose(records[0], table[["u", "y"]])
    assert identify_network(records, jobs=1).edges()[["source", "target"]].to_numpy().tolist() == [["u", "y"]]


@pytest.mark.parametrize("quote", ["", '"'])
def test_lines_and_cells_past_the_limits(read, quote):
    with pytest.raises(ValueError, match=r"row 1 has 600,000 characters.*--transpose"):
        read("1.25," * 120_000)
    with pytest.raises(ValueError, match="30,001 columns"):
        read("1.25," * 30_000)
    with pytest.raises(ValueError, match=r"row 3, column 2 \('y'\): 'x{57}\.\.\.'"):
        read(f"u,y\n1,2\n3,{quote}{'x' * 200_000}{quote}\n" + WIDE.to_csv(index=False, header=False))


def test_signals_named_like_tags_and_values_stay(read):
    table = pd.DataFrame({"time": HOURS, "signal": VALUES[:, 0] > 0, "value": VALUES[:, 1]})
    assert list(read(table).records[0]) == ["signal", "value"]
    panel = WIDE.assign(state=VALUES[::-1, 0], id=np.tile([1, 2, 3], 40), time=np.repeat(HOURS[:40], 3))
    assert [list(record) for record in read(panel).records] == [["u", "y", "state"]] * 3


def test_tags_with_several_columns_of_values(read):
    assert_wide(read(LONG.assign(low=LONG.value - 1)))
    with pytest.raises(ValueError, match="no one column of values beside the tags in 'tag'"):
        read(LONG.assign(low=LONG.value - 1).rename(columns={"value": "high"}))
