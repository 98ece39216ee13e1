"""What a result depends on. Nothing is traced: whatever could have a bearing is hashed whole.

Our own estimators and generators depend on all of our code, and on the libraries that we require. A plugin
also depends on all code in the user's folders, and on every installed library. Either depends on each file or
folder that its settings name.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from bench.paths import OURS, ROOT

from .files import Files, Stamp, TooManyFiles, digest, file_digest, walk
from .sources import Sources, is_users

PROJECT = "sparse-netid"
CODE = (".py", ".pyx", ".so", ".dylib", ".m", ".R", ".jl", ".sh")


@dataclass
class Basis:
    """What a generator or an estimator rests on, beside its settings and our code."""

    files: dict[str, str] = field(default_factory=dict)
    """The digests of the files that its settings name, from the current folder."""
    users_code: str = ""
    libraries: dict[str, str] = field(default_factory=dict)
    code: dict[str, Stamp] = field(default_factory=dict)
    named: dict[str, Stamp] = field(default_factory=dict)
    """The paths that its settings may name, whether or not they exist."""
    doubt: str | None = None
    """Why its results can never be reused."""


class Fingerprints:
    """Of one study. `folders` are the current one and the config's; `places` are where it writes."""

    def __init__(self, sources: Sources, folders: list[str], places: list[Path]) -> None:
        self.sources, self.files = sources, Files()
        self._folders, self._places = folders, [place.resolve() for place in places]
        self._code_in = cache(_code_in)
        self._first_count = 0

    @property
    def outdated(self) -> bool:
        """Whether more of the user's code has been read since a plugin's basis was first taken."""
        return 0 < self._first_count < len(self.sources.files.stamps)

    def basis(self, built: Any, texts: Iterable[str], is_plugin: bool) -> Basis:
        """That of `built`, whose settings hold these `texts`."""
        basis = Basis(libraries=installed() if is_plugin else required())
        home = (
            Path(getattr(sys.modules.get(type(built).__module__), "__file__", None) or ".").absolute().parent
        )
        bases = [*self._folders, str(home)] if is_plugin else self._folders[:1]
        try:
            for path in {
                path for text in set(texts) for base in set(bases) for path in self._named(text, base)
            }:
                if self.files.digest(path) != "no file":
                    basis.files[path.removeprefix(f"{self._folders[0]}/")] = self.files.digests[path]
                basis.named[path] = self.files.stamps[path]
            if is_plugin:
                self._add_code(basis, type(built).__module__.partition(".")[0])
        except TooManyFiles as error:
            basis.doubt = f"{error}, too many to check for changes"
        return basis

    def _named(self, text: str, base: str) -> Iterator[str]:
        with suppress(OSError, RuntimeError, ValueError):  # text that cannot be a path
            path = base / Path(text).expanduser()
            if path.is_dir():
                # A folder that the study itself fills is no input; nor is a separator, "." or "/".
                if re.search(r"\w", text) and not any(p.is_relative_to(path.resolve()) for p in self._places):
                    yield from (str(path), *walk(str(path)))
            elif path.is_file() or not path.exists():
                yield str(path)

    def _add_code(self, basis: Basis, package: str) -> None:
        searched = (str(Path(entry).absolute()) for entry in sys.path)
        folders = [*self._folders, *(entry for entry in searched if is_users(entry) and entry != str(ROOT))]
        folders += getattr(sys.modules.get(package), "__path__", ()) if package not in OURS else ()
        for path in (path for folder in dict.fromkeys(folders) for path in self._code_in(folder)):
            if path.endswith(".py") and is_users(path):
                with suppress(OSError):  # a broken link
                    self.sources.read(path)
            else:
                self.sources.files.digest(path)
        # These include what was loaded from elsewhere while the plugin was built.
        basis.code = dict(self.sources.files.stamps)
        self._first_count = self._first_count or len(basis.code)
        listing = sorted((os.path.relpath(path), each) for path, each in self.sources.files.digests.items())
        basis.users_code = digest(repr(listing).encode())


def _code_in(folder: str) -> list[str]:
    def enter(path: str) -> bool:
        environment = any(Path(path, mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
        return not environment and is_users(path) == is_users(folder) and not path.endswith("node_modules")

    return [path for path in walk(folder, enter) if path.endswith(CODE) and Path(path).is_file()]


def our_code() -> str:
    """A digest of our packages as they are now, but for the reports, which are always drawn afresh."""
    files = sorted(
        path for package in OURS if package != "reports" for path in (ROOT / package).rglob("*.py")
    )
    return digest(repr([(str(path.relative_to(ROOT)), file_digest(path)) for path in files]).encode())


@cache
def installed() -> dict[str, str]:
    """The version of every library."""
    return {name: version for name, (version, _) in sorted(_libraries().items()) if name != PROJECT}


@cache
def required() -> dict[str, str]:
    """That of the libraries that we require, at any depth; of all, where we are not installed ourselves."""
    if PROJECT not in _libraries():
        return installed()
    found: set[str] = set()
    waiting = [line for line in _libraries()[PROJECT][1] if "extra ==" not in line or "peers" in line]
    while waiting:
        if (name := _canonical(re.split(r"[^\w.-]", waiting.pop())[0])) in installed().keys() - found:
            found.add(name)
            waiting += [line for line in _libraries()[name][1] if "extra ==" not in line]
    return {name: version for name, version in installed().items() if name in found}


def differing_libraries(expected: dict[str, str]) -> list[str]:
    """Those that this process has imported, in another version than `expected`."""
    loaded = {_canonical(name) for module in list(sys.modules) for name in _providers().get(module, ())}
    return [name for name in sorted(loaded & expected.keys()) if installed().get(name) != expected[name]]


_providers = cache(metadata.packages_distributions)


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@cache
def _libraries() -> dict[str, tuple[str, list[str]]]:
    libraries: dict[str, tuple[str, list[str]]] = {}
    for found in metadata.distributions():
        if (fields := found.metadata) and "Name" in fields:
            version = fields["Version"]
            if found.read_text("direct_url.json"):  # from a folder or from git, where versions stand still
                version += "+" + digest((found.read_text("RECORD") or "").encode())[:12]
            libraries.setdefault(_canonical(fields["Name"]), (version, fields.get_all("Requires-Dist") or []))
    return libraries
