/* The `tools` step: toolchains from conda-forge, as a layer that all repositories share. */
#pragma once

#include "runner/environment/step.h"
#include "runner/report/environment.h"
#include "sandbox/layer.h"

/* The guest's trust.c knows this path too, to give a JDK there the gate's CA. */
#define TOOLCHAIN_PREFIX "/opt/tools"

struct toolchain_request {
    const struct tool_versions *wanted;
    enum tree tree;
    /* False leaves the VM with the hosts that the settings list, as when a report names the tools.
     */
    bool grants_downloads;
};

struct toolchain {
    struct layer *layer; /* NULL if the image has every tool, or if the step failed */
    struct tool_summaries tools;
    struct strings env;
    struct step_failure failure;
};

/* Equal for requests that get the same toolchain. */
struct digest toolchain_key(const struct step_context *context, const struct tool_versions *wanted);
/* Takes the toolchain from the cache, or installs it in a VM that has no repository. */
MUST_CHECK int toolchain_open(struct toolchain *out, const struct step_context *context,
                              const struct toolchain_request *request, struct error *err);
void toolchain_free(struct toolchain *toolchain);
