# make demo   install everything and open the demo
# make test   install everything and run the tests
# make check  lint, format, types and layers
# make lowest the tests, on the oldest libraries that pyproject.toml allows
# make app    build the self-contained app in dist/

PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check lowest wheel-check app qt-libraries

demo: .venv/installed qt-libraries
	$(BIN)/bovw-studio --demo

test: .venv/installed qt-libraries
	$(BIN)/pytest --numprocesses 2 --dist loadfile

check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lowest: .venv/installed qt-libraries
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install --quiet --python build/lowest --resolution lowest-direct --editable ".[dev]"
	build/lowest/bin/pytest --numprocesses 2 --dist loadfile

wheel-check: .venv/installed qt-libraries
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	$(BIN)/python packaging/check_install.py dist/*.whl

app: .venv/installed qt-libraries
	$(BIN)/pip install --quiet --editable ".[app]"
	$(BIN)/pyinstaller --noconfirm packaging/bovw-studio.spec

qt-libraries:
	@sh packaging/qt-libraries.sh

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	@touch $@
