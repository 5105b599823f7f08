# The tests that every change must pass.

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
PYTEST_FLAGS ?= -n 2 --dist loadfile
GATE_TESTS ?= $(wildcard tests/gate/test_*.py)
PYTEST = GLOVEBOX_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest

.PHONY: test test-quick test-unit test-e2e test-gate test-programs sanitize

test:
	@scripts/install-packages build run test
	@$(MAKE) test-quick
	@$(MAKE) test-e2e
	@$(MAKE) test-gate

# All that needs no VM and no image.
test-quick: test-programs test-unit test-corpus
	$(PYTEST) -n 2 tests/quick
	$(PYTEST) -n 2 tests/gate/quick

sanitize:
	@$(MAKE) test BUILD=$(BUILD)/sanitize SANITIZE=address,undefined CFLAGS='-O1 -g'

$(UNIT_TESTS): LIBRARIES += -lcmocka
$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(ARCHIVE)
	$(link)

test-unit: $(UNIT_TESTS)
	@set -e; for program in $^; do $$program; done

# drivers.mk adds to this.
test-programs: all

test-e2e: test-programs image
	$(PYTEST) $(PYTEST_FLAGS)

# The real client for `tools`, which a test serves to its guest.
$(BUILD)/wheels: runner/project/toolchain.c
	@rm -rf $@ $@.new
	$(PYTHON) -m pip download --quiet --no-deps --only-binary :all: --dest $@.new \
		"$$(grep -o "py-rattler==[^']*" $<)"
	@mv $@.new $@

# Real registries that demand a login.
$(BUILD)/registries:
	@rm -rf $@.new
	npm install --silent --ignore-scripts --no-audit --no-package-lock --prefix $@.new verdaccio@6.1.6
	$(PYTHON) -m pip install --quiet --target $@.new/python pypiserver==2.4.3
	@mv $@.new $@

# Debian's PostgreSQL. Its compiler for queries and its locales are most of its size, and unused.
$(BUILD)/debs: scripts/fetch-test-debs
	$< $@ postgresql libllvm19 locales

# A pytest of their own, because they move it into a network namespace with no route out.
test-gate: test-programs image $(BUILD)/wheels $(BUILD)/registries $(BUILD)/debs
	$(PYTEST) -n 2 --dist loadfile $(GATE_TESTS)
