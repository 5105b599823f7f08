/* The `install` steps: each sees only its files, and what it leaves on the disk is a cached layer.
 */
#pragma once

#include "runner/environment/step.h"
#include "sandbox/layer.h"

struct install_request {
    const struct install_setting *steps; /* more than one if they must share a layer */
    size_t count;
    enum tree tree;
    bool detected;
    const struct network_policy *policy; /* what the spec's gate grants */
};

/* The layers that this run has opened or built, failed ones included, so that the second side does
 * not try again what failed on the first. All zeros is none. */
struct installs {
    struct installed *items;
    size_t count;
};

/* Puts the steps' layer on top of `spec`, which must have room. If one fails, `failure` is kept
 * (step_failure_keep) and the layer has what they left, for this run only. */
MUST_CHECK int install_add(struct box_spec *spec, struct step_failure *failure,
                           struct installs *installs, const struct step_context *context,
                           const struct install_request *request, struct error *err);
void installs_free(struct installs *installs);
