"""What is state and where episodes end, in logs as people write them."""

import csv
import gzip
import json
import re
import shlex

import gymnasium
import numpy as np
import pandas as pd
import pytest
from support import assert_episodes, bends, gaits, routes, table_of

import temporal_vendi as tv
from temporal_vendi.cli import main

RNG = np.random.default_rng(0)
EPISODES = [e.round(3) for e in bends([-3, 3, 1, -1], RNG, 12, length=20)]
STEPS = table_of(EPISODES)
ROWS = np.arange(len(STEPS))
NOISE = RNG.normal(size=len(STEPS)).round(3)
DONE = STEPS.step == 19
# Four environments that step together, and play three episodes each.
VECTOR = STEPS.assign(env=STEPS.episode % 4, turn=STEPS.episode // 4, done=DONE).sort_values(
    ["turn", "step", "env"]
)


@pytest.fixture
def saved(tmp_path):
    def save(table, name="a.csv", **options):
        table.to_csv(tmp_path / name, index=False, **options)
        return tmp_path / name

    return save


def with_advice(path, cause):
    """Follow the first option that a refusal offers."""
    with pytest.raises(ValueError, match=cause) as refusal:
        tv.load(path)
    flag, value = re.search(
        r"--([a-z-]+) ('[^']*'|\S+)", str(refusal.value).split("give")[-1]
    ).groups()
    (value,) = shlex.split(value)
    value = int(value) if flag == "tracks" else value if flag == "decimal" else value.split(",")
    return tv.load(path, **{flag.replace("-", "_"): value})


@pytest.mark.parametrize(
    "extra",
    [
        {"total_steps": ROWS, "wall_time": 1e9 + ROWS / 7, "Elapsed (s)": ROWS / 9},
        {"uptime_h": ROWS / 3, "sample": ROWS + 5, "k": STEPS.step + 1},
        {"gravity": STEPS.episode / 2, "width": 7, "version": "1.2.3"},
        {"rank": 3 - STEPS.step // 8, "env": np.where(STEPS.step > 9, "indoors", "outdoors")},
        {"action_steer": NOISE, "action_gas": NOISE, "T": STEPS.step / 20},
        {"target_x": NOISE, "goalY": NOISE, "dist_to_goal": NOISE},
        {"state_value": NOISE, "q_max": NOISE, "td_error": NOISE, "epsilon": NOISE},
        {"a": NOISE, "r": NOISE},
        {"date": "2025-01-01", "note": "a,b\n#c", "commit": "3fa2b7c", "state": "running"},
        {"reward": "n/a", "action": "[1, 2", "loss": np.where(ROWS % 9, np.nan, 1)},
        {"next_action": NOISE, "prev_x": NOISE, "info/height": NOISE},
        {"seed": STEPS.episode * 7, "player": STEPS.step % 2},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_what_is_not_state_is_left_out(saved, extra):
    assert assert_episodes(tv.load(saved(STEPS.assign(**extra))), EPISODES).warnings == []


@pytest.mark.parametrize(
    "names",
    [
        ("row", "col"),
        ("a", "b"),
        ("r", "theta"),
        ("prey", "predator"),
        ("f0", "f1"),
        ("x_est", "y"),
        ("pixel_x", "y"),
        ("P", "T"),
        ("s", "d"),
        ("count_a", "count_b"),
        ("posX", "Speed (m/s)"),
        ("cart_position", "pole_angle"),
        ("obs[0]", "obs[1]"),
        ("0", "1"),
        ("target_x", "target_y"),
    ],
)
def test_states_of_any_name_need_no_option(saved, names):
    table = STEPS.rename(columns=dict(zip("xy", names, strict=True))).assign(reward=NOISE)
    assert_episodes(tv.load(saved(table)), EPISODES)


@pytest.mark.parametrize(
    "cells", [np.where(ROWS == 9, np.nan, NOISE), [str([0] * (1 + k % 3)) for k in ROWS]]
)
def test_an_unreadable_column_that_may_be_state_is_never_dropped(saved, cells):
    with pytest.raises(ValueError, match=r"line \d+, column 'sway'.*--columns"):
        tv.load(saved(STEPS.assign(sway=cells)))


@pytest.mark.parametrize(
    "name",
    ["r", "progress", "$(odd) name", "action_potential", "x_pred", "step_width", "return_air"],
)
def test_a_column_that_may_be_state_is_asked_about(saved, name):
    assert_episodes(with_advice(saved(STEPS.assign(**{name: NOISE})), "not clear"), EPISODES)


def test_real_rows_of_zeros_are_kept(saved):
    tanks = [(e + 50) * (np.arange(20) < 12 + k % 4)[:, None] for k, e in enumerate(EPISODES)]
    assert_episodes(tv.load(saved(table_of(tanks, ["level", "flow"]))), tanks)


def test_a_run_that_changes_inside_smooth_episodes_is_asked_about(saved):
    table = STEPS.assign(run=STEPS.step > 9).drop(columns="step")
    assert_episodes(with_advice(saved(table), "run changes"), EPISODES)


def test_ids_that_differ_as_text_stay_apart(saved):
    ids = [f"{'0' * (k % 2)}{k // 2}" for k in range(12)]
    read = tv.load(saved(STEPS.assign(episode=np.array(ids)[STEPS.episode])))
    assert_episodes(read.take(map(read.ids.index, ids)), EPISODES)


@pytest.mark.parametrize("flagged", [[1, 3, 5, 7, 9, 11], range(6), [*range(4), *range(5, 12)], []])
def test_time_outs_without_a_flag_are_refused_with_their_length(saved, flagged):
    path = saved(STEPS[["x", "y"]].assign(terminated=DONE & STEPS.episode.isin(flagged)))
    with pytest.raises(ValueError, match="give --max-steps 20 "):
        tv.load(path)
    assert_episodes(tv.load(path, max_steps=20), EPISODES)


def test_a_dimension_that_counts_through_the_file_is_asked_about(saved):
    path = saved(STEPS.rename(columns={"x": "obs_0", "y": "obs_1"}).assign(obs_2=ROWS / 7))
    with pytest.raises(ValueError, match="give --dims 0,1 "):
        tv.load(path)
    assert_episodes(tv.load(path, dims=[0, 1]), EPISODES)


def test_only_a_row_after_an_end_is_stale():
    envs = gymnasium.make_vec("CartPole-v1", 2, "sync")
    state, rows = envs.reset(seed=0)[0], []
    for action in np.random.default_rng(0).integers(0, 2, (200, 2)):
        after, _, ended, cut, _ = envs.step(action)
        rows, state = [*rows, (state, ended, cut)], after
    names = "observations", "terminations", "truncations"
    read = tv.load(dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True)))
    assert len(read) > 15
    assert np.abs([episode[0] for episode in read]).max() <= 0.05


def test_reading_leaves_the_csv_module_as_it_was(saved):
    limit = csv.field_size_limit()
    assert_episodes(tv.load(saved(STEPS.assign(note=["a " * limit] + [""] * 239))), EPISODES)
    assert csv.field_size_limit() == limit


def test_a_lone_state_column_is_taken_only_if_it_numbers_the_positions(saved):
    cells = STEPS.assign(x=STEPS.x.round(), y=STEPS.y.round())
    assert tv.load(saved(cells.assign(state=cells.x * 20 + cells.y))).state.endswith("state ids")
    with pytest.raises(ValueError, match="--columns state or --columns x,y"):
        tv.load(saved(cells.assign(state=STEPS.step // 10)))


@pytest.mark.parametrize(
    "spelling",
    [
        "tensor([{}, {}], device='cuda:0', grad_fn=<AddBackward0>)",
        "array([{}, {}], dtype=float32)",
        "[np.float64({}), np.float64({})]",
        "[[ {}\n  {}]]",
        "({}, {})",
        "{}, {}",
    ],
)
def test_printed_arrays_are_read(saved, spelling):
    cells = list(map(spelling.format, STEPS.x, STEPS.y))
    assert_episodes(tv.load(saved(STEPS[["episode"]].assign(obs=cells, r=NOISE))), EPISODES)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (STEPS.assign(y=STEPS.y.astype(str) + " m"), "line 2, column 'y'.*not a number"),
        (STEPS.assign(y=""), "line 2, column 'y'.*is empty"),
        (STEPS[["episode"]].assign(obs="{'x': 1}", r=NOISE), "'obs'"),
        (STEPS[["episode"]].assign(state="hall", r=NOISE), "'state' is named as the state"),
        (STEPS.astype({"x": str}).replace(str(STEPS.x[5]), "#N/A")[["x", "y", "episode"]], "#N/A"),
        (pd.concat([STEPS, STEPS.sum().to_frame().T.assign(episode="Total")]), "line 242"),
        (pd.DataFrame({"episode": ROWS, "length": 9, "mean_speed": NOISE}), "has no states"),
        (pd.DataFrame({"r": NOISE, "l": 9, "t": ROWS}), "has no states"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_state_that_cannot_be_read_is_never_replaced(saved, table, cause):
    with pytest.raises(ValueError, match=cause):
        tv.load(saved(table))


def test_a_comma_may_be_a_decimal_mark_or_part_a_pair(saved):
    path = saved(pd.DataFrame({"episode": [0, 0, 1, 1], "state": ["3,1", "3,10", "3,1", "4,1"]}))
    with pytest.raises(ValueError, match="--decimal"):
        tv.load(path)
    assert tv.load(path, decimal=".")[0].tolist() == [[3, 1], [3, 10]]
    assert tv.load(path, decimal=",")[1].tolist() == [[3.1], [4.1]]


@pytest.mark.parametrize(
    "table",
    [
        VECTOR[["env", "x", "y", "done"]],
        VECTOR[["env", "step", "x", "y"]],
        VECTOR[["env", "episode", "x", "y"]],
        VECTOR[["env", "turn", "x", "y"]].set_axis(["agent_id", "episode", "x", "y"], axis=1),
        VECTOR[["env", "turn", "step", "x", "y"]].rename(columns={"env": "robot", "turn": "ep"}),
        STEPS.assign(seed=STEPS.episode // 4, episode=STEPS.episode % 4, index=ROWS).drop(
            columns="step"
        ),
        STEPS.assign(episode=STEPS.episode // 3, done=DONE).drop(columns="step"),
        STEPS[["step", "x", "y"]],
        STEPS[["x", "y"]].assign(player=ROWS % 2, done=DONE),
        STEPS[["x", "y"]].assign(is_first=STEPS.step == 0),
        STEPS[["step", "x", "y"]].assign(done=DONE & (STEPS.episode % 2 == 0)),
        STEPS.assign(time=pd.to_datetime(ROWS, unit="s"))
        .drop(columns="step")
        .sample(frac=1, random_state=0),
        STEPS.assign(timestamp=ROWS // 7).drop(columns="step"),
    ],
    ids=lambda table: ",".join(table.columns),
)
def test_episodes_are_told_apart(saved, table):
    assert_episodes(tv.load(saved(table)), EPISODES, any_order=True)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (STEPS.assign(variant=STEPS.episode // 6, episode=STEPS.episode % 6), "have the same"),
        (
            STEPS.assign(
                algo=np.repeat(["ppo", "sac"], 120), episode=STEPS.episode % 6, step=ROWS
            ).rename(columns={"step": "index"}),
            "comes back to an episode",
        ),
        (VECTOR[["x", "y", "done"]], "alternate between 4 tracks"),
        (VECTOR[["turn", "x", "y"]].rename(columns={"turn": "episode"}), "alternate between 4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_merged_episodes_are_refused_with_the_option_that_parts_them(saved, table, cause):
    assert_episodes(with_advice(saved(table), cause), EPISODES, any_order=True)


def balanced_pole(seed):
    env = gymnasium.make("CartPole-v1", max_episode_steps=100)
    states, over = [env.reset(seed=seed)[0]], False
    while not over:
        state, _, *ends, _ = env.step(int(states[-1] @ [0.1, 0.3, 3, 1] > 0))
        states, over = [*states, state], any(ends)
    return np.array(states)


@pytest.mark.parametrize("period", [2, 3, 5, 8.3, 10, None])
def test_zigzags_and_gaits_are_not_taken_for_alternating_tracks(period):
    rng = np.random.default_rng(0)
    episodes = gaits([period], rng, 6) if period else list(map(balanced_pole, range(6)))
    table = table_of(episodes, [f"obs_{k}" for k in range(episodes[0].shape[1])])
    assert assert_episodes(tv.load(table.drop(columns="step")), episodes).warnings == []


@pytest.mark.parametrize("stray", ["last", "first"])
def test_a_state_of_another_episode_is_left_out(stray):
    pairs = zip(EPISODES, np.roll(EPISODES, -1 if stray == "last" else 1, 0), strict=True)
    if stray == "last":
        logged, expected = [np.vstack([a[1:], b[:1]]) for a, b in pairs], [e[1:] for e in EPISODES]
    else:
        logged, expected = (
            [np.vstack([b[-1:], a[:-1]]) for a, b in pairs],
            [e[:-1] for e in EPISODES],
        )
    assert f"the {stray} row" in assert_episodes(tv.load(table_of(logged)), expected).warnings[0]


@pytest.mark.parametrize(
    "record",
    [
        lambda k, e: e,
        lambda k, e: {"observations": e, "done": True, "steps": len(e)},
        lambda k, e: {"obs": e, "done": k % 2 == 0},
        lambda k, e: {"seed": k % 2, "episode": k // 2, "obs": e, "dones": [False] * 19 + [True]},
        lambda k, e: {"episode": k, "x": [s[0] for s in e], "y": [s[1] for s in e], "return": 1},
        lambda k, e: {"trajectory": e, "rewards": [0] * 19},
        lambda k, e: {"obs": e, "terminated": [t == 14 for t in range(20)]},
        lambda k, e: {"obs": e[:-1], "new_obs": e[1:]},
        lambda k, e: {"eps_id": [k] * 20, "obs": e},
        lambda k, e: {"steps": [{"observation": state, "reward": 0} for state in e]},
        lambda k, e: {"obs": e[:-1], "next_obs": e[1:], "info": [{}, 1, "a"]},
    ],
)
def test_an_episode_a_record(tmp_path, record):
    records = [record(k, episode.tolist()) for k, episode in enumerate(EPISODES)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "a.json").write_text(json.dumps(records, indent=1))
    if isinstance(records[0], dict) and "info" not in records[0]:
        pd.DataFrame(records).to_parquet(tmp_path / "a.parquet")
        assert_episodes(tv.load(pd.DataFrame(records)), EPISODES, any_order=True)
    for path in list(tmp_path.iterdir()):
        assert_episodes(tv.load(path), EPISODES)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_compressed_tables(saved, suffix):
    assert_episodes(tv.load(saved(STEPS, f"a.csv.{suffix}")), EPISODES)


def test_a_long_file_keeps_its_rows_and_line_numbers_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("temporal_vendi.io.formats.delimited._BLOCK", 200)
    text = STEPS.assign(note=np.where(ROWS % 50, "é" * 300, 'a\n"b"')).to_csv(index=False)
    path = tmp_path / "a.csv.gz"
    path.write_bytes(gzip.compress(text.encode()))
    assert_episodes(tv.load(path), EPISODES)
    path.write_bytes(gzip.compress(f"{text}11,20,oops,1,\n".encode()))
    with pytest.raises(ValueError, match=f"line {text.count(chr(10)) + 1}, column 'x'"):
        tv.load(path)


def test_an_open_quote_swallows_no_rows(saved):
    path = saved(STEPS.assign(note="ok"))
    path.write_text(path.read_text().replace("ok", '"ok', 1))
    with pytest.raises(ValueError, match=r"line 2: .*quotes"):
        tv.load(path)


def test_savetxt_episodes_come_in_numeric_order(tmp_path):
    np.savetxt(tmp_path / "a.txt", STEPS, header="episode step x y")
    np.savetxt(tmp_path / "b.txt", STEPS)
    assert_episodes(tv.load(tmp_path / "a.txt"), EPISODES)
    assert_episodes(tv.load(tmp_path / "b.txt", episode_column="0", step_column="1"), EPISODES)


def test_a_data_frame_is_scored_as_its_file_is(saved):
    table = STEPS.assign(junk=[object()] * len(STEPS)).set_index(["episode", "step"])
    assert tv.score(table).value == tv.score(tv.load(saved(STEPS))).value


def test_columns_are_matched_by_name(saved, tmp_path, capsys):
    xy, yx = saved(STEPS), saved(STEPS[["episode", "y", "x"]], "yx.csv")
    other = saved(STEPS.rename(columns={"x": "vx", "y": "vy"}), "v.csv")
    first = tv.score(tv.load(xy), "graph")
    tv.save_distance(scale := tmp_path / "scale.npz", first.distance, first.sigma)
    assert tv.score(tv.load(yx), tv.load_distance(scale)).value == first.value
    assert tv.score(tv.load(yx), tv.AutoDistance.fit(tv.load(xy))).value == tv.score(EPISODES).value
    assert tv.compare([tv.load(xy), tv.load(yx)], "graph").pairs[0].difference == 0
    for command in (["compare", xy, other], ["score", other, "--distance", scale]):
        assert main(list(map(str, command))) == 2
        assert "has the state vx, vy" in capsys.readouterr().err
        assert main([*map(str, command), "--by-position"]) == 0


def test_inspect_says_what_would_be_read_and_why(saved, capsys):
    path = str(saved(STEPS.assign(sample=ROWS, reward=NOISE)))
    assert main(["inspect", path]) == 0
    printed = capsys.readouterr().out
    assert "12 episodes" in printed
    assert "left out sample: it only counts up through the file" in printed
    assert main(["inspect", path, "--json", "--dims", "1"]) == 0
    assert json.loads(capsys.readouterr().out).items() >= {"n": 12, "columns": ["y"]}.items()


@pytest.mark.parametrize("note", ["", "two words"], ids=["split", "parsed"])
def test_long_whole_numbers_and_late_accents_keep_labels_apart(tmp_path, monkeypatch, note):
    monkeypatch.setattr("temporal_vendi.io.text._SAMPLE", 100)
    skills = np.select([STEPS.episode == 10, STEPS.episode == 11], ["é", "è"], "e")
    table = STEPS.assign(seed=2**60 + STEPS.episode, skill=skills, note=note)
    table.to_csv(tmp_path / "a.csv", index=False, encoding="cp1252")
    read = assert_episodes(tv.load(tmp_path / "a.csv"), EPISODES)
    assert read.labels["seed"] == [2**60 + k for k in range(12)]
    assert len(set(read.labels["skill"])) == 3


def test_one_rare_character_among_digits_stays_utf8(tmp_path):
    table = table_of(routes(2, 8, 10)).round(3)
    table["goal"] = np.where(table.episode == 0, "\u22121", "1a")
    table.to_csv(tmp_path / "a.csv", index=False)
    assert tv.load(tmp_path / "a.csv").labels["goal"][0] == "\u22121"


def test_a_character_cut_by_the_end_of_the_sample_stays_utf8(saved, monkeypatch):
    path = saved(STEPS.assign(skill=np.where(STEPS.episode == 11, "é", "e")))
    monkeypatch.setattr("temporal_vendi.io.text._SAMPLE", path.read_bytes().index(b"\xc3") + 1)
    assert tv.load(path).labels["skill"][11] == "é"
