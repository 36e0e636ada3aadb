PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
FOLDERS := envs synthetic_humans agents benchmarks leaderboard

.PHONY: run test quick bytecode lint types typed lowest

run: .venv/core-installed typed
	$(BIN)/tipbench run

test: bytecode lint types lowest .venv/newest-gymnasium
	$(BIN)/pytest -n 2 --dist loadfile
	PYTHONPATH=.venv/newest-gymnasium $(BIN)/pytest tests/envs/gymnasium

# For contributors: no browsers, and no test that takes a second or more.
quick: bytecode lint
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

# The core alone, with each dependency at the lowest version that pyproject.toml allows.
lowest: .venv/lowest/installed
	.venv/lowest/bin/pytest tests/test_core_install.py tests/envs/gymnasium/test_make_vec.py

# The tests start hundreds of processes, which would each compile the source where Python is told to keep no bytecode.
bytecode: | $(BIN)/python
	$(BIN)/python -m compileall -q -x entries src $(FOLDERS)

lint: .venv/extras-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: .venv/extras-installed typed
	MYPYPATH=.venv/typed $(BIN)/mypy -p tipbench -p experiments

# Type checkers and editors can't follow an editable install's package-dir, so show them the installed layout as links.
typed: | $(BIN)/python
	@mkdir -p .venv/typed/tipbench && find .venv/typed/tipbench -type l -delete
	@ln -s $(abspath $(filter-out %/__pycache__,$(wildcard src/tipbench/*)) $(FOLDERS)) .venv/typed/tipbench/
	@ln -sfn $(abspath .venv/typed/tipbench) $$($(BIN)/python -c "import site; print(site.getsitepackages()[0])")/tipbench-stubs

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core-installed: pyproject.toml | $(BIN)/python
	$(PIP) -e .
	touch $@

.venv/extras-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -c constraints.txt -e '.[rl,bert,bandits,data,play,cluster,dev]'
	touch $@ .venv/core-installed

# d3rlpy pins gymnasium 1.0.0, so the newest one goes in a folder of its own.
.venv/newest-gymnasium: | $(BIN)/python
	$(PIP) --no-deps --target $@ gymnasium

.venv/lowest/installed: pyproject.toml .ci/lowest.py | $(BIN)/python
	$(PYTHON) -m venv --clear .venv/lowest
	$(PYTHON) .ci/lowest.py > .venv/lowest/pins.txt
	.venv/lowest/bin/python -m pip install --quiet --disable-pip-version-check -c .venv/lowest/pins.txt -e . hypothesis pytest
	touch $@
