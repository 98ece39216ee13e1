"""Run a user's modules from the very text that was fingerprinted.

Each is read once. Workers get that text, so an edit during a study, a stale `.pyc`, or a machine without
the user's disk cannot make the code differ from its fingerprint.
"""

import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

OURS = ("bench", "conf", "estimators", "generators", "reports")
_INSTALLED = tuple(
    folder + os.sep
    for folder in (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
)


class Source(NamedTuple):
    path: str
    text: bytes
    foretold: bool
    """Whether an import statement led to it, so that a fingerprint covers it."""


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_digest(path: str | Path) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def is_installed(path: str) -> bool:
    return path.startswith(_INSTALLED)


def find_spec(name: str, folders: Sequence[str] | None) -> ModuleSpec | None:
    """Where Python itself would find a module, given its package's folders. Imports nothing."""
    specs = (finder.find_spec(name, folders) for finder in sys.meta_path if not isinstance(finder, Snapshot))
    return next(filter(None, specs), None)


class Snapshot(MetaPathFinder):
    """While on `sys.meta_path`, serves and records the user's modules, and notes the files opened to read."""

    def __init__(self, modules: dict[str, Source] | None = None) -> None:
        self.modules = dict(modules or {})
        self._opened: set[str] = set()

    def install(self) -> "Snapshot":
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._audit)
        return self

    def read(self, name: str, path: str, foretold: bool) -> bytes:
        text = self.modules[name].text if name in self.modules else Path(path).read_bytes()
        self.modules[name] = Source(path, text, foretold)
        return text

    def late_modules(self) -> dict[str, str]:
        """Digests, by path, of the modules that only showed once the code ran."""
        return {path: digest(text) for path, text, foretold in self.modules.values() if not foretold}

    def opened(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if path in self._opened]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if name not in self.modules:
            if top in OURS or top in sys.stdlib_module_names or (path and is_installed(next(iter(path)))):
                return None
            spec = find_spec(name, path)
            if spec is None and any(module.startswith(f"{name}.") for module in self.modules):
                return ModuleSpec(name, None, is_package=True)  # a namespace package from another machine
            if not (spec and spec.origin and spec.origin.endswith(".py")) or is_installed(spec.origin):
                return spec
            self.read(name, spec.origin, foretold=False)
        source = self.modules[name]
        return spec_from_file_location(name, source.path, loader=_Loader(name, source))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | Path) and not arguments[2] & os.O_WRONLY:
            self._opened.add(str(Path(arguments[0]).absolute()))


class _Loader(SourceFileLoader):
    def __init__(self, name: str, source: Source) -> None:
        super().__init__(name, source.path)
        self._text = source.text

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._text, self.path, "exec", dont_inherit=True)
