# Each target builds the environment it needs inside this folder: .venv for Python alone, .env for Python with R.
#   make demo    the main job on real data
#   make test    every test if micromamba, mamba or conda is installed, and otherwise those that need no R
#   make lint    ruff and mypy
# To choose the tools: make test PYTHON=python3.11 CONDA=

SUPPORTED = import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
	$$name -c '$(SUPPORTED)' 2>/dev/null && echo $$name && break; done)
CONDA ?= $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))

ifeq ($(CONDA),)
TOOLS = .venv/.test
RUN = .venv/bin/python
else
TOOLS = .env/.test
RUN = $(CONDA) run -p $(CURDIR)/.env python
endif

# The tests run in parallel, so each keeps to one thread.
test: export OMP_NUM_THREADS = 1
test: export OPENBLAS_NUM_THREADS = 1

.PHONY: demo test lint

demo: .venv/.examples
	.venv/bin/python -W ignore::SyntaxWarning vignettes/demo.py

test: $(TOOLS)
	$(RUN) -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal
ifeq ($(CONDA),)
	@echo "Left out: the tests of R, dagitty and the R package. Install micromamba, mamba or conda to run them."
endif

lint: $(TOOLS)
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy

.venv/bin/uv:
	@test -n "$(PYTHON)" || { echo "adjplug needs Python 3.11 to 3.13. Install one, or pass PYTHON=its/path."; exit 1; }
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet uv

.venv/.examples .venv/.test: .venv/.%: pyproject.toml | .venv/bin/uv
	.venv/bin/uv pip install --quiet --python .venv/bin/python --editable '.[$*]'
	touch $@

.env/.test: environment.yml pyproject.toml
	$(CONDA) env create --yes --quiet --prefix $(CURDIR)/.env --file environment.yml
	.env/bin/uv pip install --quiet --python .env/bin/python --editable '.[test,r]'
	touch $@
