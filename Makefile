PYTHON ?= python3
BIN := .venv/bin
# The release that unhint is tested with.
TORCH ?= torch==2.13.0
# Most tests start the real command, which is several times slower without cached bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-extras lint docs

demo: .venv/has-local
	$(BIN)/unhint demo

test: .venv/has-dev
	$(BIN)/pytest -q -n auto -m "not local_model and not browser"

# Downloads a 135M model, and needs chromium on the PATH.
test-extras: .venv/has-dev .venv/has-local .venv/has-inspect
	$(BIN)/pytest -q -m "local_model or browser"

lint: .venv/has-dev .venv/has-local .venv/has-inspect
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-dev
	$(BIN)/python tests/commands/reference.py > docs/commands.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]" $(if $(filter local,$*),"$(TORCH)")
	touch $@
