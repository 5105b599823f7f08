# Tests on KVM: this machine's if it works, or else an emulated machine's (tests/lab).
# DEBIAN=12 or 13 forces the latter, with that release's kernel. KVM_TESTS names other tests to run.

.PHONY: test-kvm test-kvm-smoke

LAB_CPUS ?= 1
WITH_TESTS = GLOVEBOX_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON)
WITH_KVM = $(WITH_TESTS) -m lab.lab --cpus $(LAB_CPUS) $(if $(DEBIAN),--debian $(DEBIAN)) --

# The lab has no network, so what the tests download is fetched first.
test-kvm: test-programs image
	@scripts/install-packages test
	$(WITH_TESTS) -m lab.prefetch
	$(WITH_KVM) env KVM_TESTS='$(KVM_TESTS)' tests/lab/suite all

test-kvm-smoke: image
	@scripts/install-packages test
	$(WITH_KVM) tests/lab/suite smoke
