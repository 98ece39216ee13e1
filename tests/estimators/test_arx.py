import numpy as np
import pytest

from estimators import ARX, DataWarning


def record(rows=400, seed=0, instant=0.0):
    """Columns u, z, y with y(t) = 0.5 y(t-1) + 0.8 u(t-3) + instant * u(t) + 0.1 e(t)."""
    data = np.random.default_rng(seed).standard_normal((rows, 3)) * [1, 1, 0.1]
    for t in range(3, rows):
        data[t, 2] += 0.5 * data[t - 1, 2] + 0.8 * data[t - 3, 0] + instant * data[t, 0]
    return data


def least_squares(data, order, first_row, sources=(0, 1, 2)):
    centred = data - data.mean(axis=0)
    design = np.column_stack([centred[first_row - k : -k, j] for j in sources for k in range(1, order + 1)])
    taps, rss = np.linalg.lstsq(design, centred[first_row:, 2])[:2]
    return taps.reshape(len(sources), order), rss[0]


@pytest.mark.parametrize("seed", range(5))
def test_order_taps_and_scores_are_those_of_textbook_least_squares(seed):
    data = record(seed=seed) * [3, 0.01, 7] + 5
    model = ARX(lags=10).fit(data)
    order = 1 + np.argmin([390 * np.log(least_squares(data, n, 10)[1]) + 6 * n for n in range(1, 11)])
    taps, rss = least_squares(data, order, order)
    without = np.array([least_squares(data, order, order, kept)[1] for kept in ((1, 2), (0, 2), (0, 1))])
    assert model.details["order"] == order
    assert model.impulse_responses[:, 1 : order + 1] == pytest.approx(taps, rel=1e-6)
    assert model.scores == pytest.approx((without - rss) / order / (rss / (400 - 4 * order)), rel=1e-6)


def test_direct_and_forbidden_signals():
    responses = ARX().fit(record(instant=0.7), direct=[0], forbidden=[1]).impulse_responses
    assert responses[0, :4] == pytest.approx([0.7, 0, 0, 0.8], abs=0.1)
    assert not responses[1].any()


def test_noise_gives_the_empty_model_unless_a_link_is_required():
    noise = np.random.default_rng(0).standard_normal((300, 6))
    assert not ARX().fit(noise).support.any()
    assert ARX().fit(noise, required=[0]).support[0]


def test_the_order_stops_short_of_interpolation():
    assert ARX().fit(np.random.default_rng(0).standard_normal((99, 11))).details["order"] <= 1


def test_copies_share_their_response():
    data = record()
    with pytest.warns(DataWarning):
        responses = ARX().fit(np.column_stack([3 * data[:, 0], data])).impulse_responses
    assert 3 * responses[0, 3] + responses[1, 3] == pytest.approx(0.8, abs=0.03)


def test_an_exact_fit_takes_the_lowest_order_that_gives_it():
    u = np.random.default_rng(0).standard_normal(300)
    data = np.column_stack([u, np.append(0, u[:-1])])
    model = ARX(screen=False).fit(data)
    assert model.details["order"] == 2  # the second lag cancels the offset that centring leaves
    assert model.predict(data)[2:] == pytest.approx(data[2:, 1], abs=1e-7)
