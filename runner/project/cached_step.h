/* The one way to run a step whose result is cached. */
#pragma once

#include "runner/project/toolchain.h"
#include "sandbox/layer.h"

struct cached_request {
    const struct step *steps; /* of one kind; more than one if they share a VM */
    size_t count;
    struct box_spec below;               /* with no drive */
    const struct network_policy *policy; /* what the gate of `below` grants */
    bool only_if_cached;
};

struct cached_step {
    struct digest key;
    const struct layer *below; /* the uppermost, or NULL */
    struct layer *layer;       /* to put on top of that; NULL if the step left nothing to keep */
    struct step_failure failure;
    bool is_for_this_run; /* it failed, or may have left something out */
    /* These are kept in the cache too. */
    struct toolchain toolchain;
    struct strings hosts;       /* that answered, as entries of `network.allow` */
    bool was_refused;           /* it asked for a host that it was not granted */
    bool had_no_login;          /* it asked no host for which a login was set */
    struct network_log network; /* all that an `install` asked for */
};

/* What this run has opened or run, failed steps included, so that the second side does not try
 * again what failed on the first. All zeros is none. */
struct cached_steps {
    struct cached_step **items;
    size_t count;
};

/* Takes the result from `done` or the cache, or else runs the steps in a VM of their own, and lends
 * it. A step that fails is no error. `*out` is NULL only if `only_if_cached` found nothing. */
MUST_CHECK int cached_step_run(const struct cached_step **out, struct cached_steps *done,
                               const struct project *project, const struct cached_request *request,
                               struct error *err);
void cached_steps_free(struct cached_steps *done);
