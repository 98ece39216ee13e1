"""Run a user's modules from the very text that was fingerprinted.

Each is read once. Workers get that text, so an edit during a study, a stale `.pyc`, or a machine without
the user's disk cannot make the code differ from its fingerprint.
"""

import os
import re
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from bench.paths import OURS, ROOT

from .files import Files

_NOT_THE_USERS = tuple(
    f"{folder}{os.sep}" for folder in (sysconfig.get_path("stdlib"), *(ROOT / name for name in OURS))
)


def is_users(path: str) -> bool:
    """Whether this is neither ours, nor Python's, nor an installed library's."""
    path += os.sep
    return not path.startswith(_NOT_THE_USERS) and not re.search(r"[/\\](site|dist)-packages[/\\]", path)


@dataclass
class Sources:
    texts: dict[str, bytes] = field(default_factory=dict)
    """By absolute path."""
    folders: list[str] = field(default_factory=list)
    """The user's entries of `sys.path`, in order."""
    files: Files = field(default_factory=Files)
    """Those that this process read from the disk. In a worker, no fingerprint covers them."""

    def install(self) -> Sources:
        """Serve the user's modules from here, whether they are imported by name or loaded by path."""
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            path = (
                os.path.realpath(loader.path)
                if ".." in str(loader.path)
                else str(Path(loader.path).absolute())
            )
            if not is_users(path):
                return usual(loader, name)
            return compile(self.read(path), path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        return self

    def read(self, path: str) -> bytes:
        if path not in self.texts:
            self.texts[path] = self.files.read(path)
        return self.texts[path]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Find a module among the texts, for a machine that does not have its file."""
        stems = [
            f"{folder}/{name.rpartition('.')[2]}"
            for folder in (self.folders if path is None else path)
            if is_users(folder)
        ]
        files = [
            file for stem in stems for file in (f"{stem}/__init__.py", f"{stem}.py") if file in self.texts
        ]
        on_disk = PathFinder.find_spec(name, path) if stems else None
        if files and not (on_disk and on_disk.origin and not is_users(on_disk.origin)):
            return spec_from_file_location(name, files[0])
        if not on_disk and (
            folders := [s for s in stems if any(file.startswith(f"{s}/") for file in self.texts)]
        ):
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = folders
            return spec
        return None

    def for_workers(self) -> Sources:
        return Sources(
            self.texts,
            [str(Path(entry).absolute()) for entry in sys.path if is_users(str(Path(entry).absolute()))],
        )

    def mentioned_in(self, settings: str) -> Sources:
        """The modules whose name, or whose package's, is a word of `settings` or of another such module.

        Unrelated scripts thus stay on this machine. One that this misses is never stale: it fails to import.
        """
        words, texts = set(re.findall(r"\w+", settings)), dict[str, bytes]()
        names = {path: self._names(Path(path)) for path in self.texts}
        while found := [path for path in names if path not in texts and names[path] & words]:
            texts |= {path: self.texts[path] for path in found}
            words.update(*(re.findall(r"\w+", self.texts[path].decode(errors="replace")) for path in found))
        return Sources(texts, self.folders)

    def _names(self, path: Path) -> set[str]:
        package = path.parent.name if str(path.with_name("__init__.py")) in self.texts else ""
        return {path.stem, package} - {"__init__", "__main__"}
