# Every target sets up its own environment. All it needs is Python 3.10+ and a C compiler.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml setup.py $(shell find src_c -type f)
# DATA names a folder of data sets: see docs/papers.md.
WITH_DATA := $(if $(DATA),--data "$(DATA)")
COMMA := ,
TORCH ?= torch==2.13.0
ONE_THREAD := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1

.PHONY: demo test test-torch lint sanitize sanitize-threads bench paper convergence accuracy clean
.PHONY: test-wheel test-clang test-oldest test-free-threaded test-aarch64

demo: .venv/with-plot
	$(BIN)/python examples/demo.py

test: .venv/with-test
	$(BIN)/pytest

test-torch: .venv/with-test
	$(BIN)/pip install --quiet "$(TORCH)"
	$(BIN)/pytest tests/test_torch.py

# cython-lint looks for pycodestyle on the PATH.
lint: .venv/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint src_c
	$(BIN)/mypy
	$(BIN)/stubtest rankqp._core --mypy-config-file pyproject.toml --ignore-missing-stub

# Python is not built with the sanitizer, so its runtime is loaded first. The interpreter never
# frees some of its own memory, so leaks are left to bench/bench_memory.py.
sanitize: .venv-address/ready
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc .venv-address/bin/pytest --capture=sys

sanitize-threads: .venv-thread/ready
	LD_PRELOAD="$$($(CC) -print-file-name=libtsan.so)" TSAN_OPTIONS=halt_on_error=1 $(ONE_THREAD) \
	.venv-thread/bin/pytest --capture=sys tests/solvers/test_threads.py -k "not fork"

# Other builds. Each starts from the sdist, so no object file is shared: see CONTRIBUTING.md.
test-wheel test-clang test-oldest test-free-threaded test-aarch64:
	PYTHON="$(PYTHON)" tools/test-build.sh $(@:test-%=%)

bench: .venv/with-bench
	$(ONE_THREAD) $(BIN)/python -m pytest bench --benchmark-json=results/benchmarks.json
	$(BIN)/python -m bench.summary results/benchmarks.json
	$(ONE_THREAD) $(BIN)/python -m bench.sparse_growth
	$(ONE_THREAD) $(BIN)/python -m bench.cliffs
	$(ONE_THREAD) $(BIN)/python -m bench.deadlines
	$(ONE_THREAD) $(BIN)/python -m bench.steps
	$(ONE_THREAD) $(BIN)/python -m bench.training $(WITH_DATA)

paper convergence: .venv/with-plot
accuracy: .venv/with-test
paper convergence accuracy:
	$(ONE_THREAD) $(BIN)/python -m bench.$@ $(if $(filter convergence,$@),,$(WITH_DATA))

clean:
	rm -rf .venv .venv-* build dist results rankqp.egg-info rankqp/_core/*.so

.PRECIOUS: .venv/with-%
.venv/with-%: $(SOURCES)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$*]"
	mkdir -p results && touch $@

.PRECIOUS: .venv-%/ready
.venv-%/ready: $(SOURCES) $(shell find rankqp -name '*.py')
	$(PYTHON) -m venv $(@D)
	RANKQP_SANITIZE=$(subst address,address$(COMMA)undefined,$*) $(@D)/bin/pip install --quiet ".[test]"
	touch $@
