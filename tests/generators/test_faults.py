from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import yaml
from hydra.utils import instantiate

from generators import CommonDriverNetwork, Draw, RandomARMAX, RandomNetwork, check_generator
from generators.faults import (
    Cycle,
    Faulty,
    HiddenDrivers,
    Missing,
    Outages,
    RecordLevels,
    Shocks,
    Skew,
    SlowSensors,
    Spikes,
    Trend,
    Volatility,
)

CONFIGS = sorted((Path(__file__).parents[2] / "conf/faults").glob("*.yaml"))
NETWORK = RandomNetwork(n_nodes=10, density=0.15, n_samples=600, presample=0, min_variance=0.5, n_test=100)


@dataclass
class Gappy:
    """A plugin with two records, a gap, a constant signal and no test record."""

    def draw(self, rng):
        values = rng.standard_normal((60, 4))
        values[7, 0], values[:, 1] = np.nan, 3.0
        return Draw([values[:25], values[25:]])


def configured(path, severity):
    return {path.stem: instantiate(yaml.safe_load(path.read_text())[path.stem] | {"severity": severity})}


def draw(generator=NETWORK, seed=0, **faults):
    return Faulty(generator, faults).draw(np.random.default_rng(seed))


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_every_fault_grows_with_its_severity_and_keeps_the_graph(path):
    clean = NETWORK.draw(np.random.default_rng(0))
    draws = [draw(**configured(path, severity)) for severity in (0, 0.5, 4)]
    harm = [np.nan_to_num(np.abs(np.vstack(each.fit) - clean.fit), nan=1).mean() for each in draws]
    assert harm[0] == 0 < harm[1]
    assert harm[2] > 1.5 * harm[1] or path.stem == "skewed"
    assert all(np.array_equal(each.support, clean.support) for each in draws)


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
@pytest.mark.filterwarnings("error")
def test_every_fault_goes_over_any_generator(path):
    small = {"n_samples": 50, "n_test": 20, "warmup": 5, "burn_in": 10}
    for generator in (Gappy(), RandomARMAX(max_order=2, **small), CommonDriverNetwork(n_nodes=3, **small)):
        for severity in (1, 100):
            check_generator(Faulty(generator, configured(path, severity)))
    assert np.isnan(np.vstack(draw(Gappy(), **configured(path, 1)).fit)[7, 0])


def test_a_fault_is_the_same_in_any_mixture_and_order():
    alone, holes = draw(cycle=Cycle()).fit, np.isnan(draw(missing=Missing()).fit)
    for mixed in (draw(cycle=Cycle(), missing=Missing()), draw(missing=Missing(), cycle=Cycle())):
        np.testing.assert_array_equal(mixed.fit, np.where(holes, np.nan, alone))
    assert holes.mean() == pytest.approx(0.03, abs=0.007)


def test_a_cycle_has_its_period_and_size_and_goes_on_in_the_test_record():
    clean, spoilt = draw(), draw(cycle=Cycle(period=25, share=0.5, severity=2))
    added = np.vstack([spoilt.fit - clean.fit, spoilt.test - clean.test])
    sizes = np.sort(added.std(axis=0) / clean.fit.std(axis=0))
    assert not sizes[:5].any() and sizes[5] > 0.9 and sizes[-1] < 3.2
    np.testing.assert_allclose(added[25:], added[:-25], atol=1e-9)
    assert spoilt.innovations is None


def test_the_loggers_faults_leave_the_test_record_and_its_truth_alone():
    clean, spoilt = draw(), draw(spikes=Spikes(), outages=Outages(share=1))
    np.testing.assert_array_equal(spoilt.test, clean.test)
    np.testing.assert_array_equal(spoilt.innovations, clean.innovations)
    np.testing.assert_allclose(np.isnan(spoilt.fit).mean(axis=0), 0.08, atol=0.002)


@pytest.mark.parametrize(("enters", "followed"), [("network", True), ("sensors", False)])
def test_a_shock_obeys_the_network_only_if_it_enters_there(enters, followed):
    clean = draw()
    added = draw(shocks=Shocks(enters=enters)).fit - clean.fit
    taps = clean.impulse_responses
    errors = added[3:] - sum(added[3 - lag : -lag] @ taps[:, :, lag].T for lag in (1, 2, 3))
    kicks = np.count_nonzero(np.abs(errors) > 1e-9)
    assert kicks > 5
    assert (kicks > 0.006 * errors.size) != followed
    assert (np.count_nonzero(added) > kicks) == followed


def test_shared_noise_relates_the_signals_within_a_sample_only():
    empty = RandomNetwork(n_nodes=4, density=0, n_samples=4000, min_variance=1)
    values = draw(empty, shared=HiddenDrivers(max_pole=0, max_delay=0, count=1, share=1)).fit
    correlations = np.abs(np.corrcoef(values[1:].T, values[:-1].T))
    assert np.triu(correlations[:4, :4], 1).max() > 0.2 > 0.06 > correlations[:4, 4:].max()


def test_volatility_has_the_stated_spread():
    empty = RandomNetwork(n_nodes=3, density=0)
    for pattern in ("wandering", "spells", "growing"):
        ratio = draw(empty, v=Volatility(pattern=pattern, severity=4)).fit / draw(empty).fit
        assert np.log(np.abs(ratio[np.abs(draw(empty).fit) > 0.3])).std() == pytest.approx(1.4, abs=0.2)


def test_slow_sensors_keep_the_same_true_readings_however_the_rest_is_filled():
    clean = draw().fit
    kinds = ("missing", "held", "interpolated")
    missing, held, lines = (draw(slow=SlowSensors(between=kind)).fit for kind in kinds)
    read = ~np.isnan(missing)
    assert np.count_nonzero(~read.all(axis=0)) == 3
    for values in (missing, held, lines):
        np.testing.assert_array_equal(values[read], clean[read])
    assert not np.diff(held, axis=0)[~read[1:]].any()
    np.testing.assert_allclose(np.diff(lines, 2, axis=0)[~read[1:-1]], 0, atol=1e-12)


def test_skewed_readings_are_exponentials_and_have_no_true_taps():
    clean, spoilt = draw(trend=Trend()), draw(skewed=Skew(share=1), trend=Trend())
    for before, after in zip(clean.fit.T, spoilt.fit.T, strict=True):
        assert np.corrcoef(before, np.log(after))[0, 1] == pytest.approx(1)
    assert spoilt.impulse_responses is None


def test_each_record_gets_one_level():
    spoilt = draw(levels=RecordLevels(records=4)).fit
    added = np.array(spoilt) - draw().fit.reshape(4, 150, 10)
    assert np.ptp(added, axis=1).max() < 1e-9 < np.ptp(added, axis=0).min()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Cycle(severity=-1), "severity must be a number from 0 to 100"),
        (lambda: Cycle(shape="round"), "shape must be one of null, sine"),
        (lambda: Trend(enters="plant"), "enters must be one of sensors, network"),
        (lambda: Faulty(NETWORK, {"cycle": 2}), "faults.cycle must be a generators.faults.Fault"),
    ],
)
def test_wrong_settings_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
