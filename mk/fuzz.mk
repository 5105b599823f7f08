# The fuzzers, and the replay of their corpora, which needs no libFuzzer.

FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 30

.PHONY: test-corpus fuzz

$(BUILD)/tests/replay_%: $(call objects_of,tests/fuzz/fuzz_%.c tests/fuzz/replay.c) $(ARCHIVE)
	$(link)

test-corpus: $(FUZZ_TARGETS:%=$(BUILD)/tests/replay_%)
	@set -e; for name in $(FUZZ_TARGETS); do \
		$(BUILD)/tests/replay_$$name tests/fuzz/corpus/$$name/*; done

$(BUILD)/fuzzer_%: LIBRARIES += -fsanitize=fuzzer
$(BUILD)/fuzzer_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(ARCHIVE)
	$(link)

fuzz:
	@scripts/install-packages build fuzz
	@$(MAKE) $(FUZZ_TARGETS:%=fuzz-run-%) CC=clang BUILD=$(BUILD)/fuzz CFLAGS='-O1 -g' \
		SANITIZE=address,undefined,fuzzer-no-link

fuzz-run-%: $(BUILD)/fuzzer_%
	@mkdir -p $(BUILD)/found/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 \
		-close_fd_mask=2 -artifact_prefix=$(BUILD)/$*- $(BUILD)/found/$* tests/fuzz/corpus/$*
