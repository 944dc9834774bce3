import shutil
import subprocess
import sys

from support import ROOT

FILES = {
    "constant": "FACTOR = 2",
    "helper": """
from numba import njit
from temporal_vendi.core.constant import FACTOR

scaled = njit(lambda x: FACTOR * x)
""",
    "kernel": """
from temporal_vendi.core import helper
from temporal_vendi.core.compiling import compiled

@compiled()
def kernel(x):
    return helper.scaled(x)
""",
}


def test_a_cached_kernel_follows_an_edit_to_a_module_that_it_imports(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    core = (
        shutil.copytree(ROOT / "src/temporal_vendi", tmp_path / "temporal_vendi", ignore=ignored)
        / "core"
    )
    for name, text in FILES.items():
        (core / f"{name}.py").write_text(text)

    def value_and_cache_hits():
        script = "from temporal_vendi.core.kernel import kernel\n"
        script += "print(kernel(1), len(kernel.stats.cache_hits))"
        return subprocess.check_output(
            [sys.executable, "-B", "-c", script], cwd=tmp_path, text=True
        )

    assert value_and_cache_hits() == "2 0\n"
    (core / "limits.py").write_text("# not imported by the kernel")
    assert value_and_cache_hits() == "2 1\n"
    (core / "constant.py").write_text("FACTOR = 3")
    assert value_and_cache_hits() == "3 0\n"
