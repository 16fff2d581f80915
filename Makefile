PYTHON ?= python3
BIN := .venv/bin

.PHONY: report test test-servers test-oldest lint

report: .venv/core
	$(BIN)/reportgen run --as-of 2026-08-04T09:30

test: .venv/dev
	$(BIN)/pytest -q -n auto

test-servers: .venv/dev
	$(BIN)/pytest -q -m servers

# The oldest DuckDB that is supported; `test` runs on the newest.
test-oldest: .venv/dev
	$(BIN)/python -m pip install -q --upgrade --no-deps --target .venv/oldest duckdb==1.4.0
	PYTHONPATH=$(CURDIR)/.venv/oldest $(BIN)/pytest -q -n auto

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ .venv/core
