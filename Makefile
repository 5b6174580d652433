PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: run test lint check-wheel benchmark

# On the default database, so that `.venv/bin/tickwork` in another terminal sees the same runs.
run: .venv/installed-run
	$(BIN)/tickwork serve examples/workflows

test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-wheel: | $(BIN)/pip
	$(BIN)/python -m scripts.check_wheel

benchmark: .venv/installed-benchmark
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.next_time
	$(BIN)/python -m benchmarks.footprint

EXTRAS_run := .
EXTRAS_test := '.[test]'
EXTRAS_lint := '.[test,lint]'
EXTRAS_benchmark := '.[test,benchmark]'

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) $(EXTRAS_$*)
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	  echo "Tickwork needs Python 3.11 or later, and $(PYTHON) is older or missing."; \
	  echo "Name another: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 1; } >&2
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null || { \
	  echo "$(PYTHON) cannot make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv"; \
	  exit 1; } >&2
	$(PYTHON) -m venv .venv
