# Tests that are too slow for `make test`, or need a program that Debian lacks.

.PHONY: soak soak-boot sweep-github test-act test-docker test-lines test-package-managers test-services

SLOW_PYTEST = GLOVEBOX_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -s

soak: test-programs image
	GLOVEBOX_TEST_REVIEWS=100 $(SLOW_PYTEST) tests/e2e/test_faults.py -k in_a_row

soak-boot: $(BUILD)/box_driver image
	GLOVEBOX_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) tests/box/soak_boot.py

# Every kind of fault at every call of a pull request's life.
sweep-github: image
	GLOVEBOX_SWEEP=all $(SLOW_PYTEST) tests/e2e/test_life.py -k no_fault

# Needs `act` on PATH. It runs in a network namespace, so what it needs is fetched first.
test-act: bundle
	PYTHONPATH=tests $(PYTHON) -c 'import support.roots as roots; roots.runner_system()'
	PYTHONPATH=tests $(PYTHON) -c 'import servers.github_openapi as api; api.operations()'
	PYTHONPATH=tests $(PYTHON) -c 'import servers.github_graphql as api; api.install()'
	npm install --silent --no-audit --ignore-scripts --prefix $(BUILD)/actions-cache @actions/cache@4.1.0
	unshare $$([ $$(id -u) = 0 ] || echo --map-current-user --keep-caps) --net \
		sh -c 'ip link set lo up && $(SLOW_PYTEST) tests/act'

test-docker: test-programs
	$(BUILD)/glovebox image build test-docker --package docker.io --package docker-cli
	$(SLOW_PYTEST) tests/gate/slow_docker.py

test-lines: test-programs image
	$(SLOW_PYTEST) tests/gate/slow_lines_under_auto.py

test-services: test-programs image
	scripts/fetch-test-debs $(BUILD)/service-debs mariadb-server,redis-server,chromium
	$(SLOW_PYTEST) tests/gate/slow_services.py

# Needs `micromamba` on PATH. Others than its owner must be able to read the folder.
CONDA_TOOLS ?= $(abspath $(BUILD))/conda-tools
test-package-managers: test-programs image
	test -d $(CONDA_TOOLS) || micromamba create -y -p $(CONDA_TOOLS) -c conda-forge curl git pip uv \
		poetry py-rattler nodejs pnpm yarn go-nocgo rust maven gradle ruby
	GLOVEBOX_TEST_TOOLS=$(CONDA_TOOLS) $(SLOW_PYTEST) tests/gate/slow_package_managers.py \
		tests/gate/slow_recorded_downloads.py
