# Flags, objects and programs.

PACKAGES := libcurl jansson libgit2 yaml-0.1 libarchive libpsl libseccomp libcrypto zlib \
	icu-uc
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wvla -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wwrite-strings $(if $(WERROR),-Werror)

if_supported = $(shell $(CC) -Werror $(1) -E -x c /dev/null >/dev/null 2>&1 && echo $(1))
HARDENING := -fstack-protector-strong -fstack-clash-protection -fPIE -fno-strict-aliasing \
	$(call if_supported,-ftrivial-auto-var-init=zero) $(call if_supported,-fcf-protection) \
	$(call if_supported,-mbranch-protection=standard)
FORTIFY := -U_FORTIFY_SOURCE $(if $(SANITIZE),,-D_FORTIFY_SOURCE=3)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)

SOURCE_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -pthread \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
PLAIN_CFLAGS = $(SOURCE_FLAGS) $(WARNINGS) $(HARDENING) $(FORTIFY) $(CPPFLAGS) $(CFLAGS)
PLAIN_LDFLAGS = -pthread -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed $(LDFLAGS)
ALL_CFLAGS = $(PLAIN_CFLAGS) $(SANITIZERS)
ALL_LDFLAGS = -pie $(PLAIN_LDFLAGS) $(SANITIZERS)
# Asked for only when linking, so that `make demo` can install them first.
LIBRARIES = $(shell pkg-config --libs $(PACKAGES)) -lcmark-gfm-extensions -lcmark-gfm -lm

objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# Everything but the main files, so that programs, tests and fuzzers link only what they use.
PRODUCT_SOURCES := $(sort $(shell find base runner sandbox -name '*.c'))
ARCHIVE := $(BUILD)/libglovebox.a
PROGRAMS := $(BUILD)/glovebox $(BUILD)/glovebox-git

$(BUILD)/obj/%.o: %.c mk/compile.mk
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@
	@sed -n 's|^EMBED_TEXT(.*"\(.*\)");|$@: \1\n\1:|p' $< >>$(@:.o=.d)

$(ARCHIVE): $(call objects_of,$(filter-out %/main.c,$(PRODUCT_SOURCES)))
	@rm -f $@
	@$(AR) qcs $@ $^

define link
@mkdir -p $(@D)
@echo "  LD  $@"
@$(CC) $(ALL_LDFLAGS) $^ $(LIBRARIES) -o $@
endef

$(BUILD)/glovebox: $(call objects_of,runner/cli/main.c) $(ARCHIVE)
	$(link)

$(BUILD)/glovebox-git: $(call objects_of,runner/git/jailed/main.c) $(ARCHIVE)
	$(link)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
