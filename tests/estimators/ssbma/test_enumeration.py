"""The links' probabilities, against a sum over all sets of links with parameters drawn from the prior."""

from itertools import product

import numpy as np
import pytest
from scipy.special import logit, logsumexp

from estimators import SSBMA, identify_network
from estimators.ssbma.links import kernel, prior

ROWS, LAGS, SOURCES = 300, 5, 4


def weak_links(seed, likeness):
    """Two of four white sources act faintly on the last signal. Any two have a correlation of `likeness`."""
    rng = np.random.default_rng(seed)
    u = np.sqrt(1 - likeness) * rng.standard_normal((ROWS, SOURCES))
    u += np.sqrt(likeness) * rng.standard_normal((ROWS, 1))
    y = rng.standard_normal(ROWS) + 0.22 * np.roll(u[:, 0], 1) + 0.16 * np.roll(u[:, 1], 1)
    values = np.c_[u, y + 0.08 * np.roll(u[:, 1], 2)]
    values[:LAGS] = 0.0  # so that it does not matter how the first rows are weighed
    return values


def shaping_matrices(rng, draws):
    """Of filters drawn from the prior, less those that are not minimum phase."""
    coefficients = prior.FILTER_SPREADS * rng.standard_normal((draws, len(prior.FILTER_SPREADS)))
    poles, zeros = np.split(coefficients, [kernel.POLES], axis=1)
    allowed, convolutions = np.ones(draws, bool), []
    for part in (poles, zeros):
        companion = np.tile(np.eye(part.shape[1], k=-1), (draws, 1, 1))
        companion[:, 0] = -part
        allowed &= np.abs(np.linalg.eigvals(companion)).max(axis=1) < kernel.LARGEST_ROOT
        delays = [np.eye(LAGS + 1, k=-lag) for lag in range(1, part.shape[1] + 1)]
        convolutions.append(np.eye(LAGS + 1) + np.tensordot(part, delays, 1))
    return np.linalg.solve(*convolutions)[allowed]


def tap_variances(rng, draws, count):
    """[draw, link, lag], less the draws with a link too small to count as one."""
    sizes, decays, leads = (
        family.mean
        + family.centre_spread * rng.standard_normal((draws, 1, 1))
        + family.spread * rng.standard_normal((draws, count, 1))
        for family in (prior.SIZES, prior.DECAYS, prior.LEADS)
    )
    onsets = np.zeros((draws, count), int)
    for link in range(count):
        prompt = (onsets[:, :link] == 1).sum(axis=1)
        for number in range(link + 1):
            chances = prior.onset_weights(1, LAGS + 1, (number + 1) / (link + 1.5))
            onsets[prompt == number, link] = 1 + rng.choice(LAGS, (prompt == number).sum(), p=chances)
    age, ratios = np.arange(LAGS + 1) - onsets[..., None], np.exp(-np.exp(decays))
    variances = (age >= 0) * np.exp(sizes + leads * (age == 0)) * (1 - ratios) * ratios ** np.abs(age)
    return variances[(np.exp(sizes + leads.clip(0)) * ROWS > prior.SMALLEST_SIZE).all(axis=(1, 2))]


def enumerated(values, draws=1500, seed=0):
    rng = np.random.default_rng(seed)
    past = values[np.arange(LAGS, ROWS)[:, None] - np.arange(LAGS + 1)].swapaxes(1, 2)
    past = (past - past.mean(axis=0)) / values.std(axis=0)[:, None]
    y, shapings = past[:, -1, 0], shaping_matrices(rng, draws)
    sets, evidence = np.array(list(product([False, True], repeat=SOURCES))), [0.0]
    for present in sets[1:]:
        count, lagged = present.sum(), past[:, :-1][:, present].reshape(len(y), -1)
        spreads = np.sqrt(tap_variances(rng, 2 * draws, count)[: len(shapings)])
        roots = np.einsum("dkl,dil,ij->dikjl", shapings, spreads, np.eye(count))
        roots = roots.reshape(len(roots), lagged.shape[1], -1)
        inner, cross = np.eye(lagged.shape[1]) + roots.mT @ (lagged.T @ lagged) @ roots, y @ lagged @ roots
        explained = (cross * np.linalg.solve(inner, cross[..., None])[..., 0]).sum(axis=1)
        factors = -((len(y) - 1) * np.log1p(-explained / (y @ y)) + np.linalg.slogdet(inner)[1]) / 2
        odds = sum(prior.log_odds(others, SOURCES, prior.FIRST_LINK) for others in range(count))
        evidence.append(odds + logsumexp(factors) - np.log(len(factors)))
    return np.exp(evidence - logsumexp(evidence)) @ sets


def fitted(values):
    return SSBMA(lags=LAGS).fit(values, SOURCES, forbidden=[SOURCES])


@pytest.mark.parametrize(("likeness", "mean", "largest"), [(0.0, 0.13, 0.55), (0.9, 0.07, 0.25)])
def test_probabilities_are_near_those_of_exhaustive_enumeration(likeness, mean, largest):
    """The fit tunes the shared filter where the sum integrates it, which favours a lone weak link."""
    problems = [weak_links(seed, likeness) for seed in range(5)]
    exact = np.array([enumerated(values) for values in problems])
    scores = np.array([fitted(values).scores[:SOURCES] for values in problems])
    assert ((exact > 0.1) & (exact < 0.9)).sum() >= 4  # the problems leave real doubt
    assert np.abs(scores - exact).mean() < mean
    assert np.abs(scores - exact).max() < largest
    assert np.corrcoef(scores.ravel(), exact.ravel())[0, 1] > 0.93


@pytest.mark.parametrize(("coupling", "factor"), [(0.0, 1.0), (0.8, 1.5 / 0.2)])
def test_a_lone_link_is_likelier_where_the_other_signals_have_sources(coupling, factor, monkeypatch):
    values = np.random.default_rng(0).standard_normal((300, 8))
    for signal in range(3, 8):
        values[1:, signal] += coupling * values[:-1, signal - 1]
    learnt = logit(identify_network(values, jobs=1).scores[1, 0])
    monkeypatch.setattr(prior, "SECOND_LINK", prior.FIRST_LINK)
    fixed = logit(identify_network(values, jobs=1).scores[1, 0])
    assert learnt - fixed == pytest.approx(np.log(factor), abs=0.02)
