import control
import numpy as np
import pytest

from generators import ControlSystem

PLANT = control.tf([[[1], [0], [0.5, 0.2]]], [[[1, -0.5], [1], [1, -0.3, 0.4]]], 0.1)
NOISE = control.tf([1, 0.4], [1, -0.7], 0.1)


def draw(**settings):
    return ControlSystem(burn_in=0, **settings).draw(np.random.default_rng(0))


def test_the_output_is_python_controls_response():
    run = draw(system=PLANT, noise=NOISE)
    expected = control.forced_response(NOISE, U=run.innovations).outputs
    expected += sum(control.forced_response(PLANT[0, j], U=run.test[:, j]).outputs for j in (0, 2))
    assert np.allclose(run.test[:, -1], expected)
    assert run.support.tolist() == [True, False, True, True]
    response = control.forced_response(PLANT[0, 0] / NOISE, U=np.eye(201)[0]).outputs
    assert np.allclose(run.impulse_responses[0], response)


def test_white_output_noise_leaves_the_own_past_out():
    assert draw(system=PLANT).support.tolist() == [True, False, True, False]


def test_several_outputs_make_a_network_with_the_systems_names_in_any_basis():
    system = control.ss(np.diag([0.5, 0.2]), np.diag([1, 1e-4]), np.eye(2), 0, True)
    system = control.similarity_transform(system, [[1, 0.3], [-0.7, 2]])
    run = draw(system=control.ss(system, inputs=["valve", "fan"], outputs=["level", "heat"]))
    assert (run.target, run.inputs, run.names) == (None, (0, 1), ("valve", "fan", "level", "heat"))
    assert np.array_equal(run.support, np.eye(4, k=-2))
    assert run.innovations.shape == run.test.shape


def test_noise_alone_is_a_network_without_inputs():
    A = np.array([[0.5, 0.0], [0.3, -0.2]])
    run = draw(noise=control.ss(A, A, np.eye(2), np.eye(2), True))
    assert np.allclose(run.test[1:], run.test[:-1] @ A.T + run.innovations[1:])
    assert np.array_equal(run.support, A != 0)
    assert np.allclose(run.impulse_responses[:, :, 1], A)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "give a python-control system"),
        ({"system": [1, 2]}, "StateSpace or a TransferFunction"),
        ({"system": control.tf([1], [1, 1])}, "continuous time"),
        ({"system": control.tf([1], [1, -1.1], True)}, "stable"),
        ({"system": NOISE}, "strictly proper"),
        ({"system": PLANT, "noise": 2 * NOISE}, "monic"),
        ({"system": PLANT, "noise": control.tf([1, 2], [1, 0], True)}, "minimum phase"),
    ],
)
def test_unsuitable_systems_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        ControlSystem(**settings)
