PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint install install-bot benchmark load lock

run: install
	@$(BIN)/sommelier run

# Tests start the program hundreds of times, so its bytecode must be kept. They also wait a lot, so
# it takes three workers to keep two cores busy.
test: install
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: install
	$(BIN)/python -m benchmarks $(ARGS)

load: install
	$(BIN)/python -m benchmarks.bot $(ARGS)

# Unless PYTHON is given, .venv keeps the interpreter that it has.
INSTALL = $(PYTHON) deploy/install.py $(if $(filter file,$(origin PYTHON)),,--this-python)

install:
	@$(INSTALL)

# For a machine whose worker is elsewhere: no torch. Start it with .venv/bin/sommelier run.
install-bot:
	@$(INSTALL) --bot-only

# The latest wheels, for every platform and Python. Each build of torch picks its own GPU packages.
lock: install
	$(BIN)/uv pip compile pyproject.toml --extra dev --extra postgres --universal --quiet \
		--python-version 3.14 --only-binary :all: --no-annotate --no-header >.venv/compiled
	grep -vE '^(nvidia-|cuda-|triton)' .venv/compiled >requirements.lock
