"""Which code a result depends on: source files, found by following imports, and library versions."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module, metadata
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name
from pathlib import Path

from .sources import OURS, Snapshot, digest, file_digest, find_spec, is_installed

NO_BEARING = {
    "estimators.models.model": ("estimators.models.export", "estimators.models.storage"),
    "estimators.models.network": ("estimators.models.export", "estimators.models.storage", "pandas"),
    "estimators.identify": ("tqdm",),
}
"""Imports that no task reaches. Following them would make every result depend on them."""


@dataclass
class Code:
    sources: dict[str, str] = field(default_factory=dict)
    """The digest of each module."""
    libraries: dict[str, str] = field(default_factory=dict)
    """The version of each distribution."""
    missing: set[str] = field(default_factory=set)
    """Libraries that our own modules import, and that are not installed."""


def code_of(modules: Iterable[str], snapshot: Snapshot, own_package: str = "", without: str = "") -> Code:
    """Everything that `modules` import, at any depth.

    `own_package` is read even if it is an installed library. The package `without` is left out.
    """
    code = Code()
    seen: set[str] = set()
    waiting = [(module, "") for module in modules]
    while waiting:
        name, importer = waiting.pop()
        top = name.partition(".")[0]
        if name in seen or top in sys.stdlib_module_names or f"{name}.".startswith(f"{without}."):
            continue
        seen.add(name)
        if (top_spec := _locate(top)) is None:
            code.missing |= {top} if importer.partition(".")[0] in OURS else set()
            continue
        if top not in OURS and (libraries := _libraries(top, top_spec.origin)):
            code.libraries |= libraries
            if top != own_package:
                continue
        package = name.rpartition(".")[0]
        waiting += [(package, name)] if package else []
        spec = _locate(name)
        if spec is None and top in OURS and (home := _home(name)):
            waiting.append((home, importer))
        elif spec and spec.origin and name not in OURS:  # our top packages only say where their names are
            code.sources[name], imports = _read(name, spec, snapshot)
            waiting += [(other, name) for other in imports if not other.startswith(NO_BEARING.get(name, ()))]
    return code


def check_same_code(expected: Iterable[Code], machine: str) -> None:
    """Results are stored under the study's fingerprints, so another machine must have the same code.

    The user's own modules are not compared: they are sent along.
    """
    differing = set()
    for code in expected:
        for name in (name for name in code.sources if name.partition(".")[0] in OURS):
            if file_digest(getattr(_locate(name), "origin", "")) != code.sources[name]:
                differing.add("sparse-netid")
        differing |= {
            name for name, version in code.libraries.items() if (_distribution(name) or [""])[0] != version
        }
    if differing:
        raise ValueError(f"{machine} has another version of {', '.join(sorted(differing))}; install the same")


def _read(name: str, spec: ModuleSpec, snapshot: Snapshot) -> tuple[str, list[str]]:
    path = str(spec.origin)
    if not path.endswith(".py"):
        return file_digest(path), []
    ours = name.partition(".")[0] in OURS
    text = _our_text(path) if ours else snapshot.read(name, path, foretold=True)
    imports = _imports(text, spec.parent or "")
    return digest(text), imports + _exports_mentioned(text, imports)


@cache
def _our_text(path: str) -> bytes:
    return Path(path).read_bytes()


def _exports_mentioned(text: bytes, imports: list[str]) -> list[str]:
    """After `import estimators`, no import statement shows a use of `estimators.SSEH`."""
    packages = [package for package in ("estimators", "generators") if f"{package}.*" in imports]
    return [f"{p}.{name}" for p in packages for name in import_module(p).__all__ if name.encode() in text]


def _home(name: str) -> str | None:
    """The module that defines `package.Name`, which a lazy `__init__` does not show."""
    package, _, attribute = name.rpartition(".")
    if (spec := _locate(package)) is None or spec.submodule_search_locations is None:
        return None
    return getattr(getattr(import_module(package), attribute, None), "__module__", None)


def _locate(name: str) -> ModuleSpec | None:
    if loaded := getattr(sys.modules.get(name), "__spec__", None):
        return loaded
    package = name.rpartition(".")[0]
    if not package:
        return find_spec(name, None)
    folders = getattr(_locate(package), "submodule_search_locations", None)
    try:
        return find_spec(name, list(folders)) if folders else None
    except KeyError:  # a namespace package inside one that is not imported yet: its modules count as late
        return None


@cache
def _imports(text: bytes, package: str) -> list[str]:
    """The names in all import statements, also inside functions.

    `from a import b` gives `a` and `a.b`; `import a` gives `a` and `a.*`.
    """
    names = [
        name.decode() for name in re.findall(rb"""(?:import_module|__import__)\(["'](\w[\w.]*)["']""", text)
    ]
    try:
        for node in _statements(ast.parse(text)):
            if isinstance(node, ast.Import):
                names += [f"{alias.name}{tail}" for alias in node.names for tail in ("", ".*")]
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                module = resolve_name("." * node.level + (node.module or ""), package)
                names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    except (SyntaxError, ImportError):
        pass  # the module's own import will say so, if it is ever reached
    return names


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    typing_only = isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"
    for block in ("orelse",) if typing_only else ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, block, ()):
            yield child
            yield from _statements(child)


@cache
def _libraries(package: str, origin: str | None) -> dict[str, str]:
    """The distribution that installed `package`, with all that it requires. Empty for a user's own code."""
    if origin is None or not is_installed(origin):
        return {}
    versions: dict[str, str] = {}
    waiting = [package] if _distribution(package) else list(_providers().get(package, ()))
    while waiting:
        name = waiting.pop().lower().replace("_", "-")
        if name not in versions and (found := _distribution(name)):
            versions[name], requirements = found
            waiting += requirements
    return versions


_providers = cache(metadata.packages_distributions)


@cache
def _distribution(name: str) -> tuple[str, list[str]] | None:
    try:
        found = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None
    fields = found.metadata
    version = fields["Version"]
    if found.read_text("direct_url.json"):  # installed from a folder or from git, where versions stand still
        version += "+" + digest((found.read_text("RECORD") or "").encode())[:12]
    required = (line for line in fields.get_all("Requires-Dist") or () if "extra ==" not in line)
    return version, [re.split(r"[^\w.-]", line)[0] for line in required]
