"""What a run records about the code that made it."""

import platform
import subprocess
from importlib import metadata
from pathlib import Path

_PACKAGES = (
    "gymnasium gymnasium-robotics hydra-core matplotlib minigrid mujoco numba numpy pandas "
    "scikit-learn scipy snakemake stable-baselines3 temporal-vendi torch"
)


def package_versions() -> dict[str, str]:
    versions = {name: metadata.version(name) for name in _PACKAGES.split()}
    return {"python": platform.python_version(), **versions}


def commit() -> dict[str, str | bool | None]:
    """The checkout's commit and whether its code differs from it; None outside a checkout."""

    def git(*arguments: str) -> str:
        root = Path(__file__).parents[2]
        command = ["git", "-C", str(root), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        changes = git("status", "--porcelain", "--", "src", "conf", "workflow", "Snakefile")
        return {"commit": git("rev-parse", "HEAD"), "modified": bool(changes)}
    except (OSError, subprocess.CalledProcessError):
        return {"commit": None, "modified": None}
