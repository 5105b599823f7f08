/* The `tools` step: toolchains from conda-forge. */
#pragma once

#include "runner/project/step.h"

/* The guest's trust.c knows this path too, to give a JDK there the gate's CA. */
#define TOOLCHAIN_PREFIX "/opt/tools"

struct toolchain {
    struct tool_summaries tools;
    struct strings env;
};

/* The step's script, which works only within toolchain_install. */
extern const char toolchain_script[];

/* Adds to a cache key what, beside that script, decides the toolchain. */
void toolchain_hash(struct hasher *hasher, const struct tool_versions *wanted);
/* As step_run. It finds out which of the step's tools the box has, and installs the others. */
MUST_CHECK int toolchain_install(struct toolchain *out, const struct project *project,
                                 struct box *box, const struct step *step,
                                 struct step_outcome *outcome, struct error *err);
/* False if the box had every tool. */
bool toolchain_has_files(const struct toolchain *toolchain);
