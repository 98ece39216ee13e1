"""From command-line overrides to checked configs, one for each job, through Hydra."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, cast

from hydra import initialize_config_dir
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from bench.paths import CONF, GROUPS

from .schema import SHARED, StudyConfig, check_values

PRIMARY = "study"
MAX_JOBS = 10_000


@dataclass(frozen=True)
class Composed:
    config: dict[str, Any]
    swept: dict[str, Any]
    overrides: list[str]
    with_hydra: DictConfig


@contextmanager
def config_loader(config_dir: Path | None) -> Iterator[ConfigLoader]:
    if config_dir is not None:
        _check_folder(config_dir)
    ConfigStore.instance().store(name="study_schema", node=StudyConfig)
    with initialize_config_dir(str(CONF), job_name="bench", version_base="1.3"):
        loader = GlobalHydra.instance().config_loader()
        if config_dir is not None:
            path = loader.get_search_path()
            path.append("command-line", f"file://{config_dir.resolve()}", SearchPathQuery(provider="main"))
            loader = ConfigLoaderImpl(path)
        yield loader


def compose_jobs(loader: ConfigLoader, arguments: Sequence[str], multirun: bool) -> list[Composed]:
    """All jobs are composed before any runs, so that a mistake in the last one shows at once."""
    try:
        overrides = OverridesParser.create(config_loader=loader).parse_overrides(list(arguments))
        combinations = _combinations(overrides)
    except OverrideParseException as error:
        raise ValueError(
            f"cannot read {error.override!r}: write key=value, and quote odd text as in \"key='a b'\""
        ) from error
    except HydraException as error:
        raise ValueError(str(error)) from error
    swept = [override.key_or_group for override in overrides if override.is_sweep_override()]
    if swept and not multirun:
        raise ValueError(
            f"{swept[0]} has several values: add --multirun to sweep them, or write a list as [a,b]"
        )
    if not swept:
        combinations = [list(arguments)]
    jobs = [
        job
        for each in dict.fromkeys(map(tuple, combinations))
        for job in _own_sweep(loader, list(each), swept)
    ]
    if not jobs:
        raise ValueError("the sweep is empty")
    for key in SHARED:
        if any(job.config[key] != jobs[0].config[key] for job in jobs):
            raise ValueError(f"{key} must be the same for all jobs of a multirun")
    return jobs


def _combinations(overrides: list[Any]) -> list[list[str]]:
    """Counted first, since Hydra builds them all."""
    sweeps = [each.sweep_string_iterator() for each in overrides if each.is_discrete_sweep()]
    if math.prod(len(list(islice(values, MAX_JOBS + 1))) for values in sweeps) > MAX_JOBS:
        raise ValueError(f"the sweep has over {MAX_JOBS:,} jobs; split it, and repeat draws with runs=N")
    return BasicSweeper.split_arguments(overrides, None)[0]


def _own_sweep(loader: ConfigLoader, overrides: list[str], swept: list[str]) -> list[Composed]:
    """An experiment may sweep by itself, in `hydra.sweeper.params`. The command line wins over those."""
    job, given = _compose(loader, overrides, swept), {item.partition("=")[0] for item in overrides}
    params = job.with_hydra.hydra.sweeper.get("params") or {}
    own = {str(key): values for key, values in params.items() if key not in given}
    if not own:
        return [job]
    parsed = OverridesParser.create().parse_overrides([f"{key}={values}" for key, values in own.items()])
    combinations = _combinations(parsed)
    return [_compose(loader, [*overrides, *each], [*swept, *own]) for each in combinations]


def _compose(loader: ConfigLoader, overrides: list[str], swept: list[str]) -> Composed:
    try:
        full = loader.load_configuration(PRIMARY, overrides, RunMode.RUN)
        HydraConfig.instance().set_config(full)
        own = OmegaConf.masked_copy(full, [str(key) for key in full if key != "hydra"])
        config = cast(dict[str, Any], OmegaConf.to_container(own, resolve=True, throw_on_missing=True))
    except Exception as error:
        raise ValueError(_explain(error, loader, overrides)) from error
    if added := config.keys() - StudyConfig.__annotations__.keys():
        raise ValueError(_unknown_key(min(added), loader, []))
    given = {key.lstrip("+"): value for key, _, value in (item.partition("=") for item in overrides)}
    choices = full.hydra.runtime.choices
    config["name"] = config["name"] or choices.experiment or choices.generator
    for key in {"hydra.run.dir", "hydra.sweep.dir"} & set(given):
        config["output"] = config["output"] or OmegaConf.select(full, key)
    check_values(config)
    if "n_samples" in given and config["generator"].get("n_samples") != config["n_samples"]:
        raise ValueError(
            "n_samples would have no effect: the generator's config has no 'n_samples: ${n_samples}'"
        )
    values = {key: OmegaConf.select(full, key, default=given[key]) for key in swept if key != "experiment"}
    plain = {
        key: value if isinstance(value, int | float | str) else given[key] for key, value in values.items()
    }
    return Composed(config, plain, overrides, full)


def _check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise ValueError(f"--config-dir {folder} is not a folder")
    if folder.resolve() == CONF:
        return
    for ours in CONF.glob("*/*.yaml"):
        if (theirs := folder / ours.relative_to(CONF)).exists():
            raise ValueError(f"{theirs} has the name of a built-in config, which would hide it; rename it")


def _explain(error: Exception, loader: ConfigLoader, overrides: list[str]) -> str:
    """One line, with the valid choices."""
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.rpartition("/")
        if group == "hydra/launcher" and name.startswith("submitit"):
            return f"{name} needs the slurm extra: pip install 'sparse-netid[slurm]'"
        return f"there is no {name!r} in {group}; choose from {', '.join(loader.get_group_options(group))}"
    cause = error if isinstance(error, OmegaConfBaseException) else error.__cause__
    first_line = str(cause or error).partition("\n")[0]
    key = getattr(cause, "full_key", None)
    if unknown := re.match(r"Could not override '(.+?)'", str(error)):
        return _unknown_key(unknown[1], loader, overrides)
    if (stray := re.search(r"Key '.*' not in '\w+'\s+full_key: (\S+)", str(error))) and stray[
        1
    ] == "experiment":
        return "an experiment's file must start with the line '# @package _global_'"
    if stray:
        return _unknown_key(stray[1], loader, [])
    if first_line.startswith("Missing mandatory value"):
        return f"this experiment needs a value for {key}: add {key}=..."
    if isinstance(cause, OmegaConfBaseException) and key:
        return f"{key}: {first_line}"
    return " ".join(str(error).split())


def _unknown_key(key: str, loader: ConfigLoader, overrides: list[str]) -> str:
    chosen = [item for item in overrides if item.lstrip("+").partition("=")[0] in (*GROUPS, "hydra/launcher")]
    node = loader.load_configuration(PRIMARY, [] if key in GROUPS else chosen, RunMode.RUN)
    known: list[str] = []
    for part in key.split("."):
        if not isinstance(child := node._get_node(part, validate_access=False), DictConfig):
            break
        node, known = child, [*known, part]
    keys = [str(name) for name in node if name not in ("hydra", "_target_")] + (
        [] if known else ["experiment"]
    )
    return f"there is no setting {key!r}; {'.'.join(known) or 'a study'} has {', '.join(keys)}"
