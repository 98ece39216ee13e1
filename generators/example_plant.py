"""The tutorial's plant log: `python -m generators.example_plant plant.csv`.

A stirred tank. The pump raises the level and, bringing cold water, lowers the temperature; the heater raises
it; a long pipe delays the outlet's temperature. The room's humidity has nothing to do with any of them.
"""

import argparse

import numpy as np
import pandas as pd

SAMPLE_SECONDS = 10
SETTLING_ROWS = 200
LEAK, LEAK_ROW = 2.0, 720
LEVELS = {"heater": 40.0, "pump": 55.0, "humidity": 45.0, "level": 120.0, "tank": 60.0, "outlet": 54.0}
NOISE = {"heater": 2.5, "pump": 2.0, "humidity": 0.5, "level": 0.4, "tank": 0.25, "outlet": 0.2}
POLES = {"heater": 0.8, "pump": 0.8, "humidity": 0.7, "level": 0.9, "tank": 0.85, "outlet": 0.6}
LINKS = [  # source, target, lag, weight
    ("pump", "level", 1, 0.15),
    ("heater", "tank", 3, 0.08),
    ("pump", "tank", 1, -0.04),
    ("tank", "outlet", 9, 0.36),
]


def plant_log(rows: int = 1200, seed: int = 0, next_day: bool = False) -> pd.DataFrame:
    """x(t) = pole * x(t - 1) + the sum of weight * source(t - lag) + noise, about each signal's level.

    `rows` is the length of the log, and `seed` chooses its noise. On the `next_day` the noise is new, and the
    tank springs a leak at 10:00.
    """
    rng = np.random.default_rng([seed, 1] if next_day else seed)
    signals = {name: size * rng.standard_normal(SETTLING_ROWS + rows) for name, size in NOISE.items()}
    signals["level"][SETTLING_ROWS + LEAK_ROW :] -= LEAK * next_day
    for now in range(max(lag for _, _, lag, _ in LINKS), SETTLING_ROWS + rows):
        for name, pole in POLES.items():
            signals[name][now] += pole * signals[name][now - 1]
        for source, target, lag, weight in LINKS:
            signals[target][now] += weight * signals[source][now - lag]
    log = (pd.DataFrame(signals) + pd.Series(LEVELS)).iloc[SETTLING_ROWS:].round(2)
    return log.set_axis(
        pd.date_range(f"2025-01-0{6 + next_day} 08:00", periods=rows, freq=f"{SAMPLE_SECONDS}s", name="time")
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        prog="python -m generators.example_plant", description="Write a plant log."
    )
    parser.add_argument("file", help="a CSV file that does not exist yet")
    parser.add_argument("--next-day", action="store_true", help="another day, on which the tank leaks")
    arguments = parser.parse_args()
    try:
        plant_log(next_day=arguments.next_day).to_csv(arguments.file, mode="x")
    except OSError as error:
        parser.exit(1, f"error: {error}\n")
