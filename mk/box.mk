# The sandbox's own programs, and the default guest image.

# The jail confines itself and the guest agent is static, so neither can carry a sanitizer.
plain_objects_of = $(patsubst %.c,$(BUILD)/obj/plain/%.o,$(1))
PLAIN_BASE := $(BUILD)/libplain.a

$(BUILD)/obj/plain/%.o: %.c mk/compile.mk
	@mkdir -p $(@D)
	@echo "  CC  $< (plain)"
	@$(CC) $(PLAIN_CFLAGS) -MMD -MP -c $< -o $@

$(PLAIN_BASE): $(call plain_objects_of,$(addprefix base/,buf.c deadline.c error.c io.c memory.c \
		task.c text.c unicode.c))
	@rm -f $@
	@$(AR) qcs $@ $^

PROGRAMS += $(BUILD)/glovebox-jail

$(BUILD)/glovebox-jail: $(call plain_objects_of,$(wildcard sandbox/vm/jail/*.c) \
		sandbox/vm/passing.c) $(PLAIN_BASE)
	@echo "  LD  $@"
	@$(CC) -pie $(PLAIN_LDFLAGS) $^ -lseccomp -o $@

PROGRAMS += $(BUILD)/glovebox-guest
GUEST_SOURCES := $(shell find sandbox/guest -name '*.c') sandbox/wire/wire.c sandbox/gate/frame.c

# Without symbols: it lives in every guest's memory.
$(BUILD)/glovebox-guest: $(call plain_objects_of,$(GUEST_SOURCES)) $(PLAIN_BASE)
	@echo "  LD  $@"
	@$(CC) -static-pie -s $(PLAIN_LDFLAGS) $^ -o $@

.PHONY: image

image: all
	@$(BUILD)/glovebox image build

# The first two lie beside the programs that they look for.
BOX_TEST_PROGRAMS := $(addprefix $(BUILD)/,box_driver jail_probe tests/without \
	tests/stand-in/firecracker)
test-programs: $(BOX_TEST_PROGRAMS)

$(BUILD)/box_driver: $(call objects_of,tests/box/driver.c) $(ARCHIVE)
$(BUILD)/jail_probe: $(call objects_of,tests/box/jail_probe.c) $(ARCHIVE)
$(BUILD)/tests/without: $(call objects_of,tests/box/without.c)
$(BUILD)/tests/stand-in/firecracker: $(call objects_of,tests/box/firecracker.c) $(ARCHIVE)
$(BOX_TEST_PROGRAMS):
	$(link)

.PHONY: soak-boot

soak-boot: $(BUILD)/box_driver image
	GLOVEBOX_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) tests/box/soak_boot.py
