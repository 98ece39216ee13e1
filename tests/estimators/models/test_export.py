import control
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators import ARX, Model, Network
from estimators.diagnostics.stability import loop_radius
from generators.example_plant import plant_log


def random_network(seed, gain=0.25):
    """Four signals with loops and unequal memories. b is an input, and b -> c -> a act at lag 0."""
    rng = np.random.default_rng(seed)
    taps = [
        gain * rng.standard_normal((4, n + 1)) * (rng.random((4, 1)) < 0.7) for n in rng.integers(1, 5, 4)
    ]
    for row in taps:
        row[:, 0] = 0
    taps[1][:], taps[2][1, 0], taps[0][2, 0] = 0, 0.7, -0.4
    return Network([Model(row, i, names="abcd", sample_time=0.5) for i, row in enumerate(taps)], (1,))


def test_a_model_simulates_as_python_control_does():
    log = plant_log(400)
    model = ARX().fit(log, "tank", direct=["pump"])
    system = model.to_control()
    assert system.dt == 10
    assert system.input_labels == ["heater", "pump", "humidity", "level", "outlet", "e_tank"]
    assert system.output_labels == ["tank"]
    inputs = (log - model.means).assign(e_tank=0.0)[system.input_labels].to_numpy().T
    simulated = control.forced_response(system, inputs=inputs).outputs[0] + model.means[model.target]
    np.testing.assert_allclose(simulated, model.predict(log, horizon=None), rtol=1e-10)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 10_000))
def test_a_network_driven_by_noise_has_that_noise_as_its_prediction_errors(seed):
    network = random_network(seed)
    system = network.to_control()
    assert (system.input_labels, system.output_labels) == (["b", "e_a", "e_c", "e_d"], ["a", "c", "d"])
    inputs = np.random.default_rng(seed).standard_normal((4, 25))
    data = np.insert(control.forced_response(system, inputs=inputs).outputs, 1, inputs[0], axis=0).T
    errors = data - network.predict(data)
    np.testing.assert_allclose(errors[:, [0, 2, 3]].T, inputs[1:], atol=1e-9 * np.abs(data).max())


@pytest.mark.parametrize("gain", [0.15, 0.35, 0.8])
def test_the_loop_radius_is_the_largest_pole(gain):
    network = random_network(3, gain)
    assert loop_radius(network.models) == pytest.approx(np.abs(network.to_control().poles()).max(), rel=2e-3)


def test_names_that_python_control_rejects_or_would_merge():
    taps = np.zeros((4, 2))
    taps[:, 1] = [1, 2, 3, 0]
    system = Model(taps, names=["FIC.101", "FIC_101", "e_T [°C]", "T [°C]"]).to_control()
    assert system.input_labels == ["FIC_101_", "FIC_101", "e_T [°C]", "e_T [°C]_"]
    assert [system["T [°C]", name].dcgain() for name in system.input_labels] == [1, 2, 3, 1]


def test_a_model_without_links_or_sample_time():
    system = Model(np.zeros((2, 4))).to_control()
    assert system.dt is True
    assert system.D.tolist() == [[0, 1]]
