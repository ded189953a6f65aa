PYTHON ?= python3
BIN := .venv/bin
UV := $(shell command -v uv || echo .uv/bin/uv)

# Without compiled bytecode, every import of TensorFlow and Prefect takes over twice as long.
export UV_COMPILE_BYTECODE = 1

.PHONY: demo test quick lint install lock tables

demo: install  ## run a simulated destination and hotel, in demo/
	$(BIN)/guestcast demo demo

# Three processes suit even two cores, since the tests of servers and schedules mostly wait.
test: install .venv/old-duckdb  ## every test
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

quick: install  ## the tests that need no server, browser, training, real file or long series of runs
	$(BIN)/pytest -n auto --maxprocesses 4 -m "not slow"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

tables: install
	$(BIN)/python -m guestcast.warehouse.reference docs/tables.md

install: .venv/pinned
	$(UV) pip install --quiet --python .venv --no-deps --editable .
	$(BIN)/python -m compileall -q -j 0 build/__editable__.*

lock: | $(UV)  ## pin versions again after a change to pyproject.toml
	$(UV) pip compile --quiet --universal --python-version 3.11 --custom-compile-command "make lock" \
		--extra dask --extra s3 --extra sftp pyproject.toml -o requirements.txt
	$(UV) pip compile --quiet --universal --python-version 3.11 --custom-compile-command "make lock" \
		--all-extras --constraint requirements.txt pyproject.toml -o requirements-dev.txt

.venv/pinned: requirements-dev.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python ">=3.11,<3.14" .venv
	$(UV) pip sync --python .venv requirements-dev.txt
	touch $@

# BI drivers bundle old versions, so a test opens the published file in one.
.venv/old-duckdb: | .venv/pinned
	$(UV) pip install --quiet --python .venv --target $@ duckdb==1.1.3

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv
