# `make` builds, `make run` shows an example and `make test` tests. Each installs what it lacks.
MAKEFLAGS += --no-print-directory
CMAKE_BUILD = cmake --build $(1) --parallel $$(nproc)
PYTHON = build/env/bin/python
PIP_INSTALL = -m pip install --quiet --no-build-isolation --no-index --no-deps .

.PHONY: all run test test-swift test-numba test-oldest-numba wheel sanitize lint fuzz mutation bench clean
all:
	@scripts/install build plugin
	@cmake -S . -B build --log-level=WARNING
	@$(call CMAKE_BUILD,build)

run: all
	build/tenure examples/calls.mlir --diff --stats

test:
	scripts/install build test python cmake
	cmake -S . -B build -DTENURE_TESTS=ON
	$(call CMAKE_BUILD,build)
	$(PYTHON) $(PIP_INSTALL)
	ctest --test-dir build --output-on-failure --parallel $$(nproc)

# Needs root: Swift runs under chroot, with a /proc that goes when the tests end.
export SWIFT_ROOT ?= $(CURDIR)/build/swift
test-swift: all
	scripts/install python swift
	unshare --mount-proc=$(SWIFT_ROOT)/proc $(PYTHON) -m pytest tests/swift

# Numba's own tests of its runtime and containers, with and without tenure.
test-numba: all
	scripts/install python
	$(PYTHON) $(PIP_INSTALL)
	$(PYTHON) tests/numba/own_suite.py

wheel:
	scripts/install build python
	rm -rf build/wheel
	packaging/wheel $(PYTHON) build/wheel

# The wheel, under the oldest Python and Numba that it supports. That Numba gets no stack slots.
test-oldest-numba: all wheel
	scripts/install oldest-numba
	build/oldest-numba/bin/python -m pip install --quiet --no-index --force-reinstall build/wheel/*.whl
	build/oldest-numba/bin/python -m pytest tests/numba \
		--ignore tests/numba/test_temporaries.py --ignore tests/numba/test_lend.py

# Builds in build/LABEL with some sanitizers, and runs the tests that have that label.
COMMA = ,
define SANITIZE
cmake -S . -B build/$(1) -DCMAKE_C_COMPILER=clang-22 -DCMAKE_BUILD_TYPE=RelWithDebInfo \
  -DTENURE_TESTS=ON -DTENURE_WERROR=ON -DTENURE_SANITIZE=$(2) $(3)
$(call CMAKE_BUILD,build/$(1))
ctest --test-dir build/$(1) --output-on-failure --parallel $$(nproc) --label-regex $(1)
endef

sanitize:
	scripts/install build test python
	$(call SANITIZE,address,address$(COMMA)undefined)
	$(call SANITIZE,thread,thread,-DTENURE_PLUGIN=OFF)

lint:
	scripts/install build test lint python
	cmake -S . -B build/lint -DCMAKE_C_COMPILER=gcc -DTENURE_TESTS=ON -DTENURE_WERROR=ON
	$(call CMAKE_BUILD,build/lint)
	git ls-files '*.c' '*.h' '*.cpp' | xargs clang-format-22 --dry-run --Werror
	git ls-files '*.c' | xargs -P $$(nproc) -n 4 clang-tidy-22 --quiet --extra-arg=-UNDEBUG -p build/lint
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy

# Generated programs, and then libFuzzer for SECONDS on each reader.
SECONDS = 900
fuzz: all
	scripts/install test python
	TENURE_SEEDS=200 $(PYTHON) -m pytest tests/generated
	tests/fuzz/run $(SECONDS)

# How many wrong logs the checker catches.
mutation:
	scripts/install build test python
	cmake -S . -B build -DTENURE_TESTS=ON
	$(call CMAKE_BUILD,build)
	TENURE_SEEDS=2 TENURE_ROUNDS=5 $(PYTHON) -m pytest -s tests/mutation -k only_right

bench: all
	scripts/install test bench libraries
	build/libraries/bin/python $(PIP_INSTALL)
	build/libraries/bin/python bench/bench.py $(PARTS)

clean:
	rm -rf build
