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
_LARGER_BUDGETS = {("ssglar", "500 x 160"): {"U": 1030, "MB": 630}}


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


def _log(name: str, experiment: str, rows: int, faults: str, *overrides: str) -> Case:
    settings = [f"n_samples={rows}", f"faults=[{faults}]", "severity=1", *overrides]
    return Case(name, "fits:log", {"experiment": experiment, "overrides": settings}, 200, {"U": 400})


def _feature(name: str, feature: str, rows: int, signals: int) -> Case:
    arguments = {"feature": feature, "rows": rows, "signals": signals}
    return Case(f"{name}, {rows:,} x {signals}", "features:answer", arguments, 60)


_ESTIMATORS = [
    *(_fit(name, keys, "mc1 mc2 mc3", 4, **budget) for keys, (name, budget) in _OURS.items()),
    *(_fit(f"`{key}` alone", key, "mc1 mc2 mc3", 4) for key in _PEM.split(",")),
    *(_fit(f"`{key}`, one record of `mc1`", key, "mc1", 1) for key in ("granger", "pcmci", "group_lasso")),
    Case("A whole run: draw, nine fits, scores", "fits:whole_run", {"runs": 4}, 60, {"U": 60, "MB": 500}),
]
_SCALING = [
    _fit(f"{name}, {size}", keys, "mc1", 1, override, **_LARGER_BUDGETS.get((keys, size), {}))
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
    _network("SSBMA", "ssbma", 1, rows=2000, nodes=1000, limit=900, budget={"U": 60_000, "MB": 3000}),
]
_SEVEN = ("generator.n_nodes=7", "generator.density=0.25")
_LOGS = [
    _log(
        "An hourly year with daily and weekly cycles, 8,760 x 7", "robustness", 8760, "working_week", *_SEVEN
    ),
    _log("The same, with weather and outages", "robustness", 8760, "working_week,weather,outages", *_SEVEN),
    _log("Missing cells, dropouts and outages, 5,000 x 10", "robustness", 5000, "missing,dropouts,outages"),
    _log(
        "Dead times of up to 150, 5,000 x 16",
        "dead_time",
        5000,
        "",
        "generator.max_dead_time=150",
        "++generator.min_active=5",
    ),
    _log("100 records, 5,000 x 10", "robustness", 5000, "record_levels", "faults.record_levels.records=100"),
]
_FEATURES = [
    _feature(name, feature, rows, signals)
    for name, feature, reads_rows in [
        ("Forecast with intervals", "forecast", True),
        ("Simulation", "simulate", True),
        ("One-step predictions", "predict", True),
        ("Scores on new data, by `check`", "check", True),
        ("Step responses to one source, with bands", "steps", False),
        ("Responses to one shock, with bands", "shocks", False),
        ("Table of all gains", "gains", False),
        ("Variance shares", "variance_shares", False),
        ("Influence by frequency", "influence", False),
        ("`to_control`", "to_control", False),
        ("`to_control`, reduced to 10 states", "reduced", False),
    ]
    for rows, signals in [(1000, 8), (10_000, 8), (1000, 80)]
    if reads_rows or rows == 1000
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
    *(
        Case(name, f"peers.{name}:measure", limit=240, seeded=False)
        for name in ("armax", "spice", "granger", "pcmci", "impulse", "var")
    ),
    *(
        Case(f"PCMCI+ with {faults}", "peers.pcmci:spoilt", {"faults": faults}, 600, seeded=False)
        for faults in ("cycle,missing", "trend,steps,spikes", "weather,hidden,outages")
    ),
    Case("two cores", "fits:two_cores", {"runs": 5}, 60),
    Case("harness", "harness:measure", limit=240, seeded=False),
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
    "logs": Section(
        "Logs of real shapes",
        "SSBMA on one core, on our generators under their faults. Times are for each modelled signal.",
        _LOGS,
    ),
    "features": Section(
        "What a network answers",
        "On one core, from SSBMA's fit to 1,000 rows of `feedback`, which is not timed. Sizes are of the new "
        "data, and curves have 50 steps.",
        _FEATURES,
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
        "On seeds of their own. Those in `tests/timing/peers/requirements.txt` run under `$PEER_PYTHON`. "
        "The races with statsmodels' VAR, whose order AIC chooses, leave out both fits.",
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
