/* A step that failed, and what would most likely mend it. */
#pragma once

#include "sandbox/sandbox.h"

/* All zeros means that none failed. */
struct step_failure {
    const char *step; /* one of step_kind_names */
    bool detected;    /* it came from detection, so it is a caveat and later steps still run */
    int64_t exit;     /* NO_VALUE if it did not end by itself */
    char *output;
    char *obstacle; /* a known cause outside the script, such as a refused host; or NULL */
    char *remedy;
};

struct failure_evidence {
    const char *step;
    bool detected;
    bool has_network; /* anything at all was granted, as it is under `auto` */
    enum box_user user;
    const struct box_result *result;
    const char *obstacle;
};

/* A new string that suggests a remedy. It is a guess from the output, so nothing may depend on
 * it. */
NEVER_NULL char *failure_remedy(const struct failure_evidence *evidence);

/* Copies `failure` to `first` if that is empty, or if it holds a detected step's failure and this
 * is a written step's. Otherwise the earlier failure stays, as the likelier cause. */
void step_failure_keep(struct step_failure *first, const struct step_failure *failure);
/* Whether the steps after it are left out. */
bool step_failure_stops(const struct step_failure *failure);
void step_failure_free(struct step_failure *failure);
#define cleanup_step_failure CLEANUP(step_failure_free)
