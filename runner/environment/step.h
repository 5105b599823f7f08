/* One step of preparing a side, and what the cached ones (toolchain.c, hosts.c, install.c) share.
 */
#pragma once

#include "base/digest.h"
#include "runner/config/settings.h"
#include "runner/environment/failure.h"
#include "runner/git/repository.h"

/* A VM that dies says nothing about the change, so what ran in it is tried once more. */
enum { LOST_VM_ATTEMPTS = 2 };

struct step {
    const char *name;
    enum tree tree; /* whose files or versions it is for */
    const char *script;
    const char *title; /* shown in the place of one of our own scripts, or NULL */
    const char *dir;   /* from the repository's root, or NULL */
    bool detected;
};

struct step_outcome {
    struct box_result result;
    char *description; /* the output, with remarks on anything unusual */
    char *obstacle;    /* as in struct step_failure */
};

/* All borrowed. */
struct step_context {
    struct sandbox *sandbox;
    const struct repository *repository;
    const struct settings *settings;
    struct deadline deadline;
    /* Logs the step, runs it and records it. */
    int (*run)(void *owner, struct box *box, const struct step *step, struct step_outcome *out,
               struct error *err);
    void *owner;
};

/* What the steps in one box met with. Start from all zeros. */
struct step_trace {
    struct network_log network;
    bool ran_short; /* the VM's memory or disk ran out */
};

void step_trace_free(struct step_trace *trace);
#define cleanup_step_trace CLEANUP(step_trace_free)
/* Whether the work of steps that passed may be cached. An installer may skip what it could not get,
 * and still succeed. If not, this logs why, with the step's `name`. */
bool step_trace_is_cacheable(const struct step_trace *trace, const char *name);

/* Starts a box for the project's own steps, which may use the learned hosts. */
MUST_CHECK int step_start_box(struct box **out, const struct step_context *context,
                              const struct box_spec *spec, enum box_use use, struct error *err);

/* "head", "base" or "default branch". */
const char *step_place(enum tree tree);
/* Runs the step. If it fails, that is recorded with step_failure_keep and is no error, unless the
 * runner's own disk was at fault. `trace` may be NULL. */
MUST_CHECK int step_run(const struct step_context *context, struct box *box,
                        const struct step *step, struct step_failure *failure,
                        struct step_trace *trace, struct error *err);

/* Creates a step's folder in a box that has only some of the checkout. NULL is the root. */
MUST_CHECK int step_make_folder(struct box *box, const char *dir, struct error *err);

/* Adds a list to a cache key, ignoring order and repeats. */
void step_hash_set(struct hasher *hasher, const struct strings *items);
/* Adds the credentials in use to a cache key, with their values: what one login could download must
 * not reach a run with another, or with none. */
void step_hash_credentials(struct hasher *hasher, const struct credentials *credentials);
/* The key of a step of this `kind` that sees `inputs` (inputs.h), the settings' and the spec's
 * `env` and the network that `policy` grants. */
struct digest step_key(const struct step_context *context, const char *kind,
                       const struct digest *inputs, const struct box_spec *spec,
                       const struct network_policy *policy);
/* Starts a gate that allows downloads from any public host, and from those under `private`. */
MUST_CHECK int step_open_gate(struct gate **out, const struct step_context *context,
                              struct error *err);
