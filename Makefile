PYTHON ?= python$(file < .python-version)
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: setup demo test lint bench clean

# Byte-compiling here keeps start-up quick where Python is told not to do it on import.
setup: $(VENV)/installed
	@$(BIN)/python -m compileall -q parallel_mining

demo: setup
	$(BIN)/mpirun -n 4 $(BIN)/pmine hdf5_data/sample.h5 --min-support 1%

test: setup $(VENV)/with-test
	$(BIN)/python -m pytest -rfEs --numprocesses 2 --dist loadfile

lint: $(VENV)/with-lint $(VENV)/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup $(VENV)/with-bench
	$(BIN)/python -m benchmarks $(SECTIONS)

clean:
	rm -rf $(VENV) build dist *.egg-info

$(VENV)/installed: pyproject.toml .python-version
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/with-%: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
