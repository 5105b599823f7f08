# The sandbox's own programs, and the default guest image.

# The jail confines itself and the guest agent is static, so neither can carry a sanitizer.
plain_objects_of = $(patsubst %.c,$(BUILD)/obj/plain/%.o,$(1))
PLAIN_BASE := $(BUILD)/libplain.a

$(BUILD)/obj/plain/%.o: %.c mk/compile.mk
	@mkdir -p $(@D)
	@echo "  CC  $< (plain)"
	@$(CC) $(PLAIN_CFLAGS) -MMD -MP -c $< -o $@

$(PLAIN_BASE): $(call plain_objects_of,$(addprefix base/,buf.c bundle.c deadline.c error.c io.c \
		memory.c fd_passing.c task.c text.c unicode.c))
	@rm -f $@
	@$(AR) qcs $@ $^

PROGRAMS += $(BUILD)/glovebox-jail

$(BUILD)/glovebox-jail: $(call plain_objects_of,$(addprefix sandbox/jail/,main.c files.c \
		syscalls.c)) $(PLAIN_BASE)
	@echo "  LD  $@"
	@$(CC) -pie $(PLAIN_LDFLAGS) $^ -lseccomp -o $@

PROGRAMS += $(BUILD)/glovebox-guest
GUEST_SOURCES := $(shell find sandbox/guest -name '*.c') sandbox/wire/wire.c sandbox/wire/frame.c

# Without symbols: it lives in every guest's memory.
$(BUILD)/glovebox-guest: $(call plain_objects_of,$(GUEST_SOURCES)) $(PLAIN_BASE)
	@echo "  LD  $@"
	@$(CC) -static-pie -s $(PLAIN_LDFLAGS) $^ -o $@

# Linked as needed, so only the gate and its tests load these.
LIBRARIES += -lmicrohttpd -lssl
PROGRAMS += $(BUILD)/glovebox-gate $(BUILD)/glovebox-fence

$(BUILD)/glovebox-gate: $(call objects_of,sandbox/gate/jailed/main.c) $(ARCHIVE)
	$(link)

$(BUILD)/glovebox-fence: $(call objects_of,sandbox/oci/fence/main.c) $(ARCHIVE)
	$(link)

.PHONY: image

image: all
	@$(BUILD)/glovebox image build
