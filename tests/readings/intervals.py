"""How often SSBMA's 95% intervals hold the true gains and responses: python -m tests.readings.intervals."""

import numpy as np
from joblib import Parallel, delayed
from scipy.signal import lfilter

from bench.config.components import build
from bench.config.compose import compose_jobs, config_loader
from estimators import SSBMA, Model, Network, identify_network
from generators.faults import Faulty
from tests.estimators.dynamics.test_coverage import judged

SEED, SIZES, LAGS, STEPS = 2027, (500, 5000), 400, 81
CONFIGS = {  # the overrides, and how many systems
    "`mc1`": ("generator=mc1", 48),
    "`mc3`": ("generator=mc3", 48),
    "`dead_time`": ("generator=dead_time", 48),
    "`plant`": ("generator=plant", 10),
    "`plant`, `hidden`": ("generator=plant faults=[hidden]", 10),
    "`plant`, `sensor_noise`": ("generator=plant faults=[sensor_noise]", 10),
}


def from_taps(taps, inputs=()):
    return Network([Model(row, target, noise_variance=1.0) for target, row in enumerate(taps)], inputs)


def configured(overrides, rows):
    with config_loader(None) as loader:
        arguments = [*overrides.split(), f"n_samples={rows}", f"++generator.response_lags={LAGS}"]
        config = compose_jobs(loader, arguments, False)[0].config
    faults = {name: build(fault, name, ("spoil",)) for name, fault in (config.get("faults") or {}).items()}
    generator = Faulty(build(config["generator"], "generator", ("draw",)), faults)

    def fit(rng):
        draw = generator.draw(rng)
        if draw.target is None:
            return from_taps(draw.impulse_responses), identify_network(draw.fit, jobs=1)
        model = SSBMA().fit(draw.fit, draw.target)
        taps = np.zeros((len(draw.impulse_responses), *draw.impulse_responses.shape))
        taps[model.target], inputs = draw.impulse_responses, tuple(set(range(len(taps))) - {model.target})
        truth = from_taps(taps, inputs)
        return truth, Network([model if m.target == model.target else m for m in truth.models], inputs)

    return fit


def slow(upsets, rows):
    """A first-order plant with a time constant of 10 to 60 samples, read with noise of 2 to 30%."""

    def fit(rng):
        pole, (u, upset, noise) = np.exp(-1 / rng.uniform(10, 60)), rng.standard_normal((3, rows + LAGS))
        taps = np.zeros((2, 2, 3))
        taps[1, 1, 1], taps[1, 0, 2] = pole, rng.uniform(0.5, 2) * (1 - pole)
        x = lfilter(taps[1, 0], [1, -pole], u + upsets * upset)
        data = np.c_[u, x + rng.uniform(0.02, 0.3) * x.std() * noise][LAGS:]
        return from_taps(taps, (0,)), identify_network(data, inputs=[0], jobs=1)

    return fit


def compared(fit, run):
    """(true, mean, lower, upper) of the gains; and of the step and impulse responses, early and late."""
    truth, found = fit(np.random.default_rng([SEED, run]))
    steady = (network.gains().query("kind == 'steady'") for network in (truth, found))
    table = next(steady).merge(next(steady), on=["source", "target"], suffixes=("_true", ""))
    rows = [[table[["gain_true", "gain", "lower", "upper"]].to_numpy().T], [], [], [], []]
    for source, target in table[["source", "target"]].to_numpy():
        for place, kind in ((1, "step"), (3, "impulse")):
            band, exact = (network.response(source, target, STEPS, kind) for network in (found, truth))
            curves = np.array([exact.mean, band.mean, band.lower, band.upper])
            rows[place].append(curves[:, np.argmax(np.abs(exact.mean) > 1e-9) : STEPS // 2 + 1])
            rows[place + 1].append(curves[:, STEPS // 2 + 1 :])
    return rows


def main():
    systems = {
        name: ([configured(text, rows) for rows in SIZES], runs) for name, (text, runs) in CONFIGS.items()
    }
    for name, upsets in (("Slow, disturbed", 0.3), ("Slow", 0.0)):
        systems[name] = [slow(upsets, rows) for rows in SIZES], 60
    for name, (fits, runs) in systems.items():
        scores = []
        for fit in fits:
            results = Parallel(-1)(delayed(compared)(fit, run) for run in range(runs))
            with np.errstate(invalid="ignore", divide="ignore"):
                scores.append(
                    [judged([row for rows in part for row in rows]) for part in zip(*results, strict=True)]
                )
        shares, widths = np.transpose(scores)
        cells = [", ".join(f"{100 * share:.0f}" for share in both) for both in shares]
        cells.insert(1, ", ".join(f"{width:.1f}" for width in widths[0]))
        print(f"| {name}, {runs} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
