# Tests that are too slow for `make test`, or need a program that Debian lacks.

.PHONY: soak soak-boot sweep-github test-act

SLOW_PYTEST = GLOVEBOX_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -s

soak: test-programs image
	GLOVEBOX_TEST_REVIEWS=100 $(SLOW_PYTEST) tests/e2e/test_faults.py -k in_a_row

soak-boot: $(BUILD)/box_driver image
	GLOVEBOX_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) tests/box/soak_boot.py

# Every kind of fault at every call of a pull request's life.
sweep-github: image
	GLOVEBOX_SWEEP=all $(SLOW_PYTEST) tests/e2e/test_life.py -k no_fault

# Needs `act` on PATH. It runs in a network namespace, so the API description is fetched first.
test-act: image
	PYTHONPATH=tests $(PYTHON) -c 'import servers.github_openapi as api; api.operations()'
	unshare $$([ $$(id -u) = 0 ] || echo --map-current-user --keep-caps) --net \
		sh -c 'ip link set lo up && $(SLOW_PYTEST) tests/act'
