PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test test-mishaps test-slurm test-deployment lint format

demo: $(INSTALLED)
	$(BIN)/snakemake --cores all

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-mishaps test-slurm test-deployment: test-%: $(INSTALLED)
	$(BIN)/pytest -m $*

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/snakefmt --check Snakefile rules workflow
	$(BIN)/snakemake --lint
	$(BIN)/mypy

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/snakefmt Snakefile rules workflow

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable ".[dev]"
	touch $@
