"""The store never answers with what changed code or data would not give."""

import os
import sys
from contextlib import closing
from pathlib import Path

import h5py
import pytest

from bench.run.messages import Batch, Setup, Task
from bench.run.pool import Pool
from bench.storage import files, fingerprint
from bench.storage.fingerprint import Fingerprints
from bench.storage.sources import Sources


def edit(path, old="0.5", new="0.7"):
    """Keeps the size and the time, as a quick edit does: Python would trust its stale .pyc."""
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def probes(**settings):
    """Overrides for one run of a copy of the lab's estimator under each name, beside the lab's own `a`."""
    added = (
        f"+estimators.{name}={{_target_:probe.Probe,name:{name},{more}}}" for name, more in settings.items()
    )
    return ["runs=1", "jobs=1", "estimators=[a]", *added]


def rerun(lab, study):
    """The plugins that were fitted again, the estimators whose scores changed, and what was printed."""
    before = lab.scores()
    lab.calls()
    printed = lab.study(*study)
    changed = before["estimator"][lab.scores()["mse"] != before["mse"]]
    return {task.split()[0] for task in lab.calls()}, set(changed), printed


def test_named_files_count_however_they_are_read(lab):
    named = {
        "link": "link.txt",
        "up": "../up.txt",
        "h5": "gain.h5",
        "later": "later.txt",
        "folder": "weights",
    }
    texts = [lab.folder / name for name in ("real.txt", "../up.txt", "weights/gain.txt")]
    for path in texts:
        path.parent.mkdir(exist_ok=True)
        path.write_text("0.5")
    (lab.folder / "link.txt").symlink_to("real.txt")
    with h5py.File(lab.folder / "gain.h5", "w") as file:
        file["gain"] = 0.5
    study = probes(**{name: f"table:{path}" for name, path in named.items()})
    lab.study(*study)
    for path in texts:
        edit(path)
    (lab.folder / "later.txt").write_text("0.7")
    with h5py.File(lab.folder / "gain.h5", "r+") as file:
        file["gain"][()] = 0.7
    assert rerun(lab, study)[:2] == (set(named), set(named))


def test_helpers_count_however_they_are_loaded_and_our_estimators_are_not_fitted_again(lab):
    helpers = [lab.folder / name for name in ("hidden.py", "tools/near.py", "../far.py")]
    for path in helpers:
        path.parent.mkdir(exist_ok=True)
        path.write_text("GAIN = 0.5\n")
    study = probes(late="late:hidden", near="script:tools/near", far="script:../far")
    study[2] = "estimators=[a,arx]"
    lab.study(*study)
    seconds = lab.results().set_index("estimator")["seconds"]["arx"]
    edit(helpers[2])
    assert rerun(lab, study)[:2] == ({"far"}, {"far"})
    edit(helpers[0])
    edit(helpers[1])
    assert rerun(lab, study)[1] == {"late", "near"}
    assert lab.results().set_index("estimator")["seconds"]["arx"] == seconds
    edit(lab.folder / "probe.py", "standard_normal((50", "standard_normal((60")  # the generator's data
    assert "arx" in rerun(lab, study)[1]


def test_a_file_edited_during_a_study_and_restored_leaves_no_trace(lab, unbroken):
    (table := lab.folder / "gain.txt").write_text("1.0")
    overrides = ["jobs=1", "runs=3", "+estimators.b.table=gain.txt"]
    study = lab.start(*overrides, faults={"a 1": "wait"})
    lab.wait_for(lambda: "a 1" in lab.calls(forget=False))
    edit(table, "1.0", "3.0")
    (lab.folder / "go").touch()
    assert "gain.txt changed during the study" in lab.finish(study)
    assert lab.results()["files_changed"].sum() == 2
    edit(table, "3.0", "1.0")
    assert rerun(lab, overrides)[0] == {"b"}
    assert lab.scores().equals(unbroken[:6])


@pytest.fixture
def basis(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [])

    def take(*texts, is_plugin=True):
        return Fingerprints(Sources(), [str(tmp_path)], [Path("out/study")]).basis(object(), texts, is_plugin)

    return take


def test_environments_loops_and_text_that_is_no_path_are_passed_over(basis, tmp_path):
    for name in ("env/pyvenv.cfg", "env/library.py", ".git/hook.py", "out/study/results.csv", "code/mine.py"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    Path("code/loop").symlink_to(tmp_path)
    found = basis(".", "/", "", "out", "a\0b", "x" * 5000, "~nobody-has-this-name")
    assert (list(found.code), found.files) == ([str(tmp_path / "code/mine.py")], {})
    assert not basis(is_plugin=False).code


def test_a_folder_too_large_to_check_is_not_trusted(basis, monkeypatch):
    monkeypatch.setattr(files, "MOST_ENTRIES", 3)
    assert basis().doubt is None
    for number in range(4):
        Path(f"{number}.csv").touch()
    assert "too many" in basis().doubt


def test_a_cluster_gets_only_the_modules_that_the_study_mentions():
    texts = {"mine": b"from tools import solve", "tools/__init__": b"", "tools/solve": b"", "private": b""}
    sources = Sources({f"/lab/{name}.py": text for name, text in texts.items()})
    assert sources.texts.keys() - sources.mentioned_in("mine.Method").texts.keys() == {"/lab/private.py"}


def test_an_edit_of_our_own_code_changes_every_key(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "ROOT", tmp_path)
    (file := tmp_path / "estimators/deep/any.py").parent.mkdir(parents=True)
    file.write_text("GAIN = 0.5")
    before = fingerprint.our_code()
    edit(file)
    assert fingerprint.our_code() != before


def test_our_estimators_depend_on_what_we_require_and_on_no_other_library(monkeypatch):
    ours = ["NumPy>=2", "tigramite; extra == 'peers'", "pytest; extra == 'test'"]
    found = {"sparse-netid": ours, "numpy": [], "tigramite": ["six"], "six": [], "pytest": [], "torch": []}
    monkeypatch.setattr(fingerprint, "_libraries", lambda: {name: ("1", found[name]) for name in found})
    monkeypatch.setattr(fingerprint, "installed", fingerprint.installed.__wrapped__)
    assert fingerprint.required.__wrapped__().keys() == {"numpy", "tigramite", "six"}


def test_a_machine_with_other_code_stops_the_study():
    setup = Setup(our_code="another", libraries={"numpy": "0.1", "never-imported": "1"}, machine="the node")
    batch = Batch("", b"", False, 0, 0, 1, None, [Task("key", "a", b"", True, None)])
    with closing(Pool(setup)) as pool, pytest.raises(ValueError, match="version of sparse-netid, numpy;"):
        list(pool.run(batch))
