import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from importlib.util import resolve_name
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

from estimators import identify_network

ROOT = Path(__file__).parents[1]
FORBIDDEN = {
    "bench": {"matplotlib", "tests"},
    "estimators": {"bench", "generators", "reports", "hydra", "omegaconf", "matplotlib"},
    "generators": {"bench", "estimators", "reports", "hydra", "omegaconf", "matplotlib"},
    "reports": {"bench", "estimators", "generators", "hydra", "omegaconf"},
}


# The reader of files shares the rules for tables, and the memory guard, with the library.
SHARED = {"generators/files": ("estimators.data.tables", "estimators.data.forms", "estimators.data.memory")}


def imported_names(path):
    """Also inside functions and for type checking. `from a import b` gives `a.b`."""
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imported_packages(path):
    shared = next((names for folder, names in SHARED.items() if path.is_relative_to(ROOT / folder)), ())
    return {name.partition(".")[0] for name in imported_names(path) if not name.startswith(shared)}


def sources():
    return [path for package in FORBIDDEN for path in (ROOT / package).rglob("*.py")]


def test_no_imports_form_a_circle():
    paths = {
        ".".join(p.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): p for p in sources()
    }
    graph = {
        module: {name if name in paths else name.rpartition(".")[0] for name in imported_names(path)}
        & paths.keys()
        for module, path in paths.items()
    }
    assert "estimators.models.model" in graph["estimators.models.network"]
    TopologicalSorter(graph).prepare()  # names the circle, if there is one


@pytest.mark.parametrize("package", FORBIDDEN)
def test_only_bench_imports_the_other_packages(package):
    imports = {
        (path.name, name) for path in (ROOT / package).rglob("*.py") for name in imported_packages(path)
    }
    assert imports
    assert not {(file, name) for file, name in imports if name in FORBIDDEN[package]}


def test_the_documented_method_works():
    page, names = (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), {"__name__": __name__}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    u, e = np.random.default_rng(0).standard_normal((2, 400))
    network = identify_network(np.c_[u, 2 * np.roll(u, 1) + 0.1 * e], names["Ridge"]())
    assert network["x2"].impulse_responses[0, 1] == pytest.approx(2, abs=0.05)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {"", *(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)}


def test_the_links_of_the_docs_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [
        (page, page.parent / (path or page.name), anchor)
        for page in pages
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    ]
    assert {page for page in pages if page.name != "README.md"} <= {target for _, target, _ in links}
    for page, target, anchor in links:
        assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, target.name, anchor)


def test_the_map_names_every_folder():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    assert not {path.parent.name for path in sources() if f"{path.parent.name}/`" not in page}


def test_every_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = [*project["dependencies"], *chain(*project["optional-dependencies"].values())]
    declared = {re.split("[<>=]", name)[0] for name in wanted}
    modules = {name.partition(".")[0] for path in sources() for name in imported_names(path)}
    owners = packages_distributions()
    for module in modules - sys.stdlib_module_names - FORBIDDEN.keys():
        assert declared & {name.lower().replace("_", "-") for name in owners.get(module, [module])}, module
