"""What the harness hands to the study report."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

BINS = 10
DATA_SET = "data_set"
"""The swept key that tells the jobs of a suite apart."""
UNSETTLED = "files_changed"
"""A column that is 1 where a plugin's or a data file changed before the fit ended."""

KEYS = ["experiment", "run", "estimator", "n_samples"]
LINK_COUNTS = ["true_positives", "false_positives", "true_negatives", "false_negatives"]
MAIN_SCORES = ["seconds", "cod_1", "excess_error", *LINK_COUNTS]
"""results.csv has these even if no row knows them."""
SCORES = [*MAIN_SCORES, "mse", "last_value_cod_1", "auroc", "average_precision", "nmse", "band_coverage"]
RELIABILITY = {kind: [f"bin_{kind}_{i}" for i in range(BINS)] for kind in ("links", "true", "probability")}


@dataclass(frozen=True)
class Job:
    """The results of one experiment under one setting: a plain study, or one job of a multirun."""

    experiment: str
    config: dict[str, Any]
    """The resolved config, shown in the report."""
    swept: dict[str, Any]
    """The config values, other than the experiment, that differ between the jobs of a multirun."""
    table: pd.DataFrame
    """One row for each finished (run, estimator, size).

    It has the columns `KEYS`, `status` ("ok" or "failed") and `error` (the message), any of `SCORES`, and
    `cod_2`, `cod_3`, ... for further horizons; a score that is not known is NaN or absent. Estimators whose
    scores are probabilities also have `RELIABILITY`: for each of ten equal bins of probability, the number of
    links in it, the number of those that are true, and the sum of their probabilities. Other columns pass
    through to results.csv.
    """
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    """Any of:

    - `prior/{cubic,stable,enriched}`: (draws, points) realisations of the three priors;
    - `example/true/{taps,support}`: the truth of run 0. Taps are (signals, lags + 1) and support (signals,),
      with a leading axis over the targets for a network;
    - `example/<estimator>/<n_samples>/{taps,support}`: its estimates, shaped likewise.
    """
    planned: int = 0
    """The rows that the finished job has. With fewer in `table`, the report is marked as partial."""
    versions: dict[str, str] = field(default_factory=dict)
    unknowns: int | None = None
    """J K, the taps that each node of a network fits. If given, sample sizes are drawn as N / JK."""
