import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import linprog

from estimators import SPICE, identify_network
from estimators.spice.edge_tests import EdgeTests
from estimators.spice.homotopy import follow_path
from estimators.spice.sqrt_lasso import sqrt_lasso
from generators import RandomNetwork
from tests.direct import spice as direct

BETWEEN = ~np.eye(8, dtype=bool)


def draw(seed, rows, **settings):
    return RandomNetwork(n_samples=rows, n_test=1, **settings).draw(np.random.default_rng(seed))


def raw_taps(data):
    return identify_network(data, SPICE(lags=3, threshold=0), jobs=1).impulse_responses[:, :, 1:]


def solve(solver, A, w):
    both = np.column_stack([A, w])
    gram = both.T @ both
    gram.flags.writeable = False
    return solver(gram, A.shape[1], np.append(direct.weights(A), np.inf))[:-1]


@pytest.mark.parametrize("rows", [8, 12, 24, 192])
@pytest.mark.parametrize("modules", ["fir", "rational"])
def test_the_duality_gap_certifies_the_optimum(rows, modules):
    for seed in range(4):
        data = draw(seed, rows, modules=modules).fit
        A, targets = direct.regressors(data, 3)
        for w, taps in zip(targets.T, raw_taps(data), strict=True):
            assert abs(direct.duality_gap(A, w, taps.ravel())) < 1e-8
    assert direct.duality_gap(A, w, 0.9 * taps.ravel()) > 1e-4


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.integers(0, 10**6), st.integers(3, 40), st.integers(2, 80), st.sampled_from([0, 3, 100]), st.booleans()
)
def test_both_solvers_are_exact_at_any_shape_correlation_and_scale(seed, rows, columns, common, copies):
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((rows, columns)) + common * rng.standard_normal((rows, 1))
    if copies:
        A[:, -1] = -3 * A[:, 0]
    w = A[:, 0] - A[:, 1] + rng.standard_normal(rows)
    A *= 10 ** rng.uniform(-2, 2, columns)
    for solver in (sqrt_lasso, follow_path):
        assert abs(direct.duality_gap(A, w, solve(solver, A, w))) < 1e-7


def test_a_zero_residual_gives_the_interpolant_of_least_penalty():
    rng = np.random.default_rng(0)
    A, w = rng.standard_normal((8, 400)), rng.standard_normal(8)
    least = linprog(np.tile(direct.weights(A), 2), A_eq=np.hstack([A, -A]), b_eq=w)
    assert np.allclose(solve(sqrt_lasso, A, w), least.x[:400] - least.x[400:], atol=1e-8)


def test_the_papers_covariance_matching_converges_to_the_same_taps():
    data = draw(0, 48, n_nodes=4).fit
    assert np.allclose(direct.fit(data, iterations=500), raw_taps(data), atol=0.005)


def test_the_papers_rule_cuts_each_tap_and_gives_the_expected_rates():
    rates = []
    for seed in range(30):
        run = draw(seed, 192)
        network = identify_network(run.fit, SPICE(lags=3, threshold=0.1), jobs=1)
        tested = identify_network(run.fit, SPICE(lags=3), jobs=1).adjacency
        rates.append(
            [a[m].mean() for a in (network.adjacency, tested) for m in (run.support, BETWEEN & ~run.support)]
        )
    raw = raw_taps(run.fit)
    assert np.array_equal(network.impulse_responses[:, :, 1:], raw * (abs(raw) >= 0.1))
    assert np.allclose(np.mean(rates, axis=0), [0.99, 0.04, 0.96, 0.001], atol=[0.02, 0.025, 0.025, 0.002])


def test_the_default_rule_holds_its_level_over_the_whole_network():
    noise = np.random.default_rng(0).standard_normal((150, 200, 8))
    spoilt = [identify_network(data, SPICE(lags=3), jobs=1).adjacency[BETWEEN].any() for data in noise]
    assert 0 < np.mean(spoilt) < 0.09


def test_the_default_rule_is_the_same_in_any_units():
    data, units = draw(0, 192).fit, 10.0 ** np.arange(-8, 8, 2)
    plain, scaled = (identify_network(x, SPICE(), jobs=1) for x in (data, (data + 5) * units))
    assert plain.adjacency.sum() > 8
    assert np.allclose(
        scaled.impulse_responses * (units / units[:, None])[..., None], plain.impulse_responses
    )
    assert np.allclose(scaled.scores, plain.scores)


@pytest.mark.parametrize("seed", range(4))
def test_edge_tests_are_backward_elimination_by_least_squares(seed):
    A, targets = direct.regressors(draw(seed, 96).fit, 3)
    w, groups, kept = targets[:, 0], A.reshape(96, 8, 3), list(range(8))

    def squares(links, offset=1):
        X = np.column_stack([np.full(96, offset), groups[:, links].reshape(96, -1)])
        return np.sum((w - X @ np.linalg.lstsq(X, w)[0]) ** 2)

    expected = np.zeros(8)
    while kept:
        spare = 95 - 3 * len(kept)
        expected[kept] = [
            (squares([k for k in kept if k != j]) / squares(kept) - 1) * spare / 3 for j in kept
        ]
        if stats.f.sf(expected[kept].min(), 3, spare) < 0.01:
            break
        kept.pop(expected[kept].argmin())

    columns = np.concatenate([np.broadcast_to(w[:, None, None], (96, 8, 1)), groups], axis=2).reshape(96, -1)
    live = np.tile([False, True, True, True], (8, 1))
    taps, scores = EdgeTests(
        columns.T @ columns, columns.sum(axis=0), 0, 96, live, np.zeros(8, bool), 0.01
    ).apply(1.0 * live)
    assert np.flatnonzero(taps.any(axis=1)).tolist() == kept
    assert np.allclose(scores, expected)
    assert np.sum((w - columns @ taps.ravel()) ** 2) == pytest.approx(squares(kept, offset=0))


@pytest.mark.filterwarnings("ignore::estimators.DataWarning")
def test_a_slow_signal_gets_no_link_from_the_offset_that_centring_leaves():
    for seed in range(20):
        u, z = np.random.default_rng(seed).standard_normal((2, 301))
        data = np.column_stack([u[1:], z[1:].cumsum(), u[:-1]])
        data[100] = np.nan
        assert SPICE().fit(data).support.tolist() == [True, False, False]


def test_a_capped_solve_is_the_lasso_where_one_more_tap_would_enter():
    rng = np.random.default_rng(0)
    A, w = rng.standard_normal((30, 200)), rng.standard_normal(30)
    taps = solve(lambda *problem: sqrt_lasso(*problem, most=15), A, w)
    pulls = A.T @ (w - A @ taps) / direct.weights(A)
    pulls /= abs(pulls).max()
    assert np.count_nonzero(taps) == 15 and np.isclose(abs(pulls), 1).sum() == 16
    assert np.allclose(pulls[taps != 0], np.sign(taps[taps != 0]))


def test_noise_gives_few_links_with_far_fewer_rows_than_taps():
    noise = np.random.default_rng(0).standard_normal((80, 60))
    assert identify_network(noise, SPICE(), jobs=1).adjacency.sum() <= 6


@pytest.mark.parametrize("threshold", [None, 0.1])
def test_required_forbidden_and_direct_links(threshold):
    data = np.random.default_rng(0).standard_normal((300, 4))
    data[1:, 3] = 2 * data[1:, 0] + data[:-1, 1] + 0.1 * data[1:, 3]
    model = SPICE(3, threshold).fit(data, required=[2], forbidden=[1], direct=[0])
    assert model.support[:3].tolist() == [True, False, True]
    assert model.impulse_responses[0, 0] == pytest.approx(2, abs=0.2)
    assert not model.impulse_responses[1:, 0].any()


def test_required_links_go_unpenalised():
    data = draw(1, 96).fit
    taps = SPICE(lags=3, threshold=0).fit(data, 0, required=[2]).impulse_responses[:, 1:].ravel()
    A, targets = direct.regressors(data, 3)
    residual = targets[:, 0] - A @ taps
    pulls = A.T @ residual / (np.linalg.norm(residual) * direct.weights(A))
    free = np.arange(24) // 3 == 2
    assert np.allclose(pulls[free], 0, atol=1e-6) and abs(pulls).max() < 1 + 1e-6
    assert np.allclose(pulls[~free & (taps != 0)], np.sign(taps[~free & (taps != 0)]))


@pytest.mark.parametrize(("shape", "lags"), [((500, 16), 10), ((3000, 3), 20), ((300, 200), 3), ((12, 2), 2)])
def test_the_default_memory_follows_the_size(shape, lags):
    assert SPICE().fit(np.random.default_rng(0).standard_normal(shape)).lags == lags


@pytest.mark.parametrize("settings", [{"threshold": -1}, {"threshold": "0.1"}, {"level": 0}, {"lags": 0}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        SPICE(**settings)
