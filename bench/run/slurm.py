"""Send the jobs of a sweep through a Hydra launcher, such as submitit's. They meet in the store."""

import dataclasses
import os
import sys
from functools import partial

from hydra._internal.callbacks import Callbacks
from hydra.core.config_loader import ConfigLoader
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from bench.config.compose import PRIMARY, Composed
from bench.storage.collect import read_stored

from .execute import execute
from .messages import Setup
from .plan import Plan, mark_missing


def uses_launcher(job: Composed) -> bool:
    return job.with_hydra.hydra.runtime.choices["hydra/launcher"] != "basic"


def launch(loader: ConfigLoader, jobs: list[Composed], plans: list[Plan], setup: Setup) -> None:
    config = loader.load_configuration(PRIMARY, jobs[0].overrides, RunMode.MULTIRUN)
    HydraConfig.instance().set_config(config)
    os.environ["PYTHONSAFEPATH"] = (
        "1"  # submitit starts `python -m`, where the user's modules would hide ours
    )
    launcher = Plugins.instance().instantiate_launcher(
        HydraContext(loader, Callbacks(config)),
        partial(_run_job, plans, dataclasses.replace(setup, machine="the node"), list(sys.path)),
        config,
    )
    logs = config.hydra.sweep.dir
    print(f"Launching {len(jobs)} jobs; their logs are in {logs}", file=sys.stderr)
    try:
        for result in launcher.launch([job.overrides for job in jobs], initial_job_idx=0):
            _ = result.return_value  # raises what the job raised
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise OSError(
            f"a launched job did not finish: {reason}. See {logs}; the same command resumes"
        ) from error


def _run_job(plans: list[Plan], setup: Setup, path: list[str], _: DictConfig) -> None:
    sys.path[:] = path
    plan = plans[HydraConfig.get().job.num]
    # The store is read here, so that a job which the cluster stopped and queued again resumes.
    stored = read_stored(plan.outline.store, [plan.outline])
    if count := mark_missing([plan], stored):
        execute([plan], count, setup)
