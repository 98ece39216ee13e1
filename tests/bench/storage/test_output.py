import json
from pathlib import Path

import pytest

from bench.storage.publish import MANIFEST, check_folder, replacing


def publish(folder, files, command="bench"):
    with replacing(folder, command) as stage:
        for name, text in files.items():
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_replaces_our_files_and_leaves_the_users(tmp_path):
    publish(tmp_path, {"report.html": "1", "figures/old.png": "1", "tables/old.csv": "1"})
    (tmp_path / "figures/mine.png").write_text("mine")
    publish(tmp_path, {"report.html": "2"})
    assert contents(tmp_path) == {"report.html": "2", "figures/mine.png": "mine"}
    assert not (tmp_path / "tables").exists()


@pytest.mark.parametrize("named", [True, False], ids=["today's list", "the first release's"])
@pytest.mark.parametrize("order", [1, -1])
def test_no_command_removes_what_another_wrote(tmp_path, named, order):
    writers = [("bench", "jobs/000-a/job.json"), ("bench.identify", "model.npz")]
    (first, file), (second, _) = writers[::order]
    publish(tmp_path, {"report.html": "1", file: "1"}, first)
    if not named:
        manifest = json.loads((tmp_path / MANIFEST).read_text())
        del manifest["command"]
        (tmp_path / MANIFEST).write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match=f"holds the results of python -m {first};"):
        publish(tmp_path, {"report.html": "2"}, second)
    assert contents(tmp_path) == {"report.html": "1", file: "1"}
    publish(tmp_path, {"report.html": "3"}, first)
    assert contents(tmp_path) == {"report.html": "3"}


def test_refuses_to_overwrite_a_users_file(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(ValueError, match=r"results\.csv was not written by"):
        check_folder(tmp_path, "bench", ["results.csv"])
    with pytest.raises(ValueError, match=r"results\.csv was not written by"):
        publish(tmp_path, {"report.html": "1", "results.csv": "1"})
    assert contents(tmp_path) == {"results.csv": "mine"}


def test_an_edited_file_is_kept_beside_the_new_one(tmp_path):
    publish(tmp_path, {"results.csv": "1"})
    (tmp_path / "results.csv").write_text("with my notes")
    publish(tmp_path, {"results.csv": "2"})
    assert contents(tmp_path) == {"results.csv": "2", "results.edited-1.csv": "with my notes"}


@pytest.mark.parametrize("failing", range(6))
def test_a_failure_at_any_rename_leaves_the_old_report(tmp_path, monkeypatch, failing):
    old = {"report.html": "1", "figures/a.png": "1"}
    publish(tmp_path, old)
    calls, replace = iter(range(100)), Path.replace

    def fail_once(source, destination):
        if next(calls) == failing:
            raise OSError("no space left")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", fail_once)
    with pytest.raises(OSError, match="no space"):
        publish(tmp_path, {"report.html": "2", "figures/b.png": "2"})
    assert contents(tmp_path) == old
