# The relocatable bundle (base/bundle.h), and its tests.

.PHONY: bundle bundle-tree test-bundle-quick test-bundle

# gzip, as it is the one decompressor that every runner has.
BUNDLE_COMPRESSION ?= 6
BUNDLE_TREE = $(BUILD)/bundle/glovebox
BUNDLE_PYTEST = GLOVEBOX_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest

$(BUILD)/launcher: $(BUILD)/obj/plain/packaging/launcher.o $(BUILD)/libplain.a
	@echo "  LD  $@"
	@$(CC) -static-pie -s $(PLAIN_LDFLAGS) $^ -o $@

bundle-tree: image $(BUILD)/launcher
	@$(PYTHON) -B packaging/bundle.py $(BUNDLE_TREE) $(BUILD)/launcher $(PROGRAMS)

bundle:
	@scripts/install-packages build run bundle
	@$(MAKE) bundle-tree
	@packaging/pack-bundle $(BUNDLE_TREE) $(BUILD) $(BUNDLE_COMPRESSION)

# The part that CI runs. It needs no archive.
test-bundle-quick: bundle-tree
	$(BUNDLE_PYTEST) tests/bundle/test_tree.py

# Whole reviews from the archive, and `check` on KVM.
test-bundle: bundle
	@scripts/install-packages test
	@$(MAKE) $(BUILD)/jail_probe $(BUILD)/gate_driver
	$(BUNDLE_PYTEST) tests/bundle/test_tree.py tests/bundle/slow_systems.py
	$(WITH_KVM) env GLOVEBOX_BUILD=$(abspath $(BUNDLE_TREE))/bin tests/lab/suite smoke
