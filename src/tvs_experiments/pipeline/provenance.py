"""What a run records about the code that made it."""

import json
import platform
import subprocess
from importlib import metadata

from temporal_vendi import __version__
from tvs_experiments.pipeline.command import ROOT

_PACKAGES = (
    "gymnasium gymnasium-robotics hydra-core matplotlib minigrid mujoco numba numpy pandas "
    "scikit-learn scipy snakemake stable-baselines3 torch"
)


def package_versions() -> dict[str, str]:
    versions = {name: metadata.version(name) for name in _PACKAGES.split()}
    return {"python": platform.python_version(), **versions, "temporal-vendi": __version__}


def commit() -> dict[str, str | bool | None]:
    """The code's commit, and whether the code differs from it. None where that is not known."""
    if not (ROOT / ".git").exists():  # git would answer for any repository round the installation
        origin = metadata.distribution("temporal-vendi").read_text("direct_url.json")
        return {
            "commit": json.loads(origin or "{}").get("vcs_info", {}).get("commit_id"),
            "modified": None,
        }

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(ROOT), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        changes = git("status", "--porcelain", "--", "src", "conf", "workflow", "Snakefile")
        return {"commit": git("rev-parse", "HEAD"), "modified": bool(changes)}
    except (OSError, subprocess.CalledProcessError):
        return {"commit": None, "modified": None}
