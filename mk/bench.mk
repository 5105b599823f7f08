# Each benchmark prints ratios measured in one run, and fails if it misses a target.

BENCHMARKS ?= $(patsubst tests/bench/bench_%.py,%,$(wildcard tests/bench/bench_*.py))

.PHONY: bench

bench: test-programs image
	$(if $(filter first_job,$(BENCHMARKS)),@$(MAKE) bundle)
	@missed=0; for name in $(BENCHMARKS); do echo "== $$name"; \
		GLOVEBOX_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) tests/bench/bench_$$name.py \
		|| missed=1; done; exit $$missed
