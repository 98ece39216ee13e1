import control
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from generators import CommonDriverNetwork, RandomNetwork
from generators.systems.modules import Modules
from generators.systems.random_systems import RandomSystems, modal_matrix
from tests.settings import FEEDBACK

pytestmark = pytest.mark.filterwarnings("ignore::scipy.signal.BadCoefficients")


def bank(modules):
    return control.append(
        *(control.ss(control.tf(b, [1, *a], True)) for b, a in zip(modules.b, modules.a, strict=True))
    )


def closed_loop(loop):
    """(I - G)^-1, by python-control."""
    nodes, edges = np.eye(loop.n_nodes), bank(loop.modules)
    G = control.ss(edges.A, edges.B @ nodes[loop.sources], nodes[:, loop.targets] @ edges.C, 0, True)
    return control.feedback(control.ss([], [], [], nodes, True), G, sign=1)


@pytest.mark.parametrize("settings", [{}, {"modules": "rational"}, {"noise_order": 3}, FEEDBACK])
def test_simulation_agrees_with_python_control(settings):
    generator, rng = RandomNetwork(**settings), np.random.default_rng(1)
    network, _ = generator.system(rng)
    noise = rng.standard_normal((80, generator.n_nodes))
    coloured = noise.T
    if generator.noise_order:
        coloured = coloured + control.forced_response(bank(network.colour), U=noise.T).outputs
    reference = closed_loop(network.loop)
    assert abs(reference.poles()).max() < generator.max_radius
    assert np.allclose(network.simulate(noise).T, control.forced_response(reference, U=coloured).outputs)


@pytest.mark.parametrize(
    "settings", [{}, {"noise_order": 3, "response_lags": 150}, FEEDBACK | {"response_lags": 150}]
)
def test_the_true_predictor_leaves_the_true_innovations(settings):
    run = RandomNetwork(**settings).draw(np.random.default_rng(2))
    lags = np.arange(run.impulse_responses.shape[2])
    predicted = np.einsum("ijk,tkj->ti", run.impulse_responses, run.test[np.arange(300, 400)[:, None] - lags])
    assert np.allclose(run.test[300:400] - predicted, run.innovations[300:400], atol=1e-5)
    assert np.array_equal(run.support, run.impulse_responses.any(axis=2))
    assert (run.support.diagonal() == bool(settings)).all()


@pytest.mark.parametrize(("modules", "share"), [("fir", 0.024), ("rational", 0.16)])
def test_stability_is_judged_rightly_and_holds_for_the_expected_share(modules, share):
    loops = list(RandomNetwork(modules=modules).loops(np.random.default_rng(0), 1500))
    stable = [loop.is_stable(1.0) for loop in loops]
    assert np.mean(stable) == pytest.approx(share, abs=3 * np.sqrt(share / 1500))
    assert stable[:25] == [abs(closed_loop(loop).poles()).max() < 1 for loop in loops[:25]]


def test_modal_systems_become_the_same_transfer_functions():
    rng = np.random.default_rng(0)
    poles, (B, C) = RandomSystems().poles(rng, 10, 5), rng.standard_normal((2, 10, 5))
    modules, circle = Modules.from_modal(poles, B, C), np.exp(1j * np.linspace(0, np.pi, 20001))
    values = modules.at(circle)
    for row in range(10):
        reference = control.ss(modal_matrix(poles[row]), B[row, :, None], C[row], 0, True)
        assert np.allclose(values[row, ::2000], reference(circle[::2000]))
    assert np.allclose(modules.peak_gains(), abs(values).max(axis=1), rtol=0.05)


def test_the_papers_network_has_14_edges_and_one_system_for_all_sizes():
    short, long = (RandomNetwork(n_samples=rows).draw(np.random.default_rng(0)) for rows in (12, 96))
    assert short.support.sum() == 14 and short.fit.shape == (15, 8) and short.target is None
    assert np.array_equal(short.impulse_responses, long.impulse_responses)
    assert np.array_equal(short.fit, long.fit[:15])


def test_the_feedback_network_has_loops():
    for seed in range(5):
        support = RandomNetwork(**FEEDBACK).draw(np.random.default_rng(seed)).support
        assert support.sum() == 32 + 16
        assert connected_components(support, connection="strong")[0] < 16


@pytest.mark.parametrize("modules", ["fir", "rational"])
def test_scaled_networks_are_stable(modules):
    for seed in range(3):
        network, _ = RandomNetwork(n_nodes=12, modules=modules).system(np.random.default_rng(seed))
        assert abs(closed_loop(network.loop).poles()).max() < 1
    large = RandomNetwork(n_nodes=1000, density=0.002, modules=modules, response_lags=3, n_test=200)
    run = large.draw(np.random.default_rng(0))
    assert run.support.sum() == 1998
    assert run.fit.std(axis=0).max() < 10


def test_hidden_drivers_correlate_the_nodes_and_the_innovations_are_the_best_possible():
    generator = CommonDriverNetwork(n_nodes=4, driven_share=1, min_variance=0.25, noise_order=1, n_test=20000)
    run = generator.draw(np.random.default_rng(0))
    past = np.hstack([run.test[300 - lag : -lag] for lag in range(1, 31)])
    residuals = run.test[300:] - past @ np.linalg.lstsq(past, run.test[300:])[0]
    assert ((residuals - run.innovations[300:]).var(axis=0) < 0.02 * residuals.var(axis=0)).all()
    assert abs(np.corrcoef(residuals.T) - np.eye(4)).max() > 0.2
    assert run.support.sum() == 3 + 4


def test_a_network_may_have_no_edges():
    for settings in ({}, {"modules": "rational", "max_gain": 1}, {"n_nodes": 20}):
        assert not RandomNetwork(density=0, **settings).draw(np.random.default_rng(0)).support.any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_nodes": 1001}, "from 2 to 1000"),
        ({"modules": "iir"}, "'fir' or 'rational'"),
        ({"density": 1.5}, "density"),
        ({"density": 1, "max_attempts": 100}, "no stable network"),
        ({"n_nodes": 100, "scale_from": 101}, "too many to redraw"),
    ],
)
def test_bad_recipes_end_in_a_clear_error(settings, message):
    with pytest.raises(ValueError, match=message):
        RandomNetwork(**settings).draw(np.random.default_rng(0))
