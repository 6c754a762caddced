# Each target installs what it lacks, and builds what it needs. docs/testing.md describes them.

export JOBS ?= $(shell nproc)
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)
export GTEST_BRIEF := 1
# The install tests build the library again in another folder, from the same objects.
export CMAKE_CXX_COMPILER_LAUNCHER := ccache
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
# Python sets a locale for the builds that it starts, where there is none.
export CCACHE_SLOPPINESS := locale

VENV := $(CURDIR)/.venv
CONFIGURE := cmake --log-level=WARNING -DCMAKE_BUILD_RPATH=$(VENV)/nvrtc --preset
WITH_PYTHON := -DTEXLOOM_PYTHON=ON -DPython_EXECUTABLE=$(VENV)/bin/python
IN_PARALLEL := --no-print-directory --jobs=$(JOBS) --output-sync=target --keep-going

.PHONY: build demo test test-full test-arm check-libcxx check-metal bench wheel wheels lint sanitize sanitize-threads fuzz clean

build:
	scripts/setup python
	$(CONFIGURE) release $(WITH_PYTHON)
	cmake --build build --target texloom_program texloom_python

demo:
	scripts/setup
	$(CONFIGURE) release
	cmake --build build --target demo
	build/examples/demo build/demo

test:
	scripts/setup python tests
	$(CONFIGURE) release $(WITH_PYTHON)
	cmake --build build
	$(MAKE) $(IN_PARALLEL) run-conformance run-natives run-metal run-exports run-install run-python run-cli run-docs run-release run-oclgrind run-ctest

test-full:
	scripts/setup torch opencl
	TEXLOOM_TEST_DEPTH=full $(MAKE) test
	$(MAKE) run-second-opencl
	TEXLOOM_TEST_HUGE=1 build/tests/conformance_tests --gtest_filter='*/Huge.*'
	TEXLOOM_TEST_HUGE=1 build/tests/stress_tests --gtest_filter='*/Memory.*'
	$(MAKE) sanitize sanitize-threads check-libcxx

test-arm:
	scripts/setup arm
	scripts/test-arm

check-libcxx:
	scripts/setup checks libcxx
	scripts/check-libcxx

check-metal:
	scripts/setup
	$(CONFIGURE) release -DTEXLOOM_TESTS=OFF -B build/metal
	cmake --build build/metal --target texloom_program
	scripts/check-metal build/metal/texloom

bench:
	scripts/setup python torch peers
	$(CONFIGURE) release $(WITH_PYTHON)
	cmake --build build --target texloom_program texloom_python texloom_reference
	$(VENV)/bin/python bench/run.py $(ARGS)

wheel:
	scripts/setup tests
	rm -rf build/wheel
	$(VENV)/bin/pip wheel --no-deps -w build/wheel .
	PATH=$(VENV)/bin:$$PATH auditwheel repair -w dist build/wheel/*.whl

wheels: build
	scripts/setup python cross
	set -e; for target in linux-x86_64 linux-aarch64 windows macos; do scripts/cross-wheel $$target; done

lint:
	scripts/setup python tests checks
	git ls-files -coz --exclude-standard '*.h' '*.c' '*.cpp' '*.cl' | \
	  xargs -0 clang-format-16 --dry-run --Werror
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy python/texloom bench scripts tests/reference
	$(VENV)/bin/mypy examples
	$(VENV)/bin/python scripts/includes.py
	scripts/tidy

# AddressSanitizer and UndefinedBehaviorSanitizer, on the CPU. The GPU drivers are hidden, since
# their compilers leak.
sanitize: export CUDA_VISIBLE_DEVICES :=
sanitize: export OCL_ICD_VENDORS := none
sanitize: export TEXLOOM_TEST_DEVICES := cpu
sanitize: export TEXLOOM_TEST_DEPTH := pairwise
sanitize: export TEXLOOM_PROGRAM := $(CURDIR)/build/sanitize/texloom
sanitize:
	scripts/setup python tests checks
	$(CONFIGURE) sanitize
	cmake --build build/sanitize --target unit_tests conformance_tests texloom_program fuzzers
	$(MAKE) $(IN_PARALLEL) BUILD=build/sanitize run-conformance run-codecs run-unit run-fuzzers

sanitize-threads:
	scripts/setup checks
	$(CONFIGURE) sanitize -B build/threads -DCMAKE_CXX_FLAGS_RELEASE='-O0 -g1 -fsanitize=thread'
	cmake --build build/threads --target stress_tests
	TEXLOOM_TEST_DEVICES=cpu build/threads/tests/stress_tests --gtest_filter='*/Threads.*'

FUZZ_SECONDS ?= 60
fuzz:
	scripts/setup checks
	$(CONFIGURE) sanitize -B build/fuzz \
	  -DCMAKE_CXX_FLAGS_RELEASE='-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
	cmake --build build/fuzz --target fuzzers
	$(MAKE) BUILD=build/fuzz FUZZ_LIMIT=-max_total_time=$(FUZZ_SECONDS) run-fuzzers

clean:
	rm -rf build

# The parts of a test run, which need a finished build.

BUILD := build
FUZZ_LIMIT := -runs=5000 -seed=1

# PoCL has a cache of its own, and compiles a kernel a second time to hand its binary to ours.
run-%: export TEXLOOM_CACHE_DIR :=

run-conformance:
	scripts/shards $(BUILD)/tests/conformance_tests

# The same cases, with each source and target in an image, an array or a texture.
run-natives:
	TEXLOOM_TEST_NATIVE=1 scripts/shards $(BUILD)/tests/conformance_tests --gtest_filter='-cpu/*'

ON_THE_STANDIN = LD_PRELOAD=$(CURDIR)/$(BUILD)/tests/libmetal_standin.so \
  TEXLOOM_TEST_DEVICES=unchecked:metal $(BUILD)/tests/conformance_tests \
  --gtest_filter="-$$(paste -sd: tests/metal/slow.txt)"

run-metal:
	$(ON_THE_STANDIN)
	TEXLOOM_TEST_NATIVE=1 $(ON_THE_STANDIN)
	$(VENV)/bin/pytest -q -rs -p no:cacheprovider tests/metal

run-exports:
	scripts/test-exports $(BUILD)/tests/conformance_tests

# Intel builds it for x86-64 alone.
run-second-opencl: export OCL_ICD_VENDORS := $(VENV)/lib/libintelocl.so
run-second-opencl: export TEXLOOM_TEST_DEVICES := opencl
run-second-opencl: export TEXLOOM_TEST_DEPTH := pairwise
run-second-opencl:
ifeq ($(shell uname -m),x86_64)
	$(BUILD)/texloom check opencl
	scripts/shards $(BUILD)/tests/conformance_tests
else
	@echo "== skipped: the second OpenCL needs x86-64"
endif

run-unit:
	scripts/shards $(BUILD)/tests/unit_tests

run-ctest:
	ctest --test-dir $(BUILD) --exclude-regex '^conformance$$' --verbose

run-python run-cli run-docs run-install run-release: run-%:
	$(VENV)/bin/pytest -q -rs -p no:cacheprovider tests/$*

run-codecs:
	$(VENV)/bin/pytest -q -rs -p no:cacheprovider tests/cli/test_reading.py tests/cli/test_writing.py \
	  tests/cli/test_stacks.py tests/cli/test_metadata.py

run-oclgrind:
	scripts/oclgrind $(BUILD)/tests/conformance_tests --gtest_filter='*/*Families.*'

# What a fuzzer adds to its corpus stays in the build folder.
run-fuzzers:
	set -e; for name in $(basename $(notdir $(wildcard tests/fuzz/*.cpp))); do \
	  mkdir -p $(BUILD)/corpus/$$name; \
	  $(BUILD)/tests/$$name $(FUZZ_LIMIT) -verbosity=0 -artifact_prefix=$(BUILD)/ \
	    $(BUILD)/corpus/$$name $$(ls -d tests/fuzz/$${name%_fuzz}_seeds 2> /dev/null); \
	done
