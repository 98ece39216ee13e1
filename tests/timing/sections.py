"""Every case of the benchmark, with its budget and time limit."""

from typing import Any

from .cases import Case, Section

_PEM = "pem_bic,pem_val,pem_oracle,pem_bic_or2,pem_val_or2"
_OURS = {
    "ssbma": ("SSBMA", {"U": 30}),
    "sseh": ("SSEH", {"U": 25}),
    "sseh_suboptimal": ("Suboptimal SSEH", {}),
    "ssglar": ("SSGLAR", {"U": 45}),
    "glar": ("GLAR", {"U": 10}),
    _PEM: ("The five PEM variants together", {"U": 150}),
    "spice": ("SPICE", {}),
    "arx": ("ARX + AIC", {}),
}
_LARGER = {"5,000 x 16": "n_samples=5000", "500 x 160": "generator.n_inputs=159"}


def _fit(name: str, keys: str, experiments: str, runs: int, *overrides: str, **budget: float) -> Case:
    arguments = {"keys": keys, "experiments": experiments.split(), "runs": runs, "overrides": overrides}
    return Case(name, "fits:single_output", arguments, budget=budget)


def _network(name: str, key: str, runs: int, rows: int = 500, nodes: int = 16, **fields: Any) -> Case:
    overrides = [f"n_samples={rows}", f"generator.n_nodes={nodes}", f"generator.density={2 / nodes}"]
    arguments = {"key": key, "runs": runs, "overrides": overrides}
    return Case(f"{name}, {rows:,} x {nodes}", "fits:network", arguments, **fields)


def _study(arguments: str, function: str = "study", **budget: float) -> Case:
    name = f"`bench {arguments}`" if function == "study" else f"`bench.report` of `{arguments}`"
    return Case(name, f"commands:{function}", {"arguments": arguments.split()}, 60, budget)


def _sized(name: str, function: str, rows: int, signals: int, limit: float = 40, **budget: float) -> Case:
    return Case(f"{name}, {rows:,} x {signals}", function, {"rows": rows, "signals": signals}, limit, budget)


def _read(suffix: str, rows: int, signals: int) -> Case:
    arguments = {"rows": rows, "signals": signals, "suffix": suffix}
    return Case(f"Reading {suffix}, {rows:,} x {signals}", "files:read", arguments)


_ESTIMATORS = [
    *(_fit(name, keys, "mc1 mc2 mc3", 4, **budget) for keys, (name, budget) in _OURS.items()),
    *(_fit(f"`{key}` alone", key, "mc1 mc2 mc3", 4) for key in _PEM.split(",")),
    *(_fit(f"`{key}`, one record of `mc1`", key, "mc1", 1) for key in ("granger", "pcmci", "group_lasso")),
    Case("A whole run: draw, nine fits, scores", "fits:whole_run", {"runs": 4}, 60, {"U": 250, "MB": 500}),
]
_SCALING = [
    _fit(f"{name}, {size}", keys, "mc1", 1, override)
    for keys, (name, _) in _OURS.items()
    for size, override in _LARGER.items()
]
_NETWORKS = [
    _network("SSBMA", "ssbma", 1),
    _network("SSEH", "sseh", 1),
    _network("SPICE", "spice", 5),
    _network("SSBMA", "ssbma", 1, rows=5000),
    _network("SPICE", "spice", 2, rows=5000),
    _network("SPICE", "spice", 1, nodes=160),
    _network("SSBMA", "ssbma", 1, rows=2000, nodes=100, limit=150, budget={"U": 25_000, "MB": 2000}),
]
_GENERATORS = [
    Case(f"{kind}, {rows:,} x {signals}", "draws:draw", {"kind": kind, "rows": rows, "signals": signals})
    for kind in (
        "Random ARMAX system",
        "FIR network",
        "Rational network",
        "Network with common drivers",
        "python-control system",
        "Recorded file",
    )
    for rows, signals in [(500, 16), (5000, 16), (500, 160)]
]
_FILES = [
    *(_read(".csv", rows, signals) for rows, signals in [(10_000, 20), (100_000, 20), (10_000, 200)]),
    *(_read(suffix, rows, 20) for suffix, rows in [(".xlsx", 2000), (".mat", 10_000), (".npy", 10_000)]),
    *(
        _sized("Network report", "files:network_report", *size)
        for size in [(1000, 8), (10_000, 8), (1000, 80)]
    ),
    Case("Report of both papers", "files:study_report", {"runs": 300, "nodes": 8}),
    Case("The same, 10 times the runs and nodes", "files:study_report", {"runs": 3000, "nodes": 80}),
]
_EVERY_LOOP = f"experiment=mc1 runs=1 jobs=1 estimators=[{','.join(_OURS)}]".split()
_COMMANDS = [
    *(
        Case(f"`{name} --help`", "commands:command", {"arguments": [name, "--help"]}, 10, {"s": 1}, False)
        for name in ("bench", "bench.identify")
    ),
    Case("Compiling, at first use", "commands:compiling", {"arguments": _EVERY_LOOP}, 90, {"s": 10}),
    _study("experiment=mc3 runs=20", MB=500),
    *(_study(f"experiment=mc3 runs=2 estimators=[ssbma] {override}") for override in _LARGER.values()),
    _study("experiment=spice1", s=15),
    _study("experiment=spice2", s=15),
    _study("experiment=spice1 runs=2", "redraw"),
    _sized("`bench.identify`", "commands:identify", 500, 5, s=6),
    _sized("`bench.identify`", "commands:identify", 5000, 5),
    _sized("`bench.identify`", "commands:identify", 500, 50),
    _sized("`bench.identify`", "commands:identify", 1_000_000, 20, 150, s=30, MB=2000),
]
_DIRECT = [
    Case(name, f"direct:{name.lower()}", limit=60) for name in ("SSEH", "SSGLAR", "GLAR", "PEM", "SPICE")
]
_PEERS = [
    Case(module.rpartition(".")[2], f"{module}:measure", limit=240, seeded=False)
    for module in ("peers.armax", "peers.spice", "peers.granger", "peers.pcmci", "peers.impulse", "harness")
]

SECTIONS = {
    "estimators": Section(
        "One fit, 500 x 16",
        "Means over the same four records from each of `mc1`, `mc2` and `mc3`, on one core. Quality is a "
        "mean over a case's fits, geometric for the excess error.",
        _ESTIMATORS,
    ),
    "scaling": Section("Ten times the rows, or the signals", "One record from `mc1`, on one core.", _SCALING),
    "networks": Section(
        "Whole networks", "`identify_network` on all cores, on `feedback` with two edges a node.", _NETWORKS
    ),
    "generators": Section(
        "Generators", "One draw: its system, and its records to fit and to test.", _GENERATORS
    ),
    "files": Section("Files and reports", "Through the library, without the fitting.", _FILES),
    "commands": Section("Commands", "`python -m ...` from start to exit, with an empty store.", _COMMANDS),
    "direct": Section(
        "Beside the direct forms",
        "The equations as they are written, in `tests/direct/`, on the same record and one core.",
        _DIRECT,
        "ratios",
    ),
    "peers": Section(
        "Beside peers",
        "On seeds of their own. Those in `tests/timing/peers/requirements.txt` run under `$PEER_PYTHON`.",
        _PEERS,
        "ratios",
    ),
    "blas": Section(
        "Where the main job's time goes",
        "The program counter at each tick of the kernel's profiling timer, over six whole runs. Operations "
        "are not counted. No routine outruns a large `dgemm`, and code outside BLAS and LAPACK stays far "
        "below it, so their share of the time is about the most that the job reaches of the `dgemm` rate.",
        [Case("Main job", "fits:main_job_shares", {"runs": 2}, 60)],
        "shares",
    ),
}
