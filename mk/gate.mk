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
