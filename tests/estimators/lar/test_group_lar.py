import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators import GLAR, SSGLAR
from estimators.lar.factors import DesignFactor, GramFactor, whiteners
from estimators.lar.group_lar import group_lar
from estimators.lar.scratch import Scratch
from generators import RandomARMAX
from tests.direct import glar, sseh, ssglar

quick = settings(derandomize=True, deadline=None, max_examples=40)


def regression(seed, groups, width, rows):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, groups * width)) + rng.standard_normal((rows, 1))
    return X, X[:, :width] @ rng.standard_normal(width) + rng.standard_normal(rows)


def run(X, y, width, required=(), ridge=0.0, sizes=None, max_columns=1000):
    groups = X.shape[1] // width
    sizes = np.full(groups, width) if sizes is None else sizes
    gram, cross = (X.T @ X).reshape(groups, width, groups, width), (X.T @ y).reshape(groups, width)
    factors = GramFactor(gram, width, ridge, Scratch()), DesignFactor(X.reshape(-1, groups, width).T, ridge)
    needed = np.isin(np.arange(groups), required)
    path, twin = (group_lar(factor, cross, sizes, needed, max_columns) for factor in factors)
    # Both factors are held to each test. Which of two copies enters is left to rounding.
    fits = [each.coefficients.reshape(-1, groups * width) @ X.T for each in (path, twin)]
    assert fits[1] == pytest.approx(fits[0], abs=1e-7)
    assert np.sort(twin.entry) == pytest.approx(np.sort(path.entry), abs=1e-7)
    return path


def record(seed):
    generator = RandomARMAX(n_inputs=4, max_active=2, max_order=4, n_samples=150, n_test=10)
    return generator.draw(np.random.default_rng(seed)).fit * [1, 20, 0.1, 1, 3] + 4


@quick
@given(st.integers(0, 999), st.integers(2, 6), st.integers(1, 9), st.sampled_from([0.0, 0.5]), st.booleans())
def test_active_groups_have_equal_angles_and_no_other_has_more(seed, groups, width, ridge, require):
    X, y = regression(seed, groups, width, 20 if ridge else 80)
    sizes, free = 1 + np.arange(groups) % 3, (np.arange(groups) != 1) | (not require)
    path = run(X, y, width, np.flatnonzero(~free), ridge, sizes)
    levels = [*sorted(path.entry[free], reverse=True), 0.0]
    assert len(path.coefficients) == free.sum() + 1
    for links, (model, level) in enumerate(zip(path.coefficients, levels, strict=True)):
        correlations = (X.T @ (y - X @ model.ravel())).reshape(groups, width) - ridge * model
        norms, active = np.linalg.norm(correlations, axis=1) / np.sqrt(sizes), model.any(axis=1)
        assert (active & free).sum() == links
        assert norms[active & free] == pytest.approx(level, abs=1e-8)
        assert norms[~free] == pytest.approx(0, abs=1e-8)
        assert norms[free & ~active].max(initial=0) == pytest.approx(level, abs=1e-8)


@quick
@given(st.integers(0, 999), st.integers(1, 6), st.integers(1, 9))
def test_path_is_the_textbook_one(seed, groups, width):
    X, y = regression(seed, groups, width, 80)
    assert run(X, y, width).coefficients == pytest.approx(glar.path(np.hsplit(X, groups), y), abs=1e-6)


def test_path_ends_in_an_interpolant_when_the_rows_run_out():
    X, y = regression(0, 8, 4, 14)
    path = run(X, y, 4)
    assert len(path.coefficients) == 5
    assert X @ path.coefficients[-1].ravel() == pytest.approx(y)
    assert len(set(path.entry)) == 8


def test_a_copy_of_a_group_never_enters():
    X, y = regression(1, 3, 4, 60)
    models = run(np.hstack([X, X[:, :4]]), y, 4).coefficients
    assert models[:, :3] == pytest.approx(run(X, y, 4).coefficients)
    assert not models[:, 3].any()


def test_a_shortened_path_is_the_start_of_the_whole():
    X, y = regression(2, 6, 4, 60)
    assert run(X, y, 4, max_columns=12).coefficients == pytest.approx(run(X, y, 4).coefficients[:4])


def test_whiteners_skip_dependent_columns():
    X, _ = regression(3, 1, 5, 30)
    X[:, 2] = X[:, 0] - X[:, 1]
    white = X @ whiteners((X.T @ X)[None])[0]
    assert white.T @ white == pytest.approx(np.diag([1, 1, 0, 1, 1]), abs=1e-10)


def test_freedom_is_yuan_and_lins_on_orthogonal_groups():
    X, y = regression(4, 5, 3, 40)
    path = run(np.linalg.qr(X)[0], y, 3)
    shares = np.linalg.norm(path.coefficients, axis=2) / np.linalg.norm(path.coefficients[-1], axis=1)
    assert path.freedom == pytest.approx((shares > 0).sum(axis=1) + 2 * shares.sum(axis=1))


@pytest.mark.parametrize("seed", range(4))
def test_glar_is_the_direct_one(seed):
    model = GLAR(lags=8, screen=False).fit(record(seed))
    assert model.impulse_responses == pytest.approx(glar.fit(record(seed), 8), abs=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_cp_picks_the_order_and_links_with_the_least_cp(seed):
    signals = glar.standardised(record(seed))
    (groups, y), variance, criteria = glar.lagged(signals, 8), sseh.noise_variance(signals, 8), {}
    for order in range(1, 9):
        X = np.hstack([np.linalg.qr(A[:, :order])[0] for A in groups])
        path = run(X, y, order)
        for links, (model, freedom) in enumerate(zip(path.coefficients, path.freedom, strict=True)):
            criteria[order, links] = np.sum((y - X @ model.ravel()) ** 2) / variance + 2 * freedom
    model = GLAR(lags=8, criterion="cp", screen=False).fit(record(seed))
    assert (model.details["order"], model.support.sum()) == min(criteria, key=criteria.get)


@pytest.mark.parametrize("seed", range(3))
def test_ssglar_is_the_direct_one(seed, monkeypatch):
    monkeypatch.setattr("estimators.lar.ssglar.WHILE_SEARCHING", 1e-4)  # so that near ties fall the same way
    data = record(seed)
    model, expected = SSGLAR(lags=10, screen=False).fit(data), ssglar.fit(data, 10)
    difference = (model.impulse_responses - expected) * data.std(axis=0)[:, None] / data[:, -1].std()
    assert list(model.support) == list(expected.any(axis=1))
    assert abs(difference).max() < 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_ssglars_coarse_search_chooses_nearly_as_well_as_the_whole_kernel(seed):
    (groups, y), chosen = glar.lagged(glar.standardised(record(seed)), 10), SSGLAR(lags=10).fit(record(seed))

    def errors(beta, gamma):
        models = ssglar.path([A[:90] for A in groups], y[:90], beta, gamma)
        return np.sum((models.reshape(6, -1) @ np.hstack(groups)[90:].T - y[90:]) ** 2, axis=1)

    least = min(errors(beta, gamma).min() for beta in ssglar.BETAS for gamma in ssglar.GAMMAS)
    assert errors(**chosen.details)[chosen.support.sum()] < 1.02 * least


def test_a_wrong_criterion_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="validation, cp"):
        GLAR(criterion="aic")
