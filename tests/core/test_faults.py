"""Damaged input, and places that cannot be written, end in a message and lose nothing."""

import json
import os
import shutil
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import h5py
import numpy as np
import pytest
from support import ROOT, routes, table_of

import temporal_vendi as tv
from temporal_vendi.cli import main
from temporal_vendi.core.storage import atomic_write

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 150))
EPISODES = [episode.round(2) for episode in routes(2, 6, 5)]
STEPS = table_of(EPISODES).assign(done=lambda table: table.step == 4)
LISTED = STEPS[["episode"]].assign(obs=np.vstack(EPISODES).tolist(), note="a b")
TEXTS = {
    "a.csv": STEPS.to_csv(index=False),
    "b.csv": STEPS.drop(columns="episode").to_csv(sep=";", decimal=","),
    "c.csv": LISTED.to_csv(index=False),
    "a.jsonl": STEPS.to_json(orient="records", lines=True),
    "c.jsonl": "\n".join(
        json.dumps({"eps_id": [k] * len(e), "obs": e.tolist(), "dones": [0] * len(e)})
        for k, e in enumerate(EPISODES)
    ),
    "a.txt": STEPS.to_csv(sep=" ", header=False, index=False),
    "b.jsonl": "\n".join(json.dumps({"obs": e.tolist(), "done": True}) for e in EPISODES),
}
PIECES = [
    *'\n,;"#[]{}.-e 09\0é',
    "",
    "null",
    "nan",
    "1e999",
    "true",
    "[]",
    '"x"',
    "episode",
    "9" * 30,
]


def assert_read_or_explained(source):
    """The catch-all for other libraries' errors must not be what saves our own code."""
    try:
        assert all(np.isfinite(episode).all() for episode in tv.load(source))
    except ValueError as error:
        place = traceback.extract_tb(error.__cause__.__traceback__)[-1]
        if not ("temporal_vendi" in place.filename and place.line.startswith("raise")):
            raise


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", TEXTS)
def test_fuzzed_text(tmp_path, name):
    rng = np.random.default_rng(0)
    for _ in range(ROUNDS):
        text = TEXTS[name][: rng.integers(9, 60) if rng.random() < 0.1 else None]
        for _ in range(rng.integers(1, 4)):
            start = rng.integers(min(len(text), rng.choice([40, 999])) + 1)
            text = (
                text[:start] + PIECES[rng.integers(len(PIECES))] + text[start + rng.integers(4) :]
            )
        (tmp_path / name).write_text(text)
        assert_read_or_explained(tmp_path / name)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_fuzzed_arrays():
    rng = np.random.default_rng(0)
    names = ["obs", "next_obs", "dones", "timeouts", "episode_starts", "lengths", "mask", "pad"]
    names += ["episode_ends", "indices", "episode", "t", "valids", "obs_1", "ep_0/obs", "obs/rgb"]
    names += ["done", "rew", "rewards", "actions", "next/done", "pos", "full", "seed"]
    for _ in range(10 * ROUNDS):
        shape, arrays = (
            rng.choice([0, 1, 2, 3, 9, 30], 4, p=[0.02, *[0.14] * 2, 0.2, 0.25, 0.25]),
            {},
        )
        for name in ["obs", *rng.choice(names, rng.integers(4))]:
            own = shape[: rng.integers(5 if "obs" in name else 3)]
            own = own - (rng.random(len(own)) < 0.1) * (own > 0)
            values = rng.normal(size=own), rng.random(own) < 0.2, rng.integers(9, size=own)
            arrays[str(name)] = np.asarray(values[0 if "obs" in name else rng.integers(3)])
        arrays["obs"][rng.random(arrays["obs"].shape) < rng.choice([0, 0, 0.3])] = np.nan
        assert_read_or_explained(arrays)


@pytest.mark.parametrize("suffix", ["npz", "npy", "h5", "parquet", "csv.gz", "feather"])
def test_damaged_files_exit_2_with_one_line(tmp_path, capsys, suffix):
    path, rng = tmp_path / f"a.{suffix}", np.random.default_rng(0)
    if suffix == "h5":
        with h5py.File(path, "w") as file:
            file.update({f"episode_{k}/obs": episode for k, episode in enumerate(EPISODES)})
    else:
        writers = {"parquet": STEPS.to_parquet, "csv.gz": STEPS.to_csv, "feather": STEPS.to_feather}
        save = np.savez if suffix == "npz" else np.save
        writers.get(suffix, lambda path: save(path, EPISODES))(path)
    whole, refused = path.read_bytes(), 0
    for cut in rng.integers(len(whole), size=10):
        for tail in (b"", bytes(len(whole) - cut)):
            path.write_bytes(whole[:cut] + tail)
            status = main(["inspect", str(path)])
            assert (status, len(capsys.readouterr().err.splitlines())) in ((0, 0), (2, 1))
            refused += status == 2
    assert refused >= 10


@pytest.mark.parametrize("text", ["[" * 10**5, '{"a":' * 10**5])
def test_deep_nesting_is_refused(tmp_path, text):
    (tmp_path / "a.jsonl").write_text(text)
    with pytest.raises(ValueError, match="nested too deeply"):
        tv.load(tmp_path / "a.jsonl")


def test_deeply_nested_groups_are_refused(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["a/" * 200 + "obs"] = EPISODES
    with pytest.raises(ValueError, match="nested too deeply"):
        tv.load(tmp_path / "a.h5")


@pytest.mark.parametrize("name", ["graph", "clustered", "quasimetric", "auto"])
def test_a_saved_distance_with_any_wrong_array_is_refused(tmp_path, name):
    saved = ROOT / f"tests/data/released/8a02f3d/{name}.npz"
    if name == "auto":
        tv.save_distance(saved := tmp_path / "auto.npz", tv.AutoDistance.fit(EPISODES), 9)
    arrays = dict(np.load(saved))
    positive = {"sigma", "times", "scale", "radius", "variance", "edges", "layers", "max_weight"}
    for key, array in arrays.items():
        wrong = [
            np.array("text"),
            np.zeros((3, 1, 1)),
            *[-1 - abs(array) for _ in {key} & positive],
        ]
        wrong += [array * np.nan] if array.size and array.dtype.kind in "if" else []
        for value in wrong:
            np.savez(tmp_path / "bad.npz", **arrays | {key: value})
            with pytest.raises(ValueError, match=r"bad\.npz"):
                tv.load_distance(tmp_path / "bad.npz")


def test_two_writers_leave_one_whole_file(tmp_path):
    both_open = Barrier(2)

    def write(content):
        with atomic_write(tmp_path / "out") as file:
            both_open.wait()
            file.write(content)
            file.flush()
            both_open.wait()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, [b"long" * 9, b"short"]))
    assert [file.read_bytes() for file in tmp_path.iterdir()] in ([b"long" * 9], [b"short"])


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    """Files stand where the cache folders would go, which stops root too."""
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(
        ROOT / "src/temporal_vendi", tmp_path / "temporal_vendi", ignore=ignored
    )
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    np.save(tmp_path / "a.npy", EPISODES)
    script = "import temporal_vendi as tv, temporal_vendi.cli; print(tv.__file__)\n"
    script += "print(tv.log_gak(tv.load('a.npy'), 'euclidean', 1).shape)"
    run = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env={"HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
    )
    assert run.stdout == f"{package / '__init__.py'}\n(6, 6)\n", run.stderr
