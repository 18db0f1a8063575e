# `make demo` and `make test` each work alone: both set up .venv first.
PYTHON ?= python3
FLOOR_PYTHON ?= python3.10
VENV := .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest tests -n 2 --dist loadgroup
INSTALLED := $(VENV)/.installed

.PHONY: demo test test-all test-code test-quick test-floors lint

demo: $(INSTALLED)
	@for example in reshaped-keys wrong-scale two-slips half-done all-right; do \
		printf '\n$$ pa4 grade examples/%s\n' $$example; \
		$(BIN)/pa4 grade examples/$$example || exit; \
	done
	@printf '\n$$ pa4 grade-class examples --out build/demo\n'
	@$(BIN)/pa4 grade-class examples --out build/demo

# Linting uses one core, so the tests start beside it.
test: $(INSTALLED)
	@$(MAKE) --no-print-directory -j 2 lint test-code

test-all: test

test-code: $(INSTALLED)
	$(PYTEST)

# For daily work: the quickest tests, in under a minute.
test-quick: $(INSTALLED)
	$(PYTEST) -m "quick and not slow"

# Installs the oldest versions that we promise to work with, which is too slow for CI.
test-floors: $(INSTALLED)
	FLOOR_PYTHON=$(FLOOR_PYTHON) $(BIN)/pytest tests/engine/test_floors.py

# The reference and the starter share module names, so mypy takes them apart.
# The benchmarks import the reference.
lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --explicit-package-bases pa4 autograder corpora handouts
	$(BIN)/mypy solution_src benchmarks
	$(BIN)/mypy starter_src

# On Linux, PyPI's torch brings several GB of CUDA. pip prefers the CPU build of the pinned
# version wherever it can see one: set PIP_EXTRA_INDEX_URL to PyTorch's CPU index for that.
$(INSTALLED): setup.cfg constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing into $(VENV). The first time takes a few minutes."
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
