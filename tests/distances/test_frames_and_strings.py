import json

import gymnasium
import minigrid.wrappers
import numpy as np
import pytest
from support import groups, in_turn

import temporal_vendi as tv

LEFT, RIGHT, FORWARD = 0, 1, 2
ROUTES = [
    [FORWARD] * 5 + [RIGHT] + [FORWARD] * 5,
    [RIGHT] + [FORWARD] * 5 + [LEFT] + [FORWARD] * 5,
    [FORWARD, RIGHT, FORWARD, LEFT] * 4 + [FORWARD, RIGHT, FORWARD],
]
PLANS = [
    ["search", "open", "read", "answer"],
    ["list_files", "grep", "edit", "run_tests", "answer"],
    ["ask_user", "plan", "write_file", "run_tests", "commit", "answer"],
]


def minigrid_frames(count, episodes=18, seed=0):
    """Routes across an empty room, with pauses at random."""
    rng, env = np.random.default_rng(seed), gymnasium.make("MiniGrid-Empty-8x8-v0")
    env, played = minigrid.wrappers.RGBImgObsWrapper(env), []
    for k in range(episodes):
        actions = [a for own in ROUTES[k % count] for a in [6] * (rng.random() < 0.15) + [own]]
        seen = [env.reset()[0], *(env.step(action)[0] for action in actions)]
        played.append(np.array([observation["image"] for observation in seen]))
    return played


def tool_calls(count, episodes=30, seed=0):
    rng = np.random.default_rng(seed)
    return [
        [call for call in PLANS[k % count] for _ in range(rng.geometric(0.6))]
        for k in range(episodes)
    ]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_minigrid_routes_are_counted_from_frames(count):
    assert groups(tv.score(minigrid_frames(count))) == in_turn(count, 18)


def test_the_layout_of_a_frame_does_not_matter():
    frames = minigrid_frames(2, 12)
    expected = tv.score(frames).value
    assert tv.score([np.moveaxis(e, 3, 1) for e in frames]).value == pytest.approx(expected)
    assert tv.score([e / 255 for e in frames]).value == pytest.approx(expected, rel=1e-3)
    assert groups(tv.score([e[..., 0] for e in frames])) == in_turn(2, 12)


def test_an_encoder_gives_the_states():
    frames = minigrid_frames(2, 12)

    def redness(episode):
        return episode[:, ::16, :, 0].mean(axis=2)

    assert tv.score(frames, encoder=redness).value == tv.score(list(map(redness, frames))).value
    with pytest.raises(ValueError, match="a row for each"):
        tv.score(frames, encoder=lambda episode: episode[0])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("count", [1, 2, 3])
def test_plans_are_counted_through_their_retries(count, seed):
    assert groups(tv.score(tool_calls(count, seed=seed))) == in_turn(count, 30)


def test_strings_under_the_users_distance_score_as_their_table_does():
    episodes = tool_calls(3, 9)
    names = sorted({call for plan in PLANS for call in plan})

    def gap(a, b):
        return len(set(a) ^ set(b))

    table = np.array([[gap(a, b) for b in names] for a in names], float)
    ids = [np.array([names.index(call) for call in episode]) for episode in episodes]
    np.testing.assert_allclose(
        tv.score(episodes, gap, 4, None).similarity, tv.score(ids, table, 4, None).similarity
    )


@pytest.mark.parametrize(
    "lines",
    [
        lambda episodes: episodes,
        lambda episodes: [{"tools": e, "success": True} for e in episodes],
        lambda episodes: [
            {"episode": k, "step": t, "tool": call}
            for k, e in enumerate(episodes)
            for t, call in enumerate(e)
        ],
    ],
)
def test_tool_calls_are_read_from_json_lines(tmp_path, lines):
    episodes = tool_calls(3, 12)
    (tmp_path / "calls.jsonl").write_text("\n".join(map(json.dumps, lines(episodes))))
    assert [list(episode) for episode in tv.load(tmp_path / "calls.jsonl")] == episodes


def test_the_report_shows_a_film_or_the_plans(tmp_path):
    frames = minigrid_frames(2, 12)
    tv.write_report(tmp_path / "r.html", tv.score(frames), frames)
    assert "Frames of each mode" in (tmp_path / "r.html").read_text()
    calls = [["<b>", *episode] for episode in tool_calls(2)]
    tv.write_report(tmp_path / "r.html", tv.score(calls))
    assert "<code>&lt;b&gt;</code> → <code>search</code>" in (tmp_path / "r.html").read_text()
