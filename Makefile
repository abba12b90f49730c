PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
RIDGELESS_TEST_DATA ?= $(abspath $(wildcard ../shared/data))
export RIDGELESS_TEST_DATA

.PHONY: demo test lint benchmark gpu

demo: $(VENV)/base-installed
	$(BIN)/ridgeless demo --out out/demo

test: $(VENV)/dev-installed
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: $(VENV)/dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# These two variables would slow the peers' OpenBLAS.
benchmark: $(VENV)/dev-installed
	$(BIN)/pip install -q -c constraints.txt kmz-voc
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python benchmarks/engine.py

gpu: $(VENV)/dev-installed
	$(BIN)/python -c "import torch; print(torch.cuda.get_device_name())"
	$(BIN)/pytest -q tests/gpu
	$(BIN)/python benchmarks/gpu.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/base-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/dev-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev,gpu,cluster]'
	touch $@
