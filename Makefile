PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test pytest lint bench system-packages

demo: .venv/installed
	rm -rf build/demo
	$(BIN)/nbassay demo build/demo

test:
	$(MAKE) --jobs 2 pytest lint

pytest: .venv/installed system-packages
	$(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: .venv/installed system-packages
	$(PIP) --editable '.[bench]'
	$(BIN)/python benchmarks/grading.py
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/marking.py
	$(BIN)/python benchmarks/lms_speed.py 60 600
	$(BIN)/python benchmarks/plain_speed.py

.venv/installed: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(PIP) torch==2.13.0
	$(PIP) --editable '.[dev]'
	@# Quicker than pip: on all cores, and without the libraries' own tests.
	$(BIN)/python -W ignore -m compileall -qq -j 0 -x '/(tests|testing/_internal)/' .venv/lib || true
	touch $@

# The tests drive a real browser and a real database server.
MISSING := $(if $(shell command -v chromium),,chromium) \
	$(if $(wildcard /usr/lib/postgresql/*/bin/initdb)$(shell command -v initdb),,postgresql)
system-packages:
ifneq ($(strip $(MISSING)),)
	$(SUDO) apt-get update -qq
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $(MISSING)
endif
