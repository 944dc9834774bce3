# make                 every figure and table of the paper
# make test            lint, types, the API reference, the tests, and the workflow at scale=smoke
# make test-expensive  the slow tests: installing, resuming, the tutorial and CUDA without a GPU
# make install         only set up .venv
# make docs            the API reference, in build/api/
# make resume          continue after a run was killed
# make bench           speed, memory and accuracy benchmarks
# make test-slurm      the smoke workflow on a one-node SLURM (Debian, as root)
#
# PYTHON=python3.12     the interpreter that creates .venv
# TORCH_INDEX=URL       take torch from this index, such as PyTorch's CPU-only one
# TARGET=discrete  HYDRA='metric.band=0.1,0.2'  CORES=4

PYTHON ?= python3
CORES ?= all
# The grid figures take a minute or two, so they are published first.
TARGET ?= $(if $(HYDRA),all,discrete all)
BIN := .venv/bin
INSTALLED := .venv/installed
PIP := $(BIN)/python -m pip install --constraint constraints.txt
SNAKEMAKE := $(BIN)/python -m snakemake

.PHONY: all install docs resume test test-expensive test-cuda lint bench test-slurm

# Passed through the environment, so that the shell leaves quotes and brackets alone.
export HYDRA

all: $(INSTALLED)
	@for target in $(TARGET); do \
	  $(SNAKEMAKE) $$target --cores $(CORES) --rerun-incomplete \
	    $(if $(HYDRA),--config hydra="$$HYDRA") && continue; \
	  [ -z "$$(ls .snakemake/locks 2>/dev/null)" ] || \
	    echo "This folder is locked. If the last run was killed, continue it with: make resume" \
	      $(if $(HYDRA),"HYDRA='$$HYDRA'") $(if $(filter command,$(origin TARGET)),"TARGET='$(TARGET)'") >&2; \
	  exit 1; \
	done

resume: $(INSTALLED)
	$(SNAKEMAKE) --unlock
	@$(MAKE) all

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt src/temporal_vendi/version.py
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
	  echo "Python 3.11 or newer is needed, but $(PYTHON) is: $$($(PYTHON) -V 2>&1)." >&2; \
	  echo "Name another one, as in: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),$(PIP) --no-deps --index-url "$(TORCH_INDEX)" torch)
	$(PIP) --editable ".[pipeline,dev]"
	touch $@

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow

docs: $(INSTALLED)
	$(BIN)/python docs/build_api.py

# A file's tests stay on one worker, as they share its fixtures.
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test: lint docs
	$(PYTEST) -m "not expensive"

test-expensive: $(INSTALLED) test-cuda
	$(PYTEST) -m expensive

# In an environment of its own, as users of the extra have: the pinned versions do not apply.
build/cuda/installed: pyproject.toml
	$(PYTHON) -m venv build/cuda
	build/cuda/bin/python -m pip install --quiet --editable ".[cuda]" pytest
	touch $@

test-cuda: build/cuda/installed
	build/cuda/bin/python -m pytest --noconftest tests/gak/ptx.py

# aeon caps numba below the pinned release, and its distances run on this one.
bench: $(INSTALLED)
	$(PIP) --no-deps aeon Deprecated dtaidistance
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/command.py
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/coverage_rates.py
	$(BIN)/python benchmarks/counting.py
	$(BIN)/python benchmarks/ablation.py
	$(BIN)/python benchmarks/study_statistics.py
	$(BIN)/python benchmarks/curation.py
	$(BIN)/python benchmarks/cloning.py
	$(BIN)/python benchmarks/pixels.py
	$(BIN)/python benchmarks/novelty.py

test-slurm: $(INSTALLED)
	bash tests/workflow/slurm.sh
