"""No output destroys data."""

import os
import stat
from pathlib import Path

import numpy as np
import pytest
from support import assert_episodes, routes

import temporal_vendi as tv
from temporal_vendi.cli import inputs
from temporal_vendi.core.rollouts import concatenated, save_selection
from temporal_vendi.core.storage import check_output, write_arrays

EPISODES = routes(2, 8, 12)
OUTPUTS = {
    "report": ["score", "--report"],
    "distance": ["score", "--save-distance"],
    "selection": ["select", "-n", "2", "-o"],
}


@pytest.fixture(autouse=True)
def in_a_folder_with_an_odd_name(tmp_path, tvs, monkeypatch):
    (tmp_path / "work[1]/runs/deep").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work[1]")
    tv.Rollouts(EPISODES).save("runs/deep/in.npz")


@pytest.fixture
def refused(tvs, monkeypatch):
    """Run a command that must fail before it reads anything, and leave every file as it was."""

    def run(*arguments):
        def files():
            return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

        before = files()
        with monkeypatch.context() as patch:
            patch.setattr(inputs, "load", lambda *_, **__: pytest.fail("the work started"))
            (line,) = tvs(*arguments, status=2).splitlines()
        assert files() == before
        return line

    return run


@pytest.fixture(scope="module")
def writers():
    result = tv.score(EPISODES)
    return {
        "report": lambda path: tv.write_report(path, result),
        "distance": lambda path: tv.save_distance(path, result.distance),
        "rollouts": tv.Rollouts(EPISODES).save,
        "selection": lambda path: save_selection(tv.Rollouts(EPISODES), path),
        "population": lambda path: write_arrays(path, "population", {}),
        "numpy": lambda path: np.savez(path, *EPISODES, kind="rollouts"),
        "page": lambda path: Path(path).write_text("<!doctype html><title>Mine</title>"),
    }


@pytest.mark.parametrize("kind", OUTPUTS)
def test_only_a_file_of_the_same_kind_is_replaced(writers, refused, kind):
    for other, write in writers.items():
        write(path := f"{other}.npz")
        if other != kind:
            assert "delete it first" in refused(*OUTPUTS[kind], path, "runs")
            with pytest.raises(ValueError, match="delete it first"):
                writers[kind](path)
    Path("empty.npz").touch()
    for path in (f"{kind}.npz", "empty.npz"):
        writers[kind](path)
        assert Path(path).stat().st_size


@pytest.mark.parametrize("kind", OUTPUTS)
@pytest.mark.parametrize("source", ["runs/deep/in.npz", "runs", "runs/*", "**/in.npz"])
def test_an_input_is_not_replaced_by_any_of_its_names(refused, kind, source):
    Path("soft.npz").symlink_to("runs/deep/in.npz")
    Path("hard.npz").hardlink_to("runs/deep/in.npz")
    Path("other").symlink_to("runs/deep")
    for name in ("runs/../runs/deep/in.npz", "soft.npz", "hard.npz", "other/in.npz"):
        assert "input" in refused(*OUTPUTS[kind], name, source)


@pytest.mark.parametrize("source", ["runs", "runs/*", "runs/**/*.npz", "*/*/*.npz", "runs/**"])
def test_no_output_joins_an_input(refused, source):
    Path("other").symlink_to("runs/deep")
    Path("ahead.npz").symlink_to("runs/deep/new.npz")
    Path("runs/deep/away.npz").symlink_to("../../elsewhere.npz")
    for name in ("runs/deep/new.npz", "other/new.npz", "ahead.npz", "runs/deep/away.npz"):
        assert "input" in refused(*OUTPUTS["selection"], name, source)


def test_an_output_may_lie_where_it_is_not_read(tvs, refused):
    for _ in range(2):
        tvs("score", "runs", "--report", "runs/report.html")
        tvs("select", "runs/deep/i*.npz", "-n", 2, "-o", "runs/picks.npz")
        Path("runs/picks.npz").unlink()
    assert len(tv.load("runs")) == len(EPISODES)
    assert "matches the input" in refused("score", "runs/*", "--report", "runs/report.html")


def test_a_distance_that_is_read_is_an_input(tvs, refused):
    tvs("score", "runs", "--save-distance", "d.npz")
    assert "input" in refused("score", "runs", "--distance", "d.npz", "--save-distance", "d.npz")


def test_the_library_never_saves_over_what_it_read(monkeypatch):
    read, path = tv.load("runs/deep/in.npz"), Path("runs/deep/in.npz").absolute()
    tv.Rollouts(EPISODES).save("first.npz")
    joined = concatenated([tv.load("first.npz"), read])
    monkeypatch.chdir("runs")
    for episodes in (read, read.take([0, 1]), tv.Rollouts(read), joined.take([0])):
        with pytest.raises(ValueError, match="one of the input's files"):
            episodes.save(path)
    assert_episodes(tv.load(path), EPISODES)


@pytest.mark.parametrize("source", ["runs", "runs/*/*.npz"])
def test_the_library_saves_nothing_among_its_sources(source, monkeypatch):
    episodes = tv.load(source)
    monkeypatch.chdir("runs/deep")
    for distance in (tv.score(episodes).distance, tv.GraphDistance.fit(episodes)):
        with pytest.raises(ValueError, match="input"):
            tv.save_distance("new.npz", distance)
    with pytest.raises(ValueError, match="input"):
        episodes.take([1]).save("new.npz")
    episodes.save("../../new.npz")


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_link_and_permissions_are_kept(mode):
    Path("real").touch()
    Path("real").chmod(mode)
    Path("link").symlink_to("real")
    with tv.atomic_write("link") as file:
        file.write(b"new")
        assert not os.fstat(file.fileno()).st_mode & 0o777 & ~mode
    assert Path("link").is_symlink()
    assert (Path("real").read_bytes(), stat.S_IMODE(Path("real").stat().st_mode)) == (b"new", mode)


def test_a_new_file_gets_the_usual_permissions():
    Path("plain").touch()
    assert Path("runs/deep/in.npz").stat().st_mode == Path("plain").stat().st_mode


def test_a_read_only_file_is_refused(monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, _: path.is_dir())  # root may write anything
    with pytest.raises(PermissionError, match="read-only"):
        check_output("runs/deep/in.npz", "rollouts")


def test_a_failed_write_leaves_the_old_file_whole():
    with pytest.raises(ValueError, match="allow_pickle"):
        write_arrays("runs/deep/in.npz", "rollouts", {"a": np.ones(9), "b": np.array([{}])})
    assert os.listdir("runs/deep") == ["in.npz"]
    assert_episodes(tv.load("runs"), EPISODES)


def test_ids_stay_with_their_episodes():
    named = tv.Rollouts(EPISODES, labels={"ids": np.arange(8) % 2})
    named.ids = [f"demo_{k + 10}" for k in range(8)]
    named.where(ids=1).take([3, 0]).save("picks.npz")
    picks = tv.load("picks.npz")
    assert (picks.ids, picks.labels) == (["demo_17", "demo_11"], {"ids": [1, 1]})
    assert named.split("ids")[0].ids == named.ids[::2]
    assert concatenated([picks, named]).ids == picks.ids + named.ids
    assert concatenated([picks, tv.Rollouts(EPISODES)]).ids == []
