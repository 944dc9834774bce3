"""Each format is written by its own library, or as a spreadsheet would save it."""

import json

import gymnasium
import h5py
import numpy as np
import pandas as pd
import pytest

import temporal_vendi as tv

RNG = np.random.default_rng(0)
EPISODES = [RNG.normal(size=(4 + k % 3, 2)).round(4) for k in range(12)]
FLAT = np.concatenate(EPISODES)
ENDS = np.concatenate([np.arange(len(e)) == len(e) - 1 for e in EPISODES])
FRAME = pd.DataFrame(
    [(k, t, *state, 1, 0.5) for k, e in enumerate(EPISODES) for t, state in enumerate(e)],
    columns=["episode", "step", "x", "y", "action", "reward"],
).assign(done=ENDS)
CSV = FRAME.to_csv(index=False)
LISTED = FRAME[["episode", "step"]].assign(observation=FLAT.tolist())


def assert_read(path, expected=EPISODES, **options):
    rollouts = tv.load(path, **options)
    assert [episode.tolist() for episode in rollouts] == [episode.tolist() for episode in expected]
    return rollouts


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        FRAME.to_csv(),
        FRAME.to_csv(sep="\t", index=False),
        FRAME.to_csv(sep=";", decimal=",", index=False),
        FRAME.to_csv(decimal=",", index=False),
        FRAME.sample(frac=1, random_state=0).to_csv(index=False),
        FRAME.drop(columns="step").sample(frac=1, random_state=0).to_csv(),
        FRAME.drop(columns="episode").to_csv(index=False),
        FRAME.rename(columns=str.upper).assign(note="ok").to_csv(index=False),
        FRAME.assign(episode="run_" + FRAME.episode.astype(str)).to_csv(index=False),
        LISTED.to_csv(index=False),
        "\ufeff" + CSV.replace("\n", "\r\n"),
        "Rollouts of agent 1, episode\n\n" + CSV.replace("\n", "\n,,,,,,\n\n", 3),
        CSV.encode("utf-16"),
        f"```csv\n{CSV}```\n",
        CSV.replace("\n", "\n-,s,m,m/s,,,\n", 1),
        CSV.translate({ord("0") + k: 0xFF10 + k for k in range(10)}),
    ],
    ids=lambda _: "",
)
def test_saved_tables_give_the_clean_result(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert assert_read(tmp_path / "a.csv").warnings == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("episode,x\n", "no episodes"),
        ("x,y\n1,2\n", "--episode-column"),
        ("episode,x\n0,1\n0,\n", "line 3, column 'x': '' is empty"),
        ("episode,x\n0,1\n0,nan\n", "line 3.*NaN"),
        ("episode,x\n0,1\n0,oops\n", "line 3.*not a number"),
        ("episode,x\n0,1\n0,10²\n", "line 3.*not a number"),
        ("episode,x\n0,1,5\n", "line 2 has 3 cells"),
        ('episode,x\n0,"1,234"\n', "thousands"),
        ("episode;x\n0;1,5\n0;1.234\n", "line 3.*decimal commas"),
        ("episode,step,x\n0,0,1\n0,0,2\n", "line 2 and line 3 have the same"),
        ("episode,x\n0,1\n1,1\n0,2\n", "--step-column"),
        ("episode,traj,x\n0,0,1\n0,1,2\n", "episode or traj"),
        ("episode,obs\n0,[1 2 ... 9]\n", "cut short"),
        ("episode,x\n0,1\n,2\n", "line 3 has no episode"),
    ],
)
def test_ambiguous_tables_are_refused(tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content, "utf-8")
    with pytest.raises(ValueError, match=rf"a\.csv: .*{cause}"):
        tv.load(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "cell", ["-1,234,567.5", "-1.234.567,5", "-1\u00a0234\u00a0567,5", "1234567.5-"]
)
def test_thousands_beside_a_decimal_mark(tmp_path, cell):
    (tmp_path / "a.csv").write_text(f"episode;x\n0;{cell}\n0;2\n", "utf-8")
    assert tv.load(tmp_path / "a.csv")[0].tolist() == [[-1234567.5], [2]]


def test_the_state_is_reported_and_can_be_chosen(tmp_path):
    (tmp_path / "a.csv").write_text(CSV)
    assert tv.load(tmp_path / "a.csv").state == "columns x, y (not action, reward, done)"
    assert_read(tmp_path / "a.csv", [e[:, ::-1] for e in EPISODES], columns=["Y", "X"])
    assert_read(tmp_path / "a.csv", [e[:, 1:] for e in EPISODES], dims=[1])


@pytest.mark.parametrize("frame", [FRAME, LISTED, FRAME.sample(frac=1, random_state=0)])
def test_parquet_and_json_lines(tmp_path, frame):
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    assert_read(tmp_path / "a.parquet")
    assert_read(tmp_path / "a.jsonl")
    whole = frame.to_json(orient="records", indent=1)
    (tmp_path / "a.jsonl").write_text(f"// a comment\n```json\n{whole}\n```")
    assert_read(tmp_path / "a.jsonl")


def test_json_lines_with_an_episode_a_line(tmp_path):
    lines = [json.dumps({"episode": k, "observations": e.tolist()}) for k, e in enumerate(EPISODES)]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    assert_read(tmp_path / "a.jsonl")


def test_numpy_files(tmp_path):
    padded = np.array(
        [np.pad(e, [(0, 6 - len(e)), (0, 0)], constant_values=np.nan) for e in EPISODES]
    )
    np.save(tmp_path / "padded.npy", padded)
    np.savez(tmp_path / "each.npz", *EPISODES)
    np.savez(tmp_path / "ogbench.npz", observations=FLAT, terminals=ENDS.astype(np.float32))
    compact = ENDS | np.roll(ENDS, -1)
    np.savez(tmp_path / "compact.npz", observations=FLAT, terminals=compact, valids=~ENDS)
    for path in list(tmp_path.iterdir()):
        assert assert_read(path).warnings == []


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (FLAT, "ambiguous"),
        (np.array(EPISODES, object), "pickle is never loaded"),
        (np.array([[[0.0], [np.nan], [1.0]]]), "episode 0, step 1 holds NaN"),
        (np.array([[[0.0]], [[np.nan]]]), "episode 1 is empty"),
    ],
)
def test_doubtful_arrays_are_refused(tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match=cause):
        tv.load(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("terminals", "timeouts"),
    [(ENDS, ENDS & False), (ENDS & False, ENDS), (ENDS | np.roll(ENDS, -1), ENDS)],
)
def test_d4rl_with_an_unfinished_tail(tmp_path, terminals, timeouts):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file["observations"] = np.vstack([FLAT, FLAT[:2]])
        file["terminals"], file["timeouts"] = np.pad(terminals, (0, 2)), np.pad(timeouts, (0, 2))
    assert "last 2 rows" in assert_read(tmp_path / "a.hdf5").warnings[-1]


def test_misplaced_end_flags_are_refused_with_the_options_for_both_readings(tmp_path):
    states = np.tile(np.linspace(0, 1, 30), 4)[:, None]
    np.savez(path := tmp_path / "a.npz", observations=states, terminals=np.arange(120) % 60 == 59)
    with pytest.raises(ValueError, match=r"--max-steps 30 .* --max-steps 60"):
        tv.load(path)
    assert_read(path, np.split(states, 4), max_steps=30)
    assert_read(path, np.split(states, 2), max_steps=60)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("storage", ["hdf5", "arrow", "parquet"])
def test_minari_with_dict_observations(tmp_path, monkeypatch, storage):
    import minari
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    box = gymnasium.spaces.Box(-9, 9, (2,), np.float64)
    buffers = [
        EpisodeBuffer(
            seed=2**63 * (k % 2) + k,
            observations={"observation": e, "desired_goal": -e},
            actions=e[1:],
            rewards=[0.0] * (len(e) - 1),
            terminations=[False] * (len(e) - 2) + [True],
            truncations=[False] * (len(e) - 1),
        )
        for k, e in enumerate(EPISODES)
    ]
    space = gymnasium.spaces.Dict(observation=box, desired_goal=box)
    minari.create_dataset_from_buffers(
        "set-v0", buffers, observation_space=space, action_space=box, data_format=storage
    )
    read = assert_read(tmp_path / "set-v0")
    assert [own.tolist() for own in read.actions] == [e[1:].tolist() for e in EPISODES]
    assert read.labels["reset_seed"] == [2**63 * (k % 2) + k for k in range(12)]
    assert read.ids[10] == "episode_10"
    read.save(tmp_path / "own.npz")
    assert tv.load(tmp_path / "own.npz").labels == read.labels
    assert_read("set-v0", [-e for e in EPISODES], key="desired_goal")
    kept = minari.load_dataset("set-v0").filter_episodes(lambda episode: episode.id % 3 == 1)
    assert_read(kept, EPISODES[1::3])
    assert tv.score(kept, "euclidean").value == tv.score(EPISODES[1::3], "euclidean").value
    with pytest.raises(ValueError, match="minari download other/set-v1"):
        tv.load("other/set-v1")
