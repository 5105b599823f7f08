# The gate, and the programs that its tests start.

# Linked as needed, so only the gate and its tests load these.
LIBRARIES += -lmicrohttpd -lssl
PROGRAMS += $(BUILD)/glovebox-gate

$(BUILD)/glovebox-gate: $(call objects_of,sandbox/gate/main.c) $(ARCHIVE)
	$(link)

# Beside the jail, where it looks for that.
test-programs: $(BUILD)/gate_driver

$(BUILD)/gate_driver: $(call objects_of,tests/gate/driver.c) $(ARCHIVE)
	$(link)

# A build whose walls can be weakened, to see `glovebox check` fail.
WEAK := $(addprefix $(BUILD)/weak/glovebox,-gate -guest -jail) $(BUILD)/weak/glovebox
wraps_in = $(shell sed -n 's/^WRAP(\(.*\));/-Wl,--wrap=\1/p' $(1))
test-programs: $(WEAK)

$(BUILD)/weak/glovebox: LIBRARIES += $(call wraps_in,tests/weak/runner.c)
$(BUILD)/weak/glovebox: $(call objects_of,tests/weak/runner.c $(wildcard runner/cli/*.c)) $(ARCHIVE)
	$(link)

$(BUILD)/weak/glovebox-gate: LIBRARIES += $(call wraps_in,tests/weak/gate.c)
$(BUILD)/weak/glovebox-gate: $(call objects_of,tests/weak/gate.c sandbox/gate/main.c) $(ARCHIVE)
	$(link)

$(BUILD)/weak/glovebox-%: $(BUILD)/glovebox-%
	@mkdir -p $(@D)
	@cp -f $< $@

# Keeps skopeo from private addresses.
PROGRAMS += $(BUILD)/glovebox-fence

$(BUILD)/glovebox-fence: $(call objects_of,sandbox/image/oci_fence/main.c) $(ARCHIVE)
	$(link)
