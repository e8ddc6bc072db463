PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo sandbox test lint test-browser test-versions test-faults test-image bench

$(INSTALLED): setup.cfg pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[sandbox,dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/python examples/demo.py

sandbox: $(INSTALLED)
	$(BIN)/drainage-sandbox --surge

test: $(INSTALLED)
	$(BIN)/pytest tests/unit tests/cluster

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs chromium on PATH.
test-browser: $(INSTALLED)
	$(BIN)/pytest tests/browser

test-versions: $(INSTALLED)
	$(BIN)/pytest tests/versions

ROUNDS ?= 200
test-faults: $(INSTALLED)
	FAULT_ROUNDS=$(ROUNDS) $(BIN)/pytest tests/cluster/replicas/test_faults.py

# Needs root, buildah and debootstrap.
test-image: $(INSTALLED)
	$(BIN)/pytest tests/image

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(CASES)
