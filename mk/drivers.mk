# The programs that only tests start.

# The first three lie beside the programs that they look for.
DRIVERS := $(addprefix $(BUILD)/,box_driver gate_driver jail_probe tests/without \
	tests/mcp_driver tests/model_driver tests/stand-in/firecracker)
test-programs: $(DRIVERS)

$(BUILD)/box_driver: $(call objects_of,tests/box/driver.c) $(ARCHIVE)
$(BUILD)/gate_driver: $(call objects_of,tests/gate/driver.c) $(ARCHIVE)
$(BUILD)/jail_probe: $(call objects_of,tests/box/jail_probe.c) $(ARCHIVE)
$(BUILD)/tests/mcp_driver: $(call objects_of,tests/mcp/driver.c) $(ARCHIVE)
$(BUILD)/tests/model_driver: $(call objects_of,tests/model/driver.c) $(ARCHIVE)
$(BUILD)/tests/without: $(call objects_of,tests/box/without.c)
$(BUILD)/tests/stand-in/firecracker: $(call objects_of,tests/box/firecracker.c) $(ARCHIVE)
$(DRIVERS):
	$(link)

# A build whose walls can be weakened, to see `glovebox check` fail.
WEAK := $(addprefix $(BUILD)/weak/glovebox,-gate -git -guest -jail) $(BUILD)/weak/glovebox
wraps_in = $(shell sed -n 's/^WRAP(\(.*\));/-Wl,--wrap=\1/p' $(1))
test-programs: $(WEAK)

$(BUILD)/weak/glovebox: LIBRARIES += $(call wraps_in,tests/weak/runner.c)
$(BUILD)/weak/glovebox: $(call objects_of,tests/weak/runner.c $(wildcard runner/cli/*.c)) $(ARCHIVE)
	$(link)

$(BUILD)/weak/glovebox-gate: LIBRARIES += $(call wraps_in,tests/weak/gate.c)
$(BUILD)/weak/glovebox-gate: $(call objects_of,tests/weak/gate.c sandbox/gate/jailed/main.c) $(ARCHIVE)
	$(link)

$(BUILD)/weak/glovebox-%: $(BUILD)/glovebox-%
	@mkdir -p $(@D)
	@cp -f $< $@
