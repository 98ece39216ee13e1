"""SSBMA on pure noise and on small vector autoregressions: python -m tests.readings.small_networks."""

import numpy as np

from estimators import identify_network

GRAPHS, ROWS, WARM_UP = 200, 300, 100
_R = 2**0.5
# (target, source, lag): weight
SYSTEMS = {
    "Five nodes, an oscillator and a loop": {
        **{(0, 0, 1): 0.95 * _R, (0, 0, 2): -0.9025, (1, 0, 2): 0.5, (2, 0, 3): -0.4, (3, 0, 2): -0.5},
        **{(3, 3, 1): 0.25 * _R, (3, 4, 1): 0.25 * _R, (4, 3, 1): -0.25 * _R, (4, 4, 1): 0.25 * _R},
    },
    "Four nodes, a chain and a shortcut": {
        **{(0, 0, 1): 0.7, (0, 1, 1): -0.8, (1, 1, 1): 0.8, (1, 3, 1): 0.8},
        **{(2, 2, 1): 0.5, (2, 1, 2): 0.5, (2, 3, 3): 0.6, (3, 3, 1): 0.4},
    },
}


def found_links(data: np.ndarray) -> set[tuple[int, int]]:
    return {(i, j) for i, j in np.argwhere(identify_network(data, jobs=1).adjacency).tolist() if i != j}


def f1(system: dict[tuple[int, int, int], float], rng: np.random.Generator) -> float:
    true = {(i, j) for i, j, _ in system if i != j}
    hits = total = 0
    for _ in range(GRAPHS):
        data = rng.standard_normal((WARM_UP + ROWS, 1 + max(system)[0]))
        for t in range(3, len(data)):
            for (i, j, lag), weight in system.items():
                data[t, i] += weight * data[t - lag, j]
        found = found_links(data[WARM_UP:])
        hits, total = hits + len(found & true), total + len(found) + len(true)
    return 2 * hits / total


def main() -> None:
    rng = np.random.default_rng(1)
    empty = np.mean([not found_links(rng.standard_normal((ROWS, 8))) for _ in range(GRAPHS)])
    print(f"Pure noise, 8 nodes: {empty:.1%} of {GRAPHS} graphs are empty")
    for name, system in SYSTEMS.items():
        print(f"{name}: F1 {f1(system, rng):.3f}")


if __name__ == "__main__":
    main()
