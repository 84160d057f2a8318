PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n logical --dist worksteal

.PHONY: demo test test-all lint

demo: .venv/installed
	$(BIN)/porch demo

# With PORCH_TEST_REQUIRE_ALL=1 this skips nothing, and a missing component is a failure.
test: .venv/installed
	$(PYTEST) --skip-components --skip-projects

test-all: .venv/installed
	$(PYTEST)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
