"""Run one job: load its inputs, call its stage, store the result."""

import hashlib
import importlib
import json
import os
import resource
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tvs_experiments.jobs import CACHE

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA")


def run_job(call: dict[str, Any], output: str, log: str, threads: int) -> None:
    # These are read once, when numpy, torch and numba are first imported.
    os.environ.update({f"{name}_NUM_THREADS": str(threads) for name in _THREAD_VARIABLES})
    os.environ["NUMBA_CACHE_DIR"] = str(Path(CACHE, "numba", _cpu_key()).resolve())
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(Path(CACHE, "torch").resolve())  # else in /tmp
    os.environ.setdefault("TQDM_MININTERVAL", "5")  # or progress bars flood a saved log
    with logged(log):
        from tvs_experiments import store
        from tvs_experiments.provenance import package_versions

        def loaded(value: Any) -> Any:
            if isinstance(value, list):
                return [loaded(item) for item in value]
            if not isinstance(value, dict):
                return value
            if "$file" in value:
                return store.load(Path(value["$file"]))
            return {key: loaded(item) for key, item in value.items()}

        print(json.dumps(call, indent=1))
        start = time.perf_counter()
        module, _, name = call["function"].partition(":")
        stage = getattr(importlib.import_module(f"{__package__}.{module}"), name)
        result = stage(**loaded(call["arguments"]))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        usage = {
            "seconds": round(time.perf_counter() - start, 2),
            "peak_mb": peak // (2**20 if sys.platform == "darwin" else 2**10),
        }
        store.save(Path(output), result, {**call, **usage, "packages": package_versions()})


def _cpu_key() -> str:
    """Unlike CPUs that compile at once into one numba cache can overwrite each other's code."""
    from llvmlite import binding

    features = hashlib.sha256(binding.get_host_cpu_features().flatten().encode()).hexdigest()
    return f"{binding.get_host_cpu_name()}-{features[:8]}"


@contextmanager
def logged(log: str) -> Iterator[None]:
    """Send output, warnings and tracebacks to `log`; progress and a failure's cause to stderr."""
    with open(log, "w", buffering=1) as file, warnings.catch_warnings():
        sys.stdout, stdout = file, sys.stdout
        warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}")
        try:
            yield
        except Exception as error:
            print(f"error: {error}\n(the traceback is in {log})", file=sys.stderr, flush=True)
            traceback.print_exc(file=file)
            raise SystemExit(1) from None
        finally:
            sys.stdout = stdout
