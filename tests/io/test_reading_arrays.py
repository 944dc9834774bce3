"""The layouts of arrays and folders that public tools write."""

import json
import tracemalloc

import gymnasium
import h5py
import numpy as np
import pandas as pd
import pytest
import zarr
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from support import assert_episodes, bend, routes, table_of

import temporal_vendi as tv

RNG = np.random.default_rng(0)
EPISODES = [bend(3 * (-1) ** k, RNG, length=18 + k * 5 % 7).round(3) for k in range(12)]
LENGTHS = np.array(list(map(len, EPISODES)))
STOPS = LENGTHS.cumsum()
FLAT = np.vstack(EPISODES)
ENDS = np.isin(np.arange(len(FLAT)), STOPS - 1)
STARTS = np.roll(ENDS, 1)
REAL = np.arange(26) < LENGTHS[:, None]


def padded(token):
    batch = np.zeros((12, 26, 2)) + token
    batch[REAL] = FLAT
    return batch


@pytest.fixture(params=["npz", "hdf5", "zarr", "dict"])
def stored(request, tmp_path):
    def store(arrays):
        path = tmp_path / f"a.{request.param}"
        if request.param == "npz":
            np.savez_compressed(path, **arrays)
        elif request.param == "hdf5":
            with h5py.File(path, "w") as file:
                file.update(arrays)
        elif request.param == "zarr":
            group = zarr.open_group(path, mode="w", zarr_format=2)
            for name, array in arrays.items():
                group.create_array(name, data=np.asarray(array))
        return arrays if request.param == "dict" else path

    return store


GARBAGE = padded(RNG.normal(size=(12, 26, 2)))
IN_FRONT = np.array([np.roll(b, -n, 0) for b, n in zip(GARBAGE, LENGTHS, strict=True)])
LAYOUTS = {
    "lengths": {"obs": FLAT, "ep_lens": LENGTHS},
    "steps": {"obs": FLAT, "episode_lengths": LENGTHS - 1},
    "diffusion_policy": {"data/state": FLAT, "data/action": FLAT, "meta/episode_ends": STOPS},
    "last rows": {"states": FLAT, "ends": STOPS - 1},
    "starts": {"positions": FLAT, "start_indices": STOPS - LENGTHS},
    "offsets": {"observations": FLAT, "offsets": np.append(0, STOPS)},
    "a length on each row": {"obs": FLAT, "lengths": LENGTHS.repeat(LENGTHS), "dones": ENDS},
    "a batch beside labels": {"paths": padded(np.nan), "kinds": np.arange(12)},
    "start flags": {"obs": FLAT, "episode_starts": STARTS},
    "numbers": {"obs": FLAT, "episode_id": np.repeat(range(12), LENGTHS)},
    "imitation": {"obs": FLAT, "indices": (LENGTHS - 1).cumsum()[:-1], "terminal": np.ones(12)},
    "a flag a step": {"obs": FLAT, "dones": ENDS[~STARTS]},
    "d3rlpy 1": {"observations": FLAT, "terminals": ENDS & False, "episode_terminals": ENDS},
    "d3rlpy 2": {
        "num_episodes": 12,
        **{f"{n}_{k}": e for k, e in enumerate(EPISODES) for n in ("observations", "actions")},
    },
    "dimensions": {"x": FLAT[:, 0], "y": FLAT[:, 1], "done": ENDS, "reward": FLAT[:, 0]},
    "robomimic": {
        "mask/train": np.arange(3),
        **{f"data/demo_{k}/obs/eef": e[:-1] for k, e in enumerate(EPISODES)},
        **{f"data/demo_{k}/next_obs/eef": e[1:] for k, e in enumerate(EPISODES)},
        **{f"data/demo_{k}/states": -e[:-1] for k, e in enumerate(EPISODES)},
    },
    "nested": {f"seed_{k // 4}/episode_{k % 4}/qpos": e for k, e in enumerate(EPISODES)},
    "runs": {
        f"run_{k}/{name}": part
        for name, array in (("obs", FLAT), ("done", ENDS))
        for k, part in enumerate(np.split(array, STOPS[5:6]))
    },
    "umi": {
        "data/robot0_eef_pos": FLAT,
        "data/robot0_demo_start_pose": FLAT[STOPS - LENGTHS].repeat(LENGTHS, axis=0),
        "meta/episode_ends": STOPS,
    },
    "a clock in the observation": {"obs/pos": FLAT, "obs/step_count": ENDS * 1, "dones": ENDS},
    "an arm that is not there": {"obs/pos": FLAT, "obs/left": FLAT[:, :0], "dones": ENDS},
    "camera": {"obs/qpos": FLAT, "obs/wrist": np.ones((len(FLAT), 16, 16, 3), "u1"), "dones": ENDS},
    "padded with lengths": {"obs": GARBAGE, "seq_len": LENGTHS},
    "padded with a mask": {"obs": GARBAGE, "attention_mask": REAL * 1.0},
    "a mask of the padding": {"obs": padded(0), "padding_mask": ~REAL},
    "padded in front": {"obs": IN_FRONT, "valid": REAL[:, ::-1]},
    "padded with flags": {"obs": GARBAGE, "dones": np.arange(26) >= LENGTHS[:, None] - 1},
    "padded with one flag": {"obs": padded(0), "dones": np.arange(26) == LENGTHS[:, None] - 1},
    "time first with a mask": {"obs": GARBAGE.swapaxes(0, 1), "alive": REAL.T},
    "time first with lengths": {"obs": GARBAGE.swapaxes(0, 1), "lengths": LENGTHS},
    "a goal observation": {"obs/observation": FLAT, "obs/achieved_goal": FLAT, "dones": ENDS},
    "numbered batches": {"seed_0": padded(np.nan)[:6], "seed_1": padded(np.nan)[6:]},
    "lengths in steps": {"obs": GARBAGE[:, :24], "lengths": LENGTHS - 1, "rews": REAL[:, 1:24]},
    "a flag an episode": {"obs": padded(np.nan), "terminated": np.arange(12) % 2},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(stored, layout):
    assert assert_episodes(tv.load(stored(LAYOUTS[layout])), EPISODES).warnings == []


@pytest.mark.parametrize("token", [0, -1, 9999999])
def test_rows_that_may_be_padding_are_asked_about(token):
    with pytest.raises(ValueError, match=f"--padding={token} "):
        tv.load(padded(token))
    assert_episodes(tv.load(padded(token), padding=token), EPISODES)
    assert_episodes(tv.load(padded(token)[:, ::-1], padding=token), [e[::-1] for e in EPISODES])
    with pytest.raises(ValueError, match="--padding"):
        tv.load([*padded(token)[:6], *padded(token)[6:, :25]])
    assert_episodes(tv.load(padded(token), padding=np.nan), padded(token))


@pytest.mark.parametrize(("axis", "order"), [(0, (1, 0, 2)), (2, (0, 2, 1))])
def test_time_on_another_axis_is_asked_about(axis, order):
    batch = padded(np.nan).transpose(order)
    with pytest.raises(ValueError, match=f"give --time-axis {axis}"):
        tv.load(batch)
    assert_episodes(tv.load(batch, time_axis=axis), EPISODES)


def test_episodes_that_are_all_alike_are_not_taken_for_time():
    batch = [bend(size, RNG, noise=1e-3) for size in np.repeat([1, 2], 16)]
    assert_episodes(tv.load(np.array(batch)), batch)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"obs": FLAT, "lengths": LENGTHS[1:]}, "lengths does not fit"),
        ({"left": FLAT, "right": FLAT, "dones": ENDS}, "--key left or --key left,right"),
        ({"rewards": FLAT, "dones": ENDS}, "has no states"),
        ({"obs": GARBAGE, "mask": REAL & (np.arange(26) != 4)}, "gaps inside an episode"),
        ({"ppo/obs": padded(np.nan), "sac/obs": padded(np.nan)}, "--key ppo/obs"),
        (
            {"obs/image": np.ones((len(FLAT), 7, 7, 3), "u1"), "obs/direction": ENDS, "done": ENDS},
            "--key obs/image or --key obs/direction",
        ),
        ({"obs": FLAT[::-1][1:], "next_obs": FLAT[1:], "dones": ENDS[1:]}, "not in the order"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_doubtful_layouts_are_refused(arrays, cause):
    with pytest.raises(ValueError, match=cause):
        tv.load(arrays)


def test_a_key_chooses_among_flat_arrays_and_the_facts_follow():
    won = ENDS & (np.repeat(range(12), LENGTHS) % 2 == 0)
    arrays = {"observation": -FLAT, "qpos": FLAT, "next/done": ENDS, "next/reward": FLAT[:, 0]}
    read = tv.load(arrays | {"is_success": won & False, "next/is_success": won}, key="qpos")
    assert assert_episodes(read, EPISODES).success == [True, False] * 6
    assert read.returns == pytest.approx([episode[:, 0].sum() for episode in EPISODES])


def test_a_list_of_steps_is_no_list_of_episodes():
    assert_episodes(
        tv.load([{"obs": s, "done": e} for s, e in zip(FLAT, ENDS, strict=True)]), EPISODES
    )


def test_episodes_of_one_step_are_not_merged():
    env = gymnasium.make("Blackjack-v1")
    hands = [episode[:-1] for episode in tv.collect(env, lambda s: int(s[0] < 15), 40, repeats=1)]
    dones = np.concatenate([np.arange(len(hand))[::-1] == 0 for hand in hands])
    assert_episodes(tv.load({"obs": np.vstack(hands), "dones": dones}), hands)


def test_max_steps_divides_tracks_and_is_never_ignored():
    episodes = [episode[:18] for episode in EPISODES]
    tracks = np.reshape(episodes, (2, 108, 2)).swapaxes(0, 1)
    assert_episodes(tv.load(tracks, time_axis=0, max_steps=18), episodes)
    with pytest.raises(ValueError, match="exceed --max-steps"):
        tv.load(EPISODES, max_steps=9)


def test_qlearning_dataset_loses_its_timeouts_and_leaks_the_reset_state():
    terminals = ENDS & (np.repeat(range(12), LENGTHS) % 3 == 0)
    rows = np.flatnonzero(~ENDS | terminals)
    data = {
        "observations": FLAT[rows],
        "next_observations": FLAT[rows + 1],
        "terminals": terminals[rows],
    }
    assert assert_episodes(tv.load(data), EPISODES).warnings == []


@pytest.mark.parametrize(
    ("name", "position"), [("AntMaze_UMaze-v5", "achieved_goal"), ("PointMaze_UMaze-v3", None)]
)
def test_a_goal_environments_position_is_in_the_state_once(name, position, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = gymnasium.make(f"gymnasium_robotics:{name}", max_episode_steps=5)
    action = np.full(env.action_space.shape, 0.5)
    keys = filter(None, ("observation", position))
    expected = np.hstack([tv.collect(env, lambda _: action, 1, key=key)[0] for key in keys])
    assert_episodes(tv.collect(env, lambda _: action, 1), [expected])


class Recorder(gymnasium.Wrapper):
    def reset(self, **options):
        observation, info = self.env.reset(**options)
        self.path = [observation]
        return observation, info

    def step(self, action):
        observation, *rest = self.env.step(action)
        self.path.append(observation)
        if rest[1] or rest[2]:
            self.finished = [*vars(self).get("finished", []), np.array(self.path)]
        return observation, *rest


def played(algorithm, steps, **options):
    env = make_vec_env("CartPole-v1", 3, 0, wrapper_class=Recorder)
    model = algorithm("MlpPolicy", env, seed=0, **options).learn(steps)
    return model, [episode for own in env.get_attr("finished") for episode in own]


def test_a_replay_buffer_of_stable_baselines3(tmp_path):
    model, episodes = played(DQN, 300, buffer_size=900, learning_starts=999)
    buffer = model.replay_buffer
    assert_episodes(tv.load(buffer), episodes)
    names = "observations", "next_observations", "dones", "timeouts"
    np.savez(tmp_path / "a.npz", **{name: getattr(buffer, name) for name in names})
    assert_episodes(tv.load(tmp_path / "a.npz"), episodes)
    bare = {"observations": buffer.observations, "dones": buffer.dones}
    assert_episodes(tv.load(bare), [episode[:-1] for episode in episodes])


def test_a_replay_buffer_that_has_wrapped_gives_only_whole_episodes():
    model, episodes = played(DQN, 600, buffer_size=390, learning_starts=999)
    read = [episode.tolist() for episode in tv.load(model.replay_buffer)]
    assert len(read) > 8
    assert all(episode in [own.tolist() for own in episodes] for episode in read)


def test_a_rollout_buffer_of_stable_baselines3_after_training():
    model, episodes = played(PPO, 300, n_steps=100, batch_size=100, n_epochs=1)
    read = [episode.tolist() for episode in tv.load(model.rollout_buffer)]
    whole = [episode[:-1].tolist() for episode in episodes]
    assert read == [episode for episode in whole if episode in read]
    assert len(read) >= len(whole) - 3  # no flag marks one that ends as the buffer does


@pytest.mark.parametrize("per_file", [1, 5], ids=["v2", "v3"])
def test_lerobot(tmp_path, per_file):
    steps = table_of(EPISODES)
    table = pd.DataFrame({"observation.state": list(FLAT), "observation.effort": list(-FLAT)})
    table = table.assign(episode_index=steps.episode, frame_index=steps.step, timestamp=0.0)
    table["observation.images.top"] = [{"bytes": b"\x89PNG", "path": None}] * len(table)
    for folder in ("meta", "data/chunk-000"):
        (tmp_path / folder).mkdir(parents=True)
    for number, part in table.groupby(table.episode_index // per_file):
        part.to_parquet(tmp_path / f"data/chunk-000/file-{number:03}.parquet", index=False)
    (tmp_path / "meta/info.json").write_text(json.dumps({"total_episodes": 12}))
    assert assert_episodes(tv.load(tmp_path), EPISODES).warnings == []
    (tmp_path / "data/chunk-000/file-001.parquet").unlink()
    assert "download is whole" in tv.load(tmp_path).warnings[0]


def save_two(path, episode):
    np.save(f"{path}_obs.npy", episode)
    np.save(f"{path}_actions.npy", episode[1:])


@pytest.mark.parametrize(
    "save",
    [
        lambda path, e: np.save(path, e),
        save_two,
        lambda path, e: np.savez(path, obs_state=e, dones=np.arange(len(e) - 1) == len(e) - 2),
        lambda path, e: np.savetxt(f"{path}.txt", e),
        lambda path, e: table_of([e]).to_csv(f"{path}.csv.gz"),
        lambda path, e: table_of([e])[["x", "y"]].assign(done=False).to_csv(f"{path}.csv"),
        lambda path, e: table_of([e])[["x", "y"] if len(e) % 2 == 0 else ["y", "x"]].to_parquet(
            f"{path}.parquet"
        ),
        lambda path, e: table_of([e])[["x", "y"]].to_json(
            f"{path}.jsonl", orient="records", lines=True
        ),
    ],
)
def test_a_file_an_episode(tmp_path, save):
    for number, episode in enumerate(EPISODES):
        save(tmp_path / f"run_{number}", episode)
    (tmp_path / "config.json").write_text("{}")
    for source in (tmp_path, tmp_path / "run_*"):
        assert assert_episodes(tv.load(source), EPISODES).warnings == []


def test_an_episode_may_go_on_in_the_next_shard(tmp_path):
    steps = table_of(EPISODES)
    for number, part in steps.groupby(steps.index // 50):
        part.to_parquet(tmp_path / f"part-{number}.parquet", index=False)
    assert_episodes(tv.load(tmp_path), EPISODES)


def test_a_bad_file_in_a_folder_is_named(tmp_path):
    for number, episode in enumerate(EPISODES):
        table_of([episode]).to_csv(tmp_path / f"{number}.csv", index=False)
    (tmp_path / "7.csv").write_text("episode,step,x,y\n0,0,1,2\n0,1,,2\n")
    with pytest.raises(ValueError, match=r"7\.csv, line 3, column 'x'"):
        tv.load(tmp_path)


def test_what_is_not_used_is_not_opened(tmp_path):
    np.savez(tmp_path / "a.npz", obs=FLAT, dones=ENDS, infos=np.array([{}] * len(FLAT)))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({"obs/pos": FLAT, "dones": ENDS, "lost": h5py.SoftLink("/nowhere")})
        file.create_dataset("obs/rgb", (len(FLAT), 4096, 4096, 3), "u1")
        file["loop"] = file["/"]
    group = zarr.open_group(tmp_path / "a.zarr", mode="w", zarr_format=2)
    for name, array in (("data/pose", FLAT), ("data/img", FLAT), ("meta/episode_ends", STOPS)):
        group.create_array(name, data=array)
    camera = tmp_path / "a.zarr/data/img/.zarray"
    camera.write_text(json.dumps(json.loads(camera.read_text()) | {"compressor": {"id": "jpegxl"}}))
    for path in list(tmp_path.iterdir()):
        assert_episodes(tv.load(path), EPISODES)


@pytest.mark.parametrize(
    "shapes",
    [
        {"obs": (2_000_000, 100, 50)},
        {"obs": (10, 1_000_000, 50)},
        {"obs": (10**10, 2), "dones": (10**10,)},
        {"obs": (10**6, 10**5), "dones": (10**6,)},
        {"episode_0/obs": (10**8, 2), "episode_1/obs": (9, 2)},
    ],
)
def test_input_past_a_limit_is_refused_from_its_header(tmp_path, shapes):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name, shape in shapes.items():
            file.create_dataset(name, shape, "f4", chunks=True)
    tracemalloc.start()
    with pytest.raises(ValueError, match="the limit of"):
        tv.load(tmp_path / "a.h5")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_flags_refuse_an_episode_past_the_limit_before_its_states_are_read():
    class Unread:
        shape, dtype = (200_000, 2), np.dtype(float)

        def __getitem__(self, _):
            pytest.fail("the states were read")

    with pytest.raises(ValueError, match="200,000 states, over the limit"):
        tv.load({"obs": Unread(), "dones": np.arange(200_000) == 199_999})


def test_a_table_and_named_arrays_choose_the_same_state():
    episodes = routes(2, 4, 10)
    steps = table_of(episodes).assign(reward=0.5, goal_x=1.0)
    arrays = {name: steps[name].to_numpy() for name in steps}
    assert_episodes(tv.load(steps), episodes)
    assert_episodes(tv.load(arrays | {"image": np.zeros((40, 32, 32, 3), np.uint8)}), episodes)
