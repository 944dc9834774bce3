"""Copy a target's outputs from the cache to readable run folders, and publish the default run."""

import fcntl
import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from tvs_experiments.pipeline import store, sweeps
from tvs_experiments.pipeline.provenance import commit, package_versions
from tvs_experiments.shared.figures import jitter

RESULTS, FIGURES = Path("results"), Path("figures")
Run = dict[str, Any]

# Tables to which these two targets both give rows, keyed by their first column.
_PARTS, _SHARED = ("discrete", "continuous"), ("claims.csv", "scores.csv", "sigma.csv", "fig08.csv")
_SHOWN_OF_TESTS = (
    *("scale", "a", "b", "measure", "difference", "low", "high"),
    *("effect_size", "p_adjusted", "seeds_needed", "variety"),
)


def publish(
    target: str, runs: list[Run], sweep: str, swept: list[str], together: dict[str, str]
) -> None:
    """Give a finished target's files their readable names.

    runs: each has a `name`, `overrides` (and by key, `point`), `settings`, the cache paths of its
        `files`, and that of its `scores` for the sweep's table, if it has any.
    sweep, swept: the sweep's name, and the keys that differ between its runs.
    together: files made from several runs, as cache paths by their place under results/.
    """
    for path in [*together.values(), *(path for run in runs for path in run["files"])]:
        store.verify(Path(path))
    with open(RESULTS / "cache" / "publish.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two targets of one run write to the same tables
        for run in runs:
            folder = RESULTS / "runs" / run["name"]
            _copy_run(target, run, folder, folder)
            _report(f"Tables and figures are in {folder}/")
            if not run["overrides"] and not target.startswith("study"):
                _copy_run(target, run, RESULTS, FIGURES)
                _report("Published to results/ and figures/")
    for place, path in together.items():
        _copy(Path(path), RESULTS / place)
        _report(f"Wrote {RESULTS / place}")
    if scored := [run for run in runs if run["scores"]]:
        _write_sweep(scored, swept, RESULTS / "sweeps" / f"{sweep}.{target}.csv")
    if tests := together.get(f"studies/{sweep}/methods.csv"):
        _report(_tests_text(store.read_table(Path(tests))))


def _tests_text(tests: pd.DataFrame) -> str:
    """A study's answer, as the last thing that it prints."""
    if tests.empty:
        return "No methods were compared, as the sweep has no two points on one scale."
    shown = tests.filter(_SHOWN_OF_TESTS).dropna(axis="columns", how="all")
    table = shown.to_string(index=False, na_rep="", float_format="{:.3g}".format)
    notes = pd.concat([tests.note, tests.warnings]).dropna().unique()
    return "\n".join([table, *(f"Note: {note}." for note in notes)])


def _write_sweep(runs: list[Run], swept: list[str], path: Path) -> None:
    table = pd.concat(
        sweeps.with_point(store.load(Path(run["scores"])), {"run": run["name"], **run["point"]})
        for run in runs
    )
    store.write_bytes(path, table.to_csv(index=False).encode())
    _report(f"The sweep table is {path}")
    if swept:
        store.save_figure(path.with_suffix(".png"), sweeps.plot(table, swept))
        _report(f"Its plot is {path.with_suffix('.png')}")


def _copy(cached: Path, place: Path) -> None:
    for kind in (".png", ".pdf") if cached.suffix == ".png" else (cached.suffix,):
        store.write_bytes(place.with_suffix(kind), cached.with_suffix(kind).read_bytes())


def _copy_run(target: str, run: Run, tables: Path, figures: Path) -> None:
    for cached in map(Path, run["files"]):
        place = (figures if cached.suffix in (".png", ".gif") else tables) / cached.name
        if target in _PARTS and cached.name in _SHARED and place.exists():
            store.write_bytes(place, _merged(place, cached))
        else:
            _copy(cached, place)
    if target in _PARTS:
        table = store.read_table(tables / "fig08.csv")
        store.save_figure(figures / "fig08.png", jitter(table, run["settings"]["paper"]["values"]))
    _record(target, run, tables)


def _record(target: str, run: Run, folder: Path) -> None:
    """Write the run's provenance, in place of any whose files it has all replaced."""
    files = {Path(path).name: path for path in run["files"]}
    written = folder / ("provenance.json" if target == "all" else f"provenance.{target}.json")
    for other in folder.glob("provenance.*.json"):
        if set(json.loads(other.read_bytes())["files"]) < set(files):
            other.unlink()
    record = {
        "target": target,
        "overrides": run["overrides"],
        "seeds": run["settings"]["seeds"],
        **commit(),
        "packages": package_versions(),
        "settings": run["settings"],
        "files": files,
    }
    store.write_bytes(written, json.dumps(record, indent=1).encode() + b"\n")


def _merged(old_path: Path, new_path: Path) -> bytes:
    """The new rows, in place of the old ones with their keys; the other part's rows stay."""
    old, new = (store.read_table(path, dtype=str) for path in (old_path, new_path))
    key = new.columns[0]
    if list(old.columns) != list(new.columns):
        return new_path.read_bytes()
    rows = pd.concat([old[~old[key].isin(new[key])], new])
    rank = {value: k for k, value in enumerate(dict.fromkeys([*old[key], *new[key]]))}
    rows = rows.sort_values(key, key=lambda column: column.map(rank), kind="stable")
    return str(rows.to_csv(index=False)).encode()


def _report(message: str) -> None:
    print(message, file=sys.stderr)
