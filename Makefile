# `make run` and `make test` each do all their own set-up, in .venv.
PYTHON ?= python3
EXTRAS ?= train,play,s3,cluster,dev
SEED ?= 0
# The process id parts runs that start in the same second.
OUT := runs/$(shell date +%Y%m%d-%H%M%S)-$(shell echo $$$$)

BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile
SPHINX := $(BIN)/sphinx-build --conf-dir docs --fail-on-warning --fresh-env --quiet
OLDEST := .venv/oldest
TRAINERS := .venv/trainers
# The tests that meet Gymnasium's spaces and envs, and the pages whose code uses every other dependency.
OLDEST_TESTS ?= tests/installed/test_oldest.py tests/adapters tests/engine/test_batch.py \
	tests/extending/test_turnover.py tests/foundation/test_config.py tests/live/test_server.py tests/live/test_window.py \
	tests/scenarios/test_one_step_economy.py::test_planner_view_passes_gymnasiums_and_sb3s_checks \
	$(foreach page,README docs/guides/study docs/guides/teach docs/runs docs/evolution docs/training,"tests/docs/test_manual.py::test_the_code_runs[$(page).md]")
comma := ,
installed = .venv/installed-$(subst $(comma),-,$(1))

.PHONY: run test test-all lint docs docs-links generate test-bounds test-install test-oldest test-trainers test-gpu

run: $(call installed,train)
	$(BIN)/econ train ppo --out $(OUT) --set seed=$(SEED) --set threads=2
	$(BIN)/econ evaluate $(OUT)
	$(BIN)/econ play $(OUT) --out $(OUT)/economy.gif

test: $(call installed,$(EXTRAS))
	$(PYTEST) -m "not slow"

# `test`, then the long learning runs and exhaustive checks.
test-all: test
	$(PYTEST) -m slow

lint: $(call installed,$(EXTRAS))
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The site, in build/docs. A broken link to a page, a heading or a file fails the build. It needs no network.
docs: $(call installed,$(EXTRAS))
	rm -rf build/docs
	$(SPHINX) --doctree-dir build/doctrees . build/docs

# The links to other sites, which needs the internet.
docs-links: $(call installed,$(EXTRAS))
	$(SPHINX) --builder linkcheck . build/links

# The generated tables of the scenarios' and the wrappers' pages, and the notebook's outputs.
generate: $(call installed,$(EXTRAS))
	$(BIN)/python docs/generate.py
	$(BIN)/python tests/wrappers/table.py
	$(BIN)/jupyter-execute --inplace examples/taxes.ipynb

# The rules again, compiled with a check on every index.
test-bounds: $(call installed,$(EXTRAS))
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest tests/engine/test_properties.py tests/engine/test_bounds.py tests/foundation/test_replay.py

# The package as users get it: from a wheel and a git URL, without extras, read-only, and in child processes.
# uv resolves it for the other platforms.
test-install: $(call installed,$(EXTRAS))
	$(BIN)/pytest tests/installed/test_installed.py tests/installed/test_wheels.py

# On the lower bounds of pyproject.toml. Gymnasium's is the version that RLlib pins, and torch's is in .venv already.
test-oldest: $(call installed,$(EXTRAS))
	rm -rf $(OLDEST)
	echo torch | $(BIN)/uv pip install --quiet --python $(BIN)/python --target $(OLDEST) --excludes - \
		--resolution lowest-direct --only-binary :all: -r pyproject.toml --extra train --extra play --extra s3 --extra cluster
	PYTHONPATH=$(abspath $(OLDEST)) NUMBA_CACHE_DIR=$(abspath $(OLDEST))-compiled $(PYTEST) $(OLDEST_TESTS)

# BenchMARL, skrl and Tianshou, in a folder of their own because their pins conflict with ours.
test-trainers: $(call installed,$(EXTRAS))
	rm -rf $(TRAINERS)
	$(BIN)/python -m pip install --quiet --no-deps --target $(TRAINERS) -r tests/trainers/requirements.txt
	PYTHONPATH=$(abspath $(TRAINERS)) $(BIN)/pytest -m "not slow" tests/installed/test_trainers.py tests/trainers

# For a machine with an NVIDIA GPU: equality with the CPU, then speed.
test-gpu: $(call installed,train$(comma)cuda$(comma)dev)
	ECON_TEST_GPU=1 $(BIN)/pytest tests/cuda
	$(BIN)/econ bench --only cuda

# torch goes first, so that nothing else chooses its build.
.venv/installed-%: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) torch==2.13.0
	$(PIP) --editable ".[$(subst -,$(comma),$*)]"
	touch $@
