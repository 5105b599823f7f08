# Formatting and static checks. `make lint-c C_FILES='a.c b.h'` checks only those.

tracked = $(wildcard $(shell git ls-files --cached --others --exclude-standard -- $(1)))
C_FILES ?= $(call tracked,'*.c' '*.cpp' '*.h' ':!eval/cases' ':!demo/sample')
SHELL_FILES = $(shell grep -lE '^\#!.*\b(ba)?sh$$' $(call tracked,scripts action .ci tests demo packaging)) \
	$(call tracked,'runner/*.sh')
TYPED_PYTHON = $(call tracked,'*.py' ':!tests' ':!eval/cases' ':!demo/sample')
BANNED_CALLS := strcpy|strcat|strncpy|sprintf|vsprintf|gets|atoi|atol|system|popen|strtok|alloca

# The analyser follows this many states in a function. Its default, 225000, takes most of CI's lint.
ANALYSER_STATES ?= 40000

.PHONY: lint lint-c lint-scripts lint-layers format

lint: lint-c lint-scripts lint-layers

lint-c:
	@clang-format --dry-run --Werror $(C_FILES)
	@! grep -nE '(^|[^_[:alnum:]])($(BANNED_CALLS))\(' /dev/null $(C_FILES)
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -r -P "$$(nproc)" -I{} \
		clang-tidy --quiet {} -- $(SOURCE_FLAGS) $(ECOSYSTEMS_FLAG) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_STATES)

lint-scripts:
	shellcheck $(SHELL_FILES)
	ruff check .
	ruff format --check .
	MYPYPATH=tests mypy --strict --follow-imports=silent --allow-untyped-calls $(TYPED_PYTHON)
	actionlint $(call tracked,'.github/workflows/*.yml' 'examples/*.yml')

lint-layers:
	@scripts/check-layers

format:
	clang-format -i $(C_FILES)
	ruff format .
