# The slow tests of what faces GitHub. Neither is part of `make test`.

.PHONY: sweep-github test-act

GITHUB_PYTEST = GLOVEBOX_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -s

# Every kind of fault at every call of a pull request's life.
sweep-github: image
	GLOVEBOX_SWEEP=all $(GITHUB_PYTEST) tests/e2e/test_life.py -k no_fault

# Needs `act` on PATH. It runs in a network namespace, so the API description is fetched first.
test-act: image
	PYTHONPATH=tests $(PYTHON) -c 'import servers.github_openapi as api; api.operations()'
	unshare $$([ $$(id -u) = 0 ] || echo --map-current-user --keep-caps) --net \
		sh -c 'ip link set lo up && $(GITHUB_PYTEST) tests/act'
