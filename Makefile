PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# A data folder beside the checkout is used when ROCSUMM_DATA names no other.
ROCSUMM_DATA ?= $(wildcard ../shared/data)
export ROCSUMM_DATA

.PHONY: demo test lint install

demo: $(INSTALLED)
	$(BIN)/rocsumm demo --output demo

test: $(INSTALLED)
	$(BIN)/pytest -n auto --maxprocesses 4

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "rocsumm needs Python 3.11 or newer: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@
