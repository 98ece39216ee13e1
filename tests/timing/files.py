"""A user's file: making one, reading it, and reporting on it. The report of a study is timed here too."""

from pathlib import Path

import numpy as np
import pandas as pd

from generators import RandomNetwork

from .cases import Timing
from .isolation import isolated

Edges = set[tuple[str, str]]


def recording(seed: int, rows: int, signals: int) -> tuple[pd.DataFrame, Edges]:
    """A network with about two edges into each node, to five decimals as a logger would keep it."""
    generator = RandomNetwork(n_samples=rows, n_nodes=signals, density=min(0.25, 2 / signals))
    draw = generator.draw(np.random.default_rng(seed))
    frame = pd.DataFrame(np.round(draw.fit[-rows:], 5), columns=[f"s{i}" for i in range(signals)])
    return frame, {
        (f"s{source}", f"s{target}") for target, source in np.argwhere(draw.support) if source != target
    }


def write(seed: int, rows: int, signals: int, path: Path) -> tuple[float, Edges]:
    """Write a recording, and return the sum of its values and its true edges."""
    frame, edges = recording(seed, rows, signals)
    if path.suffix == ".csv":
        table, header = np.column_stack([np.arange(rows), frame]), ",".join(["time", *frame.columns])
        np.savetxt(path, table, ["%d"] + ["%.5f"] * signals, ",", header=header, comments="")
    elif path.suffix == ".xlsx":
        frame.to_excel(path, index=False)
    elif path.suffix == ".mat":
        from scipy.io import savemat

        savemat(path, {"data": frame.to_numpy()})
    else:
        np.save(path, frame.to_numpy())
    return float(frame.to_numpy().sum()), edges


def read(seed: int, rows: int, signals: int, suffix: str) -> Timing:
    from generators.files import read_signals

    small, path = Path(f"small{suffix}"), Path(f"signals{suffix}").absolute()
    write(seed, 50, 3, small)
    read_signals(small)  # imports the format's library
    (total, _), _ = isolated(
        f"{__name__}:write", {"seed": seed, "rows": rows, "signals": signals, "path": path}, None
    )
    timing = Timing()
    with timing.running():
        (record,) = read_signals(path).records
    same = record.shape == (rows, signals) and np.isclose(record.to_numpy().sum(), total, rtol=1e-9)
    timing.quality = (
        f"{path.stat().st_size / 1e6:.1f} MB; shape and sum {'as written' if same else '**differ**'}"
    )
    return timing


def network_report(seed: int, rows: int, signals: int) -> Timing:
    from estimators import SPICE, assess
    from reports.network import render_report

    assessment = assess(recording(seed, rows, signals)[0], SPICE(lags=3))
    timing = Timing()
    with timing.running():
        page = render_report(assessment, "benchmark")
    timing.quality = f"{page.count('<img')} figures, {len(page) / 1e6:.1f} MB"
    return timing


def study_report(seed: int, runs: int, nodes: int) -> Timing:
    """The layout of both papers' report, on made-up scores."""
    from reports.study import write_report
    from tests.reports.study.made_up import PAPER, made_up_job

    sizes = [12 * 2**i for i in range(7)]
    jobs = [made_up_job(name, PAPER, runs, seed=seed) for name in ("mc1", "mc2", "mc3")]
    jobs += [
        made_up_job(name, ["spice"], runs // 6, sizes, nodes, seed, unknowns=24)
        for name in ("spice1", "spice2")
    ]
    timing = Timing()
    with timing.running():
        write_report(jobs, Path("report"))
    rows, figures = sum(len(job.table) for job in jobs), len(list(Path("report/figures").glob("*.pdf")))
    timing.quality = f"{rows:,} rows, {figures} figures as PDF and PNG"
    return timing
