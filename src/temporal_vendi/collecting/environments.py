"""Gymnasium environments by their ids."""

import traceback
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from temporal_vendi.core.extras import require

_SUITES = "minigrid", "gymnasium_robotics", "ale_py"  # they register their ids on import


def make(name: str, **options: Any) -> Any:
    gymnasium = require("gymnasium", "rl")
    for suite in _SUITES:
        if ":" not in name and name not in gymnasium.registry and find_spec(suite):
            import_module(suite)
    try:
        return gymnasium.make(name, **options)
    except AssertionError as error:
        if "joint_type" not in (traceback.extract_tb(error.__traceback__)[-1].line or ""):
            raise
        raise ValueError(
            f"gymnasium-robotics {version('gymnasium-robotics')} cannot start {name} with mujoco "
            f"{version('mujoco')}: install mujoco==3.3.7, with which it does"
        ) from error
