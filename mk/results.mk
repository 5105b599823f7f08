# The jailed reader of JUnit files, and the recordings of real test tools.

LIBRARIES += -lexpat -lpcre2-8
PROGRAMS += $(BUILD)/glovebox-junit

$(BUILD)/glovebox-junit: $(call objects_of,runner/results/junit/main.c) $(ARCHIVE)
	$(link)

# Outside CI. tests/results/record.py says which tools it needs; TOOLS=pytest records only that one.
.PHONY: record-results
record-results:
	$(PYTHON) -B tests/results/record.py $(TOOLS)
