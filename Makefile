PYTHON ?= python3
BIN := .venv/bin

# A data folder beside the checkout is used when ROCSUMM_DATA names no other.
ROCSUMM_DATA ?= $(wildcard ../shared/data)
export ROCSUMM_DATA

.PHONY: demo test lint models

demo: .venv/.dev
	$(BIN)/rocsumm demo --output demo

# The models' tests run once `make models` has installed PyTorch, and are skipped until then.
test: .venv/.dev
	$(BIN)/pytest -n auto --maxprocesses 4

lint: models
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

models: .venv/.dev .venv/.models

.venv/.dev .venv/.models: .venv/.%: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "rocsumm needs Python 3.11 or newer: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[$*]'
	touch $@
