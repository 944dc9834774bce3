"""The formats of other libraries. tests/data/formats/README.md says who wrote each sample."""

import base64
import pickle
import shutil
import uuid

import gymnasium
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import zarr
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from support import ROOT, assert_episodes, bends, table_of

import temporal_vendi as tv
from temporal_vendi.core.storage import write_arrays

SAMPLES = ROOT / "tests/data/formats"
TIMES = [np.arange(6 + k % 3) for k in range(4)]
WRITTEN = [np.c_[t, (-1) ** k * t**2 / 4] + k / 8 for k, t in enumerate(TIMES)]
WIDTHS = {"evo": 7, "maniskill": 26, "umi": 7}  # these hold x and y among other numbers
WITH_OTHER_ROWS = ("cut.hdf5", "repeated", "collector.h5", "dumps")
EPISODES = [e.round(3) for e in bends([-2, 2], np.random.default_rng(0), 10, length=30)]
STEPS = table_of(EPISODES)
STATES = np.vstack(EPISODES)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*_*")), ids=lambda path: path.name)
def test_what_each_library_wrote(path):
    read, library = tv.load(path), path.name.partition("_")[0]
    assert read[0].shape[1] == WIDTHS.get(library, 2)
    finals = [[e[-1] + [1, 0]] * (library == "robomimic") for e in WRITTEN]
    expected = [np.vstack([e, *final]) for e, final in zip(WRITTEN, finals, strict=True)]
    assert_episodes([episode[:, :2] for episode in read], expected, any_order=True)
    if library in ("rllib", "tianshou", "torchrl"):  # a reward of 1 a step
        assert read.returns == [len(episode) - 1 for episode in read]
    assert len(read.warnings) == path.name.endswith(WITH_OTHER_ROWS)


def test_isaac_lab_keeps_success_as_an_attribute(tmp_path):
    read = tv.load(SAMPLES / "isaaclab_3.0.0.hdf5")
    assert (read.success, read.ids[1]) == ([True, False, True, False], "demo_1")
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file.create_group("data")
    with pytest.raises(ValueError, match=r"there are no episodes in it$"):
        tv.load(tmp_path / "a.hdf5")


class Trap:
    def __reduce__(self):
        return exec, ("raise SystemExit('it ran')",)


@pytest.mark.parametrize(
    "content",
    [STATES[0].tobytes(), pa.compress(pickle.dumps(Trap()), "lz4", asbytes=True)],
    ids=["bytes", "pickle"],
)
def test_packed_observations_are_neither_strings_nor_run(tmp_path, content):
    cells = [base64.b64encode(content).decode(), base64.b64encode(content + b"123").decode()]
    pd.DataFrame({"eps_id": [0, 0, 1, 1], "obs": cells * 2}).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(ValueError, match="packed binary"):
        tv.load(tmp_path / "a.parquet")


def test_tianshous_arrays_with_room_that_was_never_written():
    def parts(values):
        return np.concatenate([np.r_[part, 0 * part[:50]] for part in np.split(values, 2)])

    done = (STEPS.step == 29).to_numpy()
    arrays = {"obs": parts(STATES), "done": parts(done), "rew": parts(STATES[:, 0])}
    assert_episodes(tv.load(arrays), EPISODES)


@pytest.mark.parametrize("header", ["", "camera trajectory\nfile: a\ntime tx ty tz qx qy qz qw"])
def test_tum_poses_whatever_the_sign_of_their_quaternions(tmp_path, header):
    rng, poses = np.random.default_rng(0), []
    for k, e in enumerate(EPISODES):
        poses.append(np.c_[e, np.zeros((30, 3)), np.sin(e[:, 1] / 4), np.cos(e[:, 1] / 4)])
        rows = np.c_[1.3e9 + np.arange(30) / 10, poses[-1]]
        rows[:, 4:] *= rng.choice([-1, 1], (30, 1))
        np.savetxt(tmp_path / f"{k}.txt", rows, header=header)
    assert_episodes(tv.load(tmp_path), poses)


@pytest.mark.parametrize(("extra", "delimiter"), [(0, "\t"), (6, ",")], ids=["eth", "mot"])
def test_tracks_without_a_header_get_their_options(tmp_path, extra, delimiter):
    rows = np.c_[10 * (STEPS.step + 3 * STEPS.episode), STEPS.episode + 1, STATES]
    rows = np.c_[rows, np.ones((300, extra))][np.argsort(rows[:, 0], kind="stable")]
    np.savetxt(tmp_path / "a.txt", rows, fmt="%.3f", delimiter=delimiter)
    advice = "--episode-column 1 --step-column 0" + " --columns 2,3,4,5" * bool(extra)
    with pytest.raises(ValueError, match=f"{advice}$"):
        tv.load(tmp_path)
    columns = [*"2345"] if extra else None
    read = tv.load(tmp_path, episode_column="1", step_column="0", columns=columns)
    assert_episodes([episode[:, :2] for episode in read], EPISODES)


def test_a_zarr_store_zipped_with_its_folder(tmp_path):
    group = zarr.open_group(tmp_path / "task/replay.zarr", mode="w", zarr_format=2)
    group.create_array("data/state", data=STATES)
    group.create_array("meta/episode_ends", data=np.arange(1, 11) * 30)
    assert_episodes(tv.load(shutil.make_archive(tmp_path / "a", "zip", tmp_path, "task")), EPISODES)


def test_arrow_types_that_hold_text_or_ids(tmp_path):
    names = pa.array(list("abcdefghij"), pa.string_view())
    ids = {
        "view": pa.DictionaryArray.from_arrays(pa.array(STEPS.episode, pa.int32()), names),
        "uuid": pa.array([uuid.UUID(int=int(k)).bytes for k in STEPS.episode], pa.uuid()),
    }
    table = pa.table({"x": STEPS.x, "y": STEPS.y, **ids})
    with pa.ipc.new_file(tmp_path / "a.arrow", table.schema) as file:
        file.write(table)
    for name in ids:
        assert_episodes(tv.load(tmp_path / "a.arrow", episode_column=name), EPISODES)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("storage", ["hdf5", "arrow", "parquet"])
def test_minaris_frames_are_those_that_minari_gives(tmp_path, monkeypatch, storage):
    import minari
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    frames = np.random.default_rng(0).integers(256, size=(2, 4, 32, 32, 3), dtype=np.uint8)
    frames[1] = 9  # files of one length are stored in another way
    told = {"actions": [0] * 3, "rewards": [0.0] * 3, "truncations": [False] * 3, "infos": {}}
    data = minari.create_dataset_from_buffers(
        "frames-v0",
        [EpisodeBuffer(observations=f, terminations=[False, False, True], **told) for f in frames],
        observation_space=gymnasium.spaces.Box(0, 255, (32, 32, 3), np.uint8),
        action_space=gymnasium.spaces.Discrete(2),
        data_format=storage,
    )
    np.testing.assert_array_equal(tv.load(data), [episode.observations for episode in data])


def named(name, **fields):
    """An object with a class's name and attributes, which is all that `load` looks at."""
    made = type(name, (), {"items": lambda self: vars(self).items()})()
    vars(made).update(fields)
    return made


def test_objects_of_imitation_and_d3rlpy():
    before, after = (np.vstack([e[k : k + 29] for e in EPISODES]) for k in (0, 1))
    before, after = (named("DictObs", a=s[:, :1], b=s[:, 1:]) for s in (before, after))
    dones = np.arange(290) % 58 == 28  # a time-out sets no flag
    steps = named("Transitions", obs=before, next_obs=after, dones=dones, infos=None)
    assert_episodes(tv.load(steps), EPISODES)
    parts = [named("Episode", observations=[e[:, :1], e[:, 1:]]) for e in EPISODES]
    assert_episodes(tv.load(named("ReplayBuffer", episodes=parts)), EPISODES)


@pytest.mark.parametrize("envs", [1, 2])
def test_the_buffer_of_recurrent_ppo_gives_only_whole_episodes(envs):
    env = make_vec_env("CartPole-v1", envs, 0)
    model = RecurrentPPO("MlpLstmPolicy", env, n_steps=128, n_epochs=1, seed=0).learn(256)
    read = tv.load(model.rollout_buffer)
    assert len(read) > 2
    for episode in read:
        assert np.abs(episode[0]).max() < 0.05
        np.testing.assert_allclose(np.diff(episode[:, 0]), 0.02 * episode[:-1, 1], atol=1e-5)


def test_buffers_with_no_whole_episode_are_refused():
    on = PPO("MlpPolicy", make_vec_env("Pendulum-v1", 4), n_steps=16, n_epochs=1).learn(128)
    off = SAC("MlpPolicy", "Pendulum-v1", buffer_size=4000, learning_starts=999).learn(50)
    for buffer in (on.rollout_buffer, off.replay_buffer):
        with pytest.raises(ValueError, match="no episode has both its start and an end"):
            tv.load(buffer)


def test_off_policy_actions_are_those_that_the_environment_got():
    torques = []
    env = gymnasium.make("Pendulum-v1", max_episode_steps=20)
    env = gymnasium.wrappers.TransformAction(env, lambda a: torques.append(a) or a, None)
    model = SAC("MlpPolicy", env, buffer_size=100, learning_starts=999).learn(40)
    np.testing.assert_allclose(np.vstack(tv.load(model.replay_buffer).actions), torques, atol=1e-6)


def test_another_of_our_own_files_is_not_taken_for_episodes(tmp_path):
    write_arrays(tmp_path / "a.npz", "record", {"arr_0": EPISODES[0], "arr_1": EPISODES[1]})
    with pytest.raises(ValueError, match="it is a record"):
        tv.load(tmp_path / "a.npz")
