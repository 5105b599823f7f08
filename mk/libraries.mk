# A library that is too old is named before the compiler fails on it.

.PHONY: check-libraries

check-libraries:
	@scripts/check-libraries

$(call objects_of,$(PRODUCT_SOURCES)) $(patsubst %.c,$(BUILD)/obj/plain/%.o,$(PRODUCT_SOURCES)): | check-libraries
