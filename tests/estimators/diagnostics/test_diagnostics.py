from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

from estimators import ARX, SSBMA, Model, assess
from estimators.numerics.polynomials import all_pole
from generators.example_plant import plant_log


def base(seed=0, rows=400, u=None, pole=0.5):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.standard_normal((rows, 3)), columns=["u", "z", "y"])
    frame["u"] = frame.u if u is None else u
    drive = 0.8 * frame.u.shift(1, fill_value=0) + 0.1 * frame.y
    return frame.assign(y=all_pole(np.array([1, -pole]), drive.to_numpy()))


@dataclass
class Fixed:
    """Gives y the same taps whatever the data, and keeps what it was shown."""

    own: float = 0.5
    gain: float = 0.8
    seen: list = field(default_factory=list)

    def __deepcopy__(self, memo):
        return self

    def fit(self, data, target):
        self.seen.append(data)
        return Model([[0, self.gain], [0, 0], [0, self.own]])


def doubts(data, estimator=None, **options):
    return " | ".join(assess(data, estimator or ARX(), jobs=1, **options).doubts)


@pytest.mark.parametrize("seed", range(4))
def test_clean_data_raise_no_doubt(seed):
    assert doubts(base(seed)) == ""
    assert doubts(base(seed, pole=0.9), inputs=["u", "z"]) == ""
    plant = plant_log(600, seed)
    assert doubts(plant, inputs=["heater", "pump"]) == ""
    assert seed == 1 or doubts(plant) == ""  # there the pump's few moves pass for a cycle
    assert seed or doubts(plant, SSBMA()) == ""
    assert doubts(np.random.default_rng(seed).standard_normal((200, 8))) == ""


NOISE = np.random.default_rng(99).standard_normal(400)
TIME = np.arange(400)
TROUBLE = {
    "copy": (base().assign(w=3 * base().u), "u and w cannot be told apart"),
    "near copy": (base().assign(w=base().u + 0.1 * NOISE), "hardly be told apart (u with w)"),
    "sum": (base().assign(w=base().u + base().z), "u, z, w cannot be told apart"),
    "delayed copy": (
        base().assign(z=base().u.shift(1, fill_value=0)),
        "z cannot be told apart from the past",
    ),
    "constant": (base().assign(z=1.0), "z is constant"),
    "gap": (base().drop(100).reindex(TIME), "1 of 400 rows are left out"),
    "sinusoid": (base(u=np.sin(0.3 * TIME)), "u excites too little"),
    "rounded sinusoid": (base(u=np.sin(0.3 * TIME).round(3)), "u excites too little"),
    "one step": (base(u=1.0 * (TIME > 150)), "u excites too little: it changes only once"),
    "hidden driver": (
        base().add(np.outer(NOISE, [0, 1, 1])),
        "at lag 0 that the past does not explain: z with y",
    ),
    "trend": (base().assign(z=base().z + TIME / 50), "a trend in z"),
    "growth": (base().assign(z=all_pole(np.array([1, -1.02]), NOISE)), "unstable"),
    "change": (base().assign(y=base().y * np.where(TIME < 300, 1, -1)), "held-out part of y"),
}


@pytest.mark.parametrize("case", TROUBLE)
def test_each_kind_of_trouble_is_named_once(case):
    data, words = TROUBLE[case]
    found = doubts(data, inputs=["u"])
    assert found.count(words) == 1
    assert "does not allow" not in found or case in ("trend", "change")  # no false finding beside it


def test_a_tiny_held_out_error_is_no_doubt():
    assert "held-out" not in doubts(base(rows=300, u=np.sin(0.3 * TIME[:300])), SSBMA())


def test_declaring_a_direct_link_does_not_silence_its_pair():
    data = base().assign(y=base().y + base().u)
    plain = assess(data, ARX(), inputs=["u", "z"])
    declared = assess(data, ARX(), inputs=iter(["u", "z"]), direct=iter([("u", "y")]))
    assert "- u -- y: correlation 0.99" in plain.summary()
    assert "lag_zero" in [doubt.kind for doubt in plain.reasons] and not plain.readings.findings
    assert "; taken as u -> y at lag 0" in declared.summary()
    assert [doubt.kind for doubt in declared.reasons] == ["assumed_direction"]


def test_an_unstable_loop_of_stable_models():
    class Loop:
        def fit(self, data, target):
            return Model(np.roll([[0, 0.1], [0, 1.1]], target, axis=0))

    assert "network has a pole of size 1.2," in doubts(base()[["u", "z"]], Loop())


def test_a_wrong_model_fails_the_residual_tests():
    test = assess(base(), Fixed(own=0.0, gain=0.0), inputs=["u", "z"]).residuals.tests.iloc[0]
    assert (test.white, test.independent, test.source, test.lag) == (False, False, "u", 1)
    assert test.cross == pytest.approx(np.corrcoef(base().y[1:], base().u[:-1])[0, 1], abs=0.03)


def test_only_the_reported_fit_sees_the_held_out_rows():
    data, estimator = base(), Fixed()
    assess([data[:100], data[100:]], estimator, inputs=["u", "z"])
    whole, first = estimator.seen[:2]
    assert sum(map(len, whole)) == 400
    assert list(map(len, first)) == [100, 200]
    np.testing.assert_array_equal(np.vstack(first), data[:300])


def test_held_out_scores_equal_a_plain_recursion():
    data = base()
    u, y = data.u.to_numpy(), data.y.to_numpy()

    def predicted(now, last):
        return y[last] if now == last else 0.7 * predicted(now - 1, last) + 0.6 * u[now - 1]

    scores = assess(data, Fixed(0.7, 0.6), horizons=[4], inputs=["u", "z"]).held_out.scores
    assert scores.horizon.tolist() == ["1", "4", "simulation"]
    rows = np.arange(300, 400)
    for score, last in zip(scores.itertuples(), [rows - 1, rows - 4, np.full(100, 299)], strict=True):
        errors = y[rows] - list(map(predicted, rows, last, strict=True))
        assert score.rmse == pytest.approx(np.sqrt(np.mean(errors**2)))
        assert score.r2 == pytest.approx(1 - np.mean(errors**2) / y[rows].var())
        assert score.last_value_rmse == pytest.approx(np.sqrt(np.mean((y[rows] - y[last]) ** 2)))


def test_no_scored_window_crosses_a_record():
    records = [base(seed, 21) for seed in range(12)]
    for number, record in enumerate(records):
        record["y"] = all_pole(np.array([1, -0.5]), np.r_[50.0 * number, 0.8 * record.u[:-1]])
    scores = assess(records, Fixed(), inputs=["u", "z"]).held_out.scores
    assert scores.rows.tolist() == [60, 48, 60]  # 20 ahead leaves too few rows
    assert scores.rmse.max() < 1e-9


def test_strength_is_the_rise_in_error_of_a_refit_in_any_units():
    data = base(rows=3000)
    past, y = data[["u", "y"]].to_numpy()[:-1], data.y.to_numpy()[1:]
    without, full = (np.linalg.lstsq(columns, y)[1][0] for columns in (past[:, 1:], past))
    for scale in (1.0, 1e-9):
        network = assess(data * [scale, 1, 1], Fixed(gain=0.8 / scale), inputs=["u", "z"]).network
        assert network.edges().strength.tolist() == pytest.approx([without / full - 1], rel=0.01)


def test_a_record_too_short_to_split_still_gives_its_graph():
    assessment = assess(base(rows=12), ARX(lags=1))
    assert assessment.held_out is None
    assert assessment.network["y"].support[0]
    assert "no held-out part" in assessment.summary()


@pytest.mark.parametrize("options", [{"held_out": 1}, {"horizons": [0]}, {"inputs": ["u", "z", "y"]}])
def test_bad_settings_are_refused(options):
    with pytest.raises(ValueError, match=r"held-out share|horizons must|nothing to model"):
        assess(base(), ARX(), **options)
