/* The one VM that `exec` or `shell` works in. */
#pragma once

#include "runner/git/source.h"
#include "sandbox/sandbox.h"

struct fresh_vm {
    struct git_source source; /* the VM gets a copy of its head; `location` may be NULL */
    struct strings configs;
    bool automatic;
    bool prepare;
    bool ignores_failed_step; /* start anyway, so that the user can look for the cause */
    struct strings allow;
};

/* The rows of a `struct flag` table that both commands have. */
#define FRESH_VM_FLAGS(vm)                                                                         \
    {"config", "FILE", "take `sandbox`, `network`, `user` and `env` from these settings",          \
     .values = &(vm)->configs},                                                                    \
        {"prepare", NULL, "first run --config's steps, from `packages` to `build`",                \
         .on = &(vm)->prepare},                                                                    \
        {"auto", NULL, "--prepare, with detected steps; trusts HEAD to name hosts",                \
         .on = &(vm)->automatic},                                                                  \
    {                                                                                              \
        "allow", "HOST", "allow downloads from this host", .values = &(vm)->allow                  \
    }

struct vm_work {
    /* `folder` is where the repository's copy is in the VM, or NULL if there is none. */
    int (*run)(void *context, struct box *box, const char *folder, struct error *err);
    void *context;
};

/* Starts the VM, does the work in it, and ends it. */
MUST_CHECK int fresh_vm_run(const struct fresh_vm *vm, struct vm_work work, struct error *err);
void fresh_vm_free(struct fresh_vm *vm);
