PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
TESTS ?= --numprocesses 2 --dist worksteal --ignore tests/gpu
RIDGELESS_TEST_DATA ?= $(abspath $(wildcard ../shared/data))
export RIDGELESS_TEST_DATA

.PHONY: demo test lint reference pictures docs benchmark gpu test-wheel test-lowest test-newest

demo: $(VENV)/base-installed
	$(BIN)/ridgeless demo --out out/demo
	@echo "Before those commands, run: source $(BIN)/activate"

test: $(VENV)/dev-installed
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal

lint: $(VENV)/dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: $(VENV)/base-installed
	$(BIN)/python scripts/reference.py

# WELCH_GOYAL=PredictorData2020.xlsx also redraws the picture of the replication.
pictures: $(VENV)/dev-installed
	$(BIN)/python scripts/pictures.py $(if $(WELCH_GOYAL),--welch-goyal $(WELCH_GOYAL))

docs: $(VENV)/docs-installed
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

# These two variables would slow the peers' OpenBLAS.
benchmark: $(VENV)/dev-installed
	$(BIN)/pip install -q -c constraints.txt kmz-voc
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python benchmarks/engine.py

gpu: $(VENV)/dev-installed
	$(BIN)/python -c "import torch; print(torch.cuda.get_device_name())"
	$(BIN)/pytest -q tests/gpu
	$(BIN)/python benchmarks/gpu.py

# The next three download packages, each into a new environment. They leave PyTorch out.
# Root runs the wheel as `nobody`, who must be able to run $(PYTHON).
test-wheel: $(VENV)/dev-installed $(BIN)/uv
	WHEEL_PYTHON=$(PYTHON) $(BIN)/pytest -q .ci/installed_wheel.py

# PYTHON should be the oldest that pyproject.toml allows here, and the newest for test-newest.
test-lowest: RESOLUTION = lowest-direct
test-newest: RESOLUTION = highest
test-lowest test-newest: test-%: $(BIN)/uv
	$(BIN)/uv venv -q --clear --python $(PYTHON) .venv-$*
	$(BIN)/uv pip compile -q --python .venv-$* --resolution $(RESOLUTION) --extra cluster \
		pyproject.toml -o .venv-$*/versions.txt
	$(BIN)/uv pip install -q --python .venv-$* -r .venv-$*/versions.txt -e '.[dev]'
	NUMBA_CACHE_DIR=.venv-$*/numba .venv-$*/bin/pytest -q $(TESTS)

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt uv

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/base-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/dev-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev,docs,gpu,cluster]'
	touch $@

$(VENV)/docs-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[docs]'
	touch $@
