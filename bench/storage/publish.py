"""Replace the report in a folder whole or not at all, touching no file that the same command did not write.

    check_folder(folder, "bench", ["report.html"])   # before the work, so that a refusal comes at once
    with replacing(folder, "bench") as stage:        # an empty folder; an exception leaves `folder` as it was
        (stage / "report.html").write_text(...)

A manifest in the folder names the command that owns it, and lists its files with their digests.
"""

import itertools
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from .files import file_digest

MANIFEST = ".sparse-netid-files.json"
STAGE_PREFIX = ".sparse-netid-stage-"
FORMAT = 1

Digests = dict[str, list[str]]
"""For each path under the folder, the contents that we may have left there."""


def check_folder(folder: Path, command: str, names: Iterable[str]) -> None:
    """Raise `ValueError` if `command`, writing `names` into `folder`, would remove someone else's file."""
    owner, ours = _read_manifest(folder)
    if owner not in (None, command) and any((folder / name).exists() for name in ours):
        raise ValueError(f"{folder} holds the results of python -m {owner}; choose another output folder")
    for name in names:
        path = folder / name
        for parent in path.parents:
            if parent.exists() and not parent.is_dir():
                raise ValueError(f"{parent} is a file, not a folder; choose another output folder")
        if path.is_symlink() or path.is_dir() or (path.exists() and name not in ours):
            raise ValueError(
                f"{path} was not written by sparse-netid; move it, or choose another output folder"
            )
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not os.access(nearest, os.W_OK):
        raise ValueError(f"{nearest} cannot be written to; choose another output folder")


def written_files(folder: Path) -> list[str]:
    """The paths, relative to `folder`, of the files that we wrote there."""
    return list(_read_manifest(folder)[1])


@contextmanager
def replacing(folder: Path, command: str) -> Iterator[Path]:
    """Yield an empty folder whose files then replace those that `command` wrote in `folder` before.

    One of them that the user has since edited is kept beside the new one, as `NAME.edited-1.EXT`.
    """
    check_folder(folder, command, [MANIFEST + ".new"])
    folder.mkdir(parents=True, exist_ok=True)
    _remove_dead_stages(folder)
    with tempfile.TemporaryDirectory(prefix=f"{STAGE_PREFIX}{os.getpid()}-", dir=folder) as scratch:
        stage = Path(scratch, "new")
        stage.mkdir()
        yield stage
        _swap(folder, stage, command)


def _swap(folder: Path, stage: Path, command: str) -> None:
    _, old = _read_manifest(folder)
    staged = sorted(path for path in stage.rglob("*") if path.is_file())
    new = {path.relative_to(stage).as_posix(): [file_digest(_synced(path))] for path in staged}
    check_folder(folder, command, new)
    leaving = [name for name in old if (folder / name).is_file()]
    moves = [
        (
            folder / name,
            stage.with_name("old") / name
            if file_digest(folder / name) in old[name]
            else _aside(folder / name),
        )
        for name in leaving
    ]
    moves += [(stage / name, folder / name) for name in new]
    moves += [(_write_manifest(stage.with_name("after"), command, new), folder / MANIFEST)]
    # Claim both generations first: after a kill among the renames, the next run still knows its own files.
    both = {name: old.get(name, []) + new.get(name, []) for name in old | new}
    _write_manifest(stage.with_name("during"), command, both).replace(folder / MANIFEST)
    _move_all(moves)
    for name in leaving:
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):  # not empty
                (folder / parent).rmdir()


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            done.append((source, destination))
            source.replace(destination)
    except BaseException:
        for source, destination in reversed(done):
            if not source.exists():
                destination.replace(source)
        raise


def _aside(path: Path) -> Path:
    candidates = (path.with_stem(f"{path.stem}.edited-{number}") for number in itertools.count(1))
    return next(candidate for candidate in candidates if not candidate.exists())


def _synced(path: Path) -> Path:
    with path.open("ab") as file:
        os.fsync(file.fileno())
    return path


def _write_manifest(path: Path, command: str, files: Digests) -> Path:
    path.write_text(
        json.dumps({"format": FORMAT, "command": command, "files": files}, indent=1), encoding="utf-8"
    )
    return _synced(path)


def _read_manifest(folder: Path) -> tuple[str | None, Digests]:
    path = folder / MANIFEST
    if not path.is_file():
        return None, {}
    try:
        manifest = json.loads(path.read_bytes())
        version, files = manifest["format"], dict(manifest["files"])
    except ValueError, KeyError, TypeError:
        raise ValueError(f"{path} is damaged; choose another output folder") from None
    if version != FORMAT:
        raise ValueError(f"{folder} was written by another version of sparse-netid; choose another folder")
    # A list from 0.1.0 names no command. Of its two commands, only a study writes job folders.
    study = any(name.startswith("jobs/") for name in files)
    owner = manifest.get("command", "bench" if study else "bench.identify")
    # A folder may come from someone else, or hold links: never follow its manifest out of it.
    root = folder.resolve()
    return owner, {
        name: digests for name, digests in files.items() if (folder / name).resolve().is_relative_to(root)
    }


def _remove_dead_stages(folder: Path) -> None:
    for stage in folder.glob(f"{STAGE_PREFIX}[0-9]*-*"):
        if not psutil.pid_exists(int(stage.name.removeprefix(STAGE_PREFIX).split("-")[0])):
            shutil.rmtree(stage, ignore_errors=True)
