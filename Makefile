# orjson has no wheel for 3.15 yet, and compiling it takes Rust: so 3.14, where it is installed.
PREFERRED := python$(shell cat .python-version)
PYTHON ?= $(shell $(PREFERRED) -V >/dev/null 2>&1 && echo $(PREFERRED) || echo python3)
VERSION := $(shell $(PYTHON) -c 'import sys; print("%d.%d" % sys.version_info[:2])')
BIN := .venv/bin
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

# An environment that another Python made is replaced.
.venv/for-$(VERSION):
	$(PYTHON) -m venv --clear .venv
	touch $@

.venv/has-%: pyproject.toml .venv/for-$(VERSION)
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
