# The relocatable bundle (base/bundle.h), and its tests.

.PHONY: bundle bundle-tree test-bundle-quick test-bundle test-bundle-kvm

# gzip, as it is the one decompressor that every runner has.
BUNDLE_COMPRESSION ?= 6
BUNDLE_TREE = $(BUILD)/bundle/glovebox
BUNDLE_PYTEST = GLOVEBOX_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest

$(BUILD)/launcher: $(BUILD)/obj/plain/packaging/launcher.o $(BUILD)/libplain.a
	@echo "  LD  $@"
	@$(CC) -static-pie -s $(PLAIN_LDFLAGS) $^ -o $@

bundle-tree:
	@scripts/install-packages build run bundle
	@$(MAKE) image $(BUILD)/launcher
	@$(PYTHON) -B packaging/bundle.py $(BUNDLE_TREE) $(BUILD)/launcher $(PROGRAMS)

bundle: bundle-tree
	@packaging/pack-bundle $(BUNDLE_TREE) $(BUILD) $(BUNDLE_COMPRESSION)

# The part that needs no archive.
test-bundle-quick: bundle-tree
	@scripts/install-packages test
	$(BUNDLE_PYTEST) tests/bundle/test_tree.py

# Whole reviews from the archive, in roots that have none of our packages.
test-bundle: bundle
	@scripts/install-packages test
	@$(MAKE) $(BUILD)/jail_probe $(BUILD)/gate_driver
	$(BUNDLE_PYTEST) tests/bundle/test_tree.py tests/bundle/slow_systems.py

test-bundle-kvm: bundle-tree
	@scripts/install-packages test
	$(WITH_KVM) $(PYTHON) tests/bundle/first_use.py
