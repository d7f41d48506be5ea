# ONNX Runtime has no build for a later one.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
SENTENCE ?= The Bank of Japan invited Marie Curie to the University of Oslo.

# Modules are compiled as they are first used. Without that, each start would compile torch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo setup test check

demo: indexes/sample/manifest.json
	$(BIN)/ende extract --index indexes/sample --sentence "$(SENTENCE)"

setup: .venv/installed

test: setup
	$(BIN)/python -m pytest -q

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	touch $@

indexes/sample/manifest.json: | setup
	$(BIN)/ende build-index --sample --index indexes/sample
