"""The environment variables of a job. numba and torch read them once, when they are imported."""

import os
from pathlib import Path

from llvmlite import binding

from tvs_experiments.pipeline.code import digest


def job_environment(cache: Path) -> dict[str, str]:
    # Unlike CPUs that compile at once into one numba cache can overwrite each other's code.
    cpu = f"{binding.get_host_cpu_name()}-{digest(binding.get_host_cpu_features().flatten())}"
    return {
        "NUMBA_CACHE_DIR": str(cache.resolve() / "numba" / cpu),
        "NUMBA_NUM_THREADS": "1",  # jobs run side by side instead, so no number depends on --cores
        "TORCHINDUCTOR_CACHE_DIR": str(cache.resolve() / "torch"),  # or it litters the temp folder
        "TQDM_MININTERVAL": os.environ.get("TQDM_MININTERVAL", "5"),  # or bars flood a saved log
    }
