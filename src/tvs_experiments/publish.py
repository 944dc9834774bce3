"""Copy a target's outputs from the cache to readable run folders, and publish the default run."""

import fcntl
import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from tvs_experiments import store
from tvs_experiments.figures.robustness import jitter
from tvs_experiments.jobs import CACHE
from tvs_experiments.provenance import commit, package_versions

RESULTS, FIGURES = Path("results"), Path("figures")

# Tables to which the grid and the continuous experiments both give rows, keyed by first column.
_SHARED = ("claims.csv", "scores.csv", "sigma.csv", "fig08.csv")


def collect(target: str, runs: list[dict[str, Any]], sweep: str) -> None:
    """A run has a `name`, `overrides`, `settings`, and `files`: cache paths by file name."""
    for run in runs:
        for path in run["files"].values():
            store.verify(Path(path))
    with open(Path(CACHE, "collect.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two targets of one run write to the same tables
        for run in runs:
            folder = RESULTS / "runs" / run["name"]
            _copy(target, run, folder, folder)
            _report(f"Tables and figures are in {folder}/")
            if not run["overrides"]:
                _copy(target, run, RESULTS, FIGURES)
                _report("Published to results/ and figures/")
    if runs[0]["overrides"]:
        table = RESULTS / "sweeps" / f"{sweep}.{target}.csv"
        store.write_bytes(table, _sweep_table(runs, target).to_csv(index=False).encode())
        _report(f"The sweep table is {table}")


def _copy(target: str, run: dict[str, Any], tables: Path, figures: Path) -> None:
    for name, source in run["files"].items():
        cached = Path(source)
        if cached.suffix == ".png":
            for kind in (".png", ".pdf"):
                content = cached.with_suffix(kind).read_bytes()
                store.write_bytes((figures / name).with_suffix(kind), content)
        elif target != "all" and name in _SHARED and (tables / name).exists():
            store.write_bytes(tables / name, _merged(tables / name, cached))
        else:
            store.write_bytes(tables / name, cached.read_bytes())
    if target != "all" and "fig08.png" in run["files"]:
        table = store.read_table(tables / "fig08.csv")
        store.save_figure(figures / "fig08.png", jitter(table, run["settings"]["paper"]["values"]))

    record = {
        "target": target,
        "overrides": run["overrides"],
        "seeds": run["settings"]["seeds"],
        **commit(),
        "packages": package_versions(),
        "settings": run["settings"],
        "files": run["files"],
    }
    name = "provenance.json" if target == "all" else f"provenance.{target}.json"
    store.write_bytes(tables / name, json.dumps(record, indent=1).encode() + b"\n")
    if target == "all":
        for part in ("discrete", "continuous"):
            (tables / f"provenance.{part}.json").unlink(missing_ok=True)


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


def _sweep_table(runs: list[dict[str, Any]], target: str) -> pd.DataFrame:
    tables = []
    for run in runs:
        table = store.load(
            Path(run["files"]["ddm_summary.csv" if target == "ddm" else "scores.csv"])
        )
        point = {"run": run["name"], **dict(o.partition("=")[::2] for o in run["overrides"])}
        tables.append(table.assign(**point)[[*point, *table.columns]])
    return pd.concat(tables)


def _report(message: str) -> None:
    print(message, file=sys.stderr)
