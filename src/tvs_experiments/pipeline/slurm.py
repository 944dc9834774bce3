"""How the SLURM profile asks for a job's status."""

import re
import subprocess

_LONGEST_WAIT = 180  # seconds between two of the executor plugin's questions


def status_command() -> str:
    """The plugin waits for ever on a job that its command does not list.

    `squeue` forgets a finished job after MinJobAge. `sacct` never does, but it lists nothing
    without accounting, and the plugin would choose it wherever it is installed.
    """
    if _output("sacct", "--noheader", "--allocations", "--starttime", "now") is not None:
        return "sacct"
    age = re.search(r"^MinJobAge\s*=\s*(\d+)", _output("scontrol", "show", "config") or "", re.M)
    if age and int(age[1]) <= _LONGEST_WAIT:  # at 0, which is for ever, the plugin takes sacct too
        raise ValueError(
            f"finished jobs would be missed, as sacct does not answer and MinJobAge is {age[1]}: "
            f"this cluster needs accounting, or a MinJobAge above {_LONGEST_WAIT} seconds"
        )
    return "squeue"


def _output(*command: str) -> str | None:
    try:
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return None
