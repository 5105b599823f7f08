# Tests and fuzzers.

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 30
PYTEST_FLAGS ?= -n 2 --dist loadfile

.PHONY: test test-unit test-corpus test-e2e test-programs sanitize fuzz soak

test:
	@scripts/install-packages build run test
	@$(MAKE) test-unit test-corpus
	@$(MAKE) test-e2e

sanitize:
	@$(MAKE) test BUILD=$(BUILD)/sanitize SANITIZE=address,undefined CFLAGS='-O1 -g'

$(UNIT_TESTS): LIBRARIES += -lcmocka
$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(ARCHIVE)
	$(link)

test-unit: $(UNIT_TESTS)
	@set -e; for program in $^; do $$program; done

# Other files add the helpers that end-to-end tests start to this target.
test-programs: all

test-e2e: test-programs image
	GLOVEBOX_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest $(PYTEST_FLAGS)

$(BUILD)/tests/replay_%: $(call objects_of,tests/fuzz/fuzz_%.c tests/fuzz/replay.c) $(ARCHIVE)
	$(link)

test-corpus: $(FUZZ_TARGETS:%=$(BUILD)/tests/replay_%)
	@set -e; for name in $(FUZZ_TARGETS); do \
		$(BUILD)/tests/replay_$$name tests/fuzz/corpus/$$name/*; done

$(BUILD)/fuzzer_%: LIBRARIES += -fsanitize=fuzzer
$(BUILD)/fuzzer_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(ARCHIVE)
	$(link)

fuzz:
	@$(MAKE) $(FUZZ_TARGETS:%=fuzz-run-%) CC=clang BUILD=$(BUILD)/fuzz CFLAGS='-O1 -g' \
		SANITIZE=address,undefined,fuzzer-no-link

fuzz-run-%: $(BUILD)/fuzzer_%
	@mkdir -p $(BUILD)/found/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 \
		-close_fd_mask=2 -artifact_prefix=$(BUILD)/$*- $(BUILD)/found/$* tests/fuzz/corpus/$*

soak: test-programs image
	GLOVEBOX_BUILD=$(abspath $(BUILD)) GLOVEBOX_TEST_REVIEWS=100 $(PYTHON) -m pytest \
		tests/e2e/test_faults.py -k in_a_row
