# Other people's projects, which CI leaves out: their dependencies come from real registries.

.PHONY: test-projects

test-projects: image
	$(if $(PROJECTS),,$(error name a folder of git repositories: make test-projects PROJECTS=DIR))
	@GLOVEBOX_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) -B tests/projects/run.py \
		"$(PROJECTS)" $(NAMES) --reports $(BUILD)/projects $(if $(CONFIG),--config "$(CONFIG)")
