# `make` builds into build/. Each file in mk/ adds the targets of one job.

BUILD ?= build
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
MAKEFLAGS += --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

include mk/compile.mk
include $(filter-out mk/compile.mk,$(wildcard mk/*.mk))

all: $(PROGRAMS)

clean:
	rm -rf $(BUILD)
