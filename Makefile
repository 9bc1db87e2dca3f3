# The Python of .venv: a version for uv to find or download, or the path of an interpreter.
PYTHON ?= $(shell cat .python-version)
BIN := .venv/bin
UV := .uv/bin/uv
INSTALLED := .venv/installed
# Tests start hundreds of processes side by side. They need cached bytecode, and no spinning threads.
TESTING := PYTHONDONTWRITEBYTECODE= OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1

.PHONY: demo test test-slow test-browser test-mishaps test-slurm test-deployment gpu-check lint format pins versions

demo: $(INSTALLED)
	$(BIN)/goldcross run quickstart

test: $(INSTALLED)
	$(TESTING) $(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: $(INSTALLED)
	$(TESTING) $(BIN)/pytest -m slow --numprocesses 2 --dist loadfile

test-browser test-mishaps test-slurm test-deployment: test-%: $(INSTALLED)
	$(TESTING) $(BIN)/pytest -m $*

# On a machine with an NVIDIA card: the parity tests, and the speed against plain PyTorch.
gpu-check: $(INSTALLED)
	$(BIN)/python benchmarks/gpu_check.py

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/snakefmt --check Snakefile rules workflow
	$(BIN)/snakemake --lint
	$(BIN)/lint-imports
	$(BIN)/mypy

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/snakefmt Snakefile rules workflow

# After a change to a stage's code: check its golden output, and record the code's hash.
versions: $(INSTALLED)
	$(TESTING) $(BIN)/python tests/golden.py

# `make pins UPGRADE=1` moves every library to its latest release.
pins: .venv/pyvenv.cfg | $(UV)
	$(BIN)/python tools/pin.py $(UV) $(if $(UPGRADE),--upgrade)

$(INSTALLED): pyproject.toml pins.txt .venv/pyvenv.cfg | $(UV)
	$(UV) pip install --python .venv --compile-bytecode --constraints pins.txt --editable ".[dev]"
	touch $@

# One retry, so that a network which drops the download ends in the message below within seconds.
.venv/pyvenv.cfg: .python-version | $(UV)
	@UV_HTTP_RETRIES=1 $(UV) venv --clear --seed --python "$(PYTHON)" .venv || { \
	  echo "Error: goldcross needs Python $$(cat $<), and uv could not find or download it."; \
	  echo "Install it, for example with: conda create -p ~/python -c conda-forge python=$$(cat $<)"; \
	  echo "Then name it: make $(MAKECMDGOALS) PYTHON=$$HOME/python/bin/python"; \
	  exit 1; } >&2

# python3 starts outside this folder, because pyenv would look for the version in .python-version.
$(UV):
	@(cd / && python3 -m venv "$(CURDIR)/.uv") && .uv/bin/pip install --quiet -c pins.txt uv || { \
	  echo "Error: could not install uv. It needs the network, and python3 with its venv module."; \
	  echo "On Debian or Ubuntu: sudo apt install python3-venv"; \
	  exit 1; } >&2
