import os
import subprocess
import sys

import pytest
from numba import cuda
from support import ROOT

import temporal_vendi as tv


@pytest.mark.expensive
def test_the_cuda_back_end_passes_the_kernel_tests():
    simulate = {} if cuda.is_available() else {"NUMBA_ENABLE_CUDASIM": "1"}
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", ROOT / "tests/gak/test_gak.py"],
        env=os.environ | {"TVS_TEST_DEVICE": "cuda"} | simulate,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout


def test_asking_for_a_missing_gpu_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cuda, "is_available", lambda: False)
    with pytest.raises(ValueError, match="no CUDA device"):
        tv.score([[0, 1]], device="cuda")
