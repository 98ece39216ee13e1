"""What the first paper's four sparse methods have in common: the screen, known links, and scores."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from estimators import GLAR, SSEH, SSGLAR, SuboptimalSSEH

every_method = pytest.mark.parametrize(
    "method", [SSEH(), SuboptimalSSEH(start="backward"), GLAR(), GLAR(criterion="cp"), SSGLAR()], ids=repr
)


def record(seed, taps=(0, 0.8), pole=0.5, noise=0.1, rows=300):
    """Columns u, z, y, where z is unrelated."""
    u, z, e = np.random.default_rng(seed).standard_normal((3, rows))
    return np.column_stack([u, z, lfilter(taps, [1, -pole], u) + lfilter([noise], [1, -pole], e)])


@every_method
@pytest.mark.parametrize(
    ("options", "support"),
    [
        ({"taps": [0], "pole": 0}, [False, False, False]),
        ({"taps": [0], "pole": 0.99}, [False, False, True]),
        ({"taps": [0, 1], "pole": 0, "noise": 0}, [True, False, False]),
        ({"taps": [0, 0, 0, 0, 0, 1], "pole": 0, "noise": 0}, [True, False, False]),
        ({"noise": 0}, [True, False, True]),
    ],
)
def test_pure_noise_and_exact_fits_get_their_true_links(method, options, support):
    for seed in range(3):
        model = method.fit(record(seed, **options))
        assert list(model.support) == support
        assert len(set(model.scores)) == 3


@every_method
def test_the_screen_changes_nothing_where_an_input_helps(method):
    data = record(0, taps=[0, 0, 0.4], noise=1)
    published = replace(method, screen=False).fit(data)
    assert published.support[0]
    assert np.array_equal(method.fit(data).impulse_responses, published.impulse_responses)


def test_without_the_screen_glar_finds_links_in_pure_noise():
    assert any(GLAR(screen=False).fit(record(seed, [0], 0)).support.any() for seed in range(3))


@every_method
def test_required_and_forbidden_links(method):
    model = method.fit(record(1), required=[1], forbidden=[2])
    assert list(model.support) == [True, True, False]
    assert model.impulse_responses[0, 1:4] == pytest.approx([0.8, 0.4, 0.2], abs=0.05)
    assert list(method.fit(record(1, [0], 0), required=[1]).support) == [False, True, False]


@every_method
@pytest.mark.parametrize("noise", [0.0, 0.1])
def test_only_a_direct_source_acts_at_lag_0(method, noise):
    model = method.fit(record(2, [1, 0.5], 0, noise), direct=[0])
    assert model.impulse_responses[0, :3] == pytest.approx([1, 0.5, 0], abs=0.06)
    assert not model.impulse_responses[1:, 0].any()


@every_method
def test_scores_rank_the_links_by_their_gains(method):
    rng = np.random.default_rng(3)
    inputs = rng.standard_normal((600, 6))
    output = lfilter([0, 1], [1], inputs[:, :3] @ [1, 0.5, 0.25]) + 0.5 * rng.standard_normal(600)
    scores = method.fit(np.column_stack([inputs, output])).scores
    assert list(np.argsort(-scores)[:3]) == [0, 1, 2]
    assert len(set(scores)) == 7


@every_method
@pytest.mark.filterwarnings("ignore:.*transpose")
def test_more_signals_than_rows(method):
    data = np.column_stack([np.random.default_rng(9).standard_normal((30, 40)), record(4, pole=0, rows=30)])
    assert method.fit(data).scores.argmax() == 40
