"""Several files as one set: none is lost, and no episode is cut where a file ends."""

import json

import numpy as np
import pandas as pd
import pytest
from support import assert_episodes, bends, table_of

import temporal_vendi as tv

EPISODES = [e.round(3) for e in bends([-2, 2], np.random.default_rng(0), 10, length=30)]
STEPS = table_of(EPISODES).assign(done=lambda steps: steps.step == 29)
STATES = STEPS[["x", "y"]].to_numpy()


def save_each(folder, name, tables):
    for number, table in enumerate(tables):
        table.to_csv(folder / f"{name(number)}.csv", index=False)
    return folder


@pytest.mark.parametrize(
    "word", ["tuned_params", "stats", "sparse_reward", "act", "success", "config"]
)
def test_a_word_in_a_files_name_does_not_drop_it(tmp_path, word):
    tables = [pd.DataFrame(episode, columns=["x", "y"]) for episode in EPISODES]
    read = tv.load(save_each(tmp_path, lambda k: f"{word if k < 3 else 'base'}_{k}", tables))
    assert_episodes(read, EPISODES, any_order=True)
    assert f"{word}_0.csv" in read.ids


def test_files_that_are_not_read_are_named(tmp_path):
    STEPS.to_csv(tmp_path / "steps.csv")
    (tmp_path / "train.json").write_text('{"hidden": [256, 128, 64]}')
    (tmp_path / "more.pkl").write_bytes(b"")
    assert assert_episodes(tv.load(tmp_path), EPISODES).state.endswith("more.pkl, train.json)")
    STEPS.to_csv(tmp_path / "second.txt")
    with pytest.raises(ValueError, match="several kinds"):
        tv.load(tmp_path)


def test_files_whose_columns_differ(tmp_path):
    tables = [
        table_of([e]).assign(**{"moved": e[:, 0]} if k else {}) for k, e in enumerate(EPISODES)
    ]
    with pytest.raises(ValueError, match=r"0\.csv has no moved.*--columns x,y$"):
        tv.load(save_each(tmp_path, str, tables))
    assert_episodes(tv.load(tmp_path, columns=["x", "y"]), EPISODES)


@pytest.mark.parametrize("size", [10, 21, 70])
@pytest.mark.parametrize(
    "marks", [["episode", "step"], ["episode", "t"], ["step"], ["eps_id"], ["done"]]
)
def test_episodes_go_on_across_shards(tmp_path, marks, size):
    steps = STEPS.assign(eps_id=STEPS.episode + 7000, t=STEPS.step / 20)[["x", "y", *marks]]
    shards = [steps[first : first + size] for first in range(0, 300, size)]
    assert_episodes(tv.load(save_each(tmp_path, str, shards)), EPISODES)


@pytest.mark.parametrize("mark", ["eps_id", "done"])
def test_episodes_go_on_across_batches(tmp_path, mark):
    steps = STEPS.assign(eps_id=STEPS.episode, obs=STATES.tolist())[["obs", mark]]
    lines = [json.dumps(steps[k : k + 70].to_dict("list")) for k in range(0, 300, 70)]
    (tmp_path / "a.json").write_text("\n".join(lines))
    assert_episodes(tv.load(tmp_path / "a.json"), EPISODES)


def test_arrays_that_go_on_in_the_next_file_are_refused(tmp_path):
    for k in range(0, 300, 70):
        np.savez(tmp_path / f"{k}.npz", obs=STATES[k : k + 70], dones=STEPS.done[k : k + 70])
    with pytest.raises(ValueError, match="episodes go on from each file"):
        tv.load(tmp_path)


def test_runs_whose_episode_numbers_meet_stay_apart(tmp_path):
    tables = [STEPS[:150], STEPS[150:].assign(episode=lambda steps: steps.episode - 1)]
    tables = [
        table[["episode", "x", "y"]].rename(columns={"episode": "eps_id"}) for table in tables
    ]
    assert_episodes(tv.load(save_each(tmp_path, str, tables)), EPISODES)


def test_runs_that_number_their_episodes_alike_stay_apart(tmp_path):
    tables = [table_of(EPISODES[:5]), table_of(EPISODES[5:])]
    read = assert_episodes(tv.load(save_each(tmp_path, str, tables)), EPISODES)
    assert (read.ids[5], read.labels["file"]) == ("1.csv:0", ["0.csv"] * 5 + ["1.csv"] * 5)


def test_a_clock_without_a_name_is_asked_about(tmp_path):
    for k, episode in enumerate(EPISODES):
        np.savetxt(tmp_path / f"{k}.txt", np.c_[np.arange(30) * 0.05 * (1 + k % 3), episode])
    with pytest.raises(ValueError, match="--columns 1,2 without it"):
        tv.load(tmp_path)
    assert_episodes(tv.load(tmp_path, columns=["1", "2"]), EPISODES)


@pytest.mark.parametrize("name", ["a.hdf5", "a.csv", "a.parquet"])
def test_a_pointer_of_git_lfs(tmp_path, name):
    (tmp_path / name).write_text(
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"
    )
    for source in (tmp_path, tmp_path / name):
        with pytest.raises(ValueError, match="git lfs pull"):
            tv.load(source)
