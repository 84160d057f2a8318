PYTHON ?= python3
BIN := .venv/bin
# One more than there are cores, since tests also wait for the disk and for other programs.
WORKERS := $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
PYTEST := $(BIN)/pytest -q -n $(WORKERS) --dist worksteal

.PHONY: demo night test test-all test-long lint

demo: .venv/installed
	$(BIN)/porch demo

night: .venv/installed
	$(BIN)/porch demo --night

# With PORCH_TEST_REQUIRE_ALL=1 this skips nothing, and a missing component is a failure.
test: .venv/installed
	$(PYTEST) --skip-components --skip-projects

test-all: .venv/installed
	$(PYTEST)

test-long: .venv/installed
	$(PYTEST) -m long

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
