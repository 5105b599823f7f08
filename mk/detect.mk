# glovebox-detect, the jailed program that reads a project's manifests.

DETECT := runner/project/detect
PROGRAMS += $(BUILD)/glovebox-detect
LIBRARIES += -lstdc++

# Each C file in ecosystems/ is one ecosystem. The folder's time changes when one is added.
ECOSYSTEMS_FLAG := '-DECOSYSTEMS=$(patsubst $(DETECT)/ecosystems/%.c,ECOSYSTEM(%),$(sort $(wildcard $(DETECT)/ecosystems/*.c)))'
$(call objects_of,$(DETECT)/jailed/rules.c): SOURCE_FLAGS += $(ECOSYSTEMS_FLAG)
$(call objects_of,$(DETECT)/jailed/rules.c): $(DETECT)/ecosystems

# Without sanitizers, whose support for C++ the C programs do not link.
$(BUILD)/obj/$(DETECT)/jailed/toml.o: $(DETECT)/jailed/toml.cpp $(DETECT)/jailed/toml.h mk/detect.mk
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@$(CXX) -std=c++17 -I. -Wall -Wextra $(HARDENING) $(CPPFLAGS) -O1 -c $< -o $@

$(ARCHIVE): $(BUILD)/obj/$(DETECT)/jailed/toml.o

$(BUILD)/glovebox-detect: $(call objects_of,$(DETECT)/jailed/main.c) $(ARCHIVE)
	$(link)
