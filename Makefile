PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: run test lint benchmark

run: .venv/installed-run
	$(BIN)/tickwork serve examples/workflows

test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-benchmark
	$(BIN)/python -m benchmarks.peers

EXTRAS_run := .
EXTRAS_test := '.[test]'
EXTRAS_lint := '.[test,lint]'
EXTRAS_benchmark := '.[test,benchmark]'

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) $(EXTRAS_$*)
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
