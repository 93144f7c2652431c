PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint install install-bot benchmark load lock

run: install
	@$(BIN)/sommelier run

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: install
	$(BIN)/python -m benchmarks $(ARGS)

load: install
	$(BIN)/python -m benchmarks.bot $(ARGS)

install: .venv/installed

.venv/installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Sommelier needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@

# For a machine whose worker is elsewhere: no torch. Start it with .venv/bin/sommelier run.
install-bot:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint requirements.lock --requirement deploy/bot-only.txt
	$(BIN)/pip install --quiet --no-deps --editable .

# Pins what .venv holds now. torch picks its own GPU packages on each machine, so they stay out.
lock:
	$(BIN)/pip freeze --exclude-editable \
		| sed -E '/^(nvidia-|cuda-|triton)/d; s/\+.*//' > requirements.lock
