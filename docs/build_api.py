"""Write the API reference to build/api/, from the docstrings of the public modules."""

import warnings
from inspect import Signature
from pathlib import Path

import pdoc

# The first of these exports baselines, plots and steps.
MODULES = "temporal_vendi", "temporal_vendi.population", "temporal_vendi.sb3"
format_signature = pdoc.render.env.filters["format_signature"]


def readable_signature(signature: Signature, colon: bool) -> str:
    """numpy's ArrayLike expands to ten lines, and the docstring says what is meant."""
    parameters = [
        p.replace(annotation=p.empty) if "_array_like" in str(p.annotation) else p
        for p in signature.parameters.values()
    ]
    return format_signature(signature.replace(parameters=parameters), colon)


if __name__ == "__main__":
    warnings.filterwarnings("error", module="pdoc")
    pdoc.render.env.filters["format_signature"] = readable_signature
    pdoc.render.configure(docformat="google")
    pdoc.pdoc(*MODULES, output_directory=Path(__file__).parent.parent / "build/api")
