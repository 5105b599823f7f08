/* The files of one tree that a cached step may see, and that decide its key. */
#pragma once

#include "base/digest.h"
#include "runner/project/plan.h"

#define INPUT_FILE_MAX (64 * MIB)
#define INPUTS_MAX (1024 * MIB)

/* The first four are borrowed. */
struct inputs {
    const struct repository *repository;
    enum tree tree;
    const struct step *steps;
    size_t step_count;
    struct strings paths;
    struct digest digest; /* of the repository's name, and the files' names and contents */
};

/* Fills in `paths` and `digest`. EFBIG means that the files are over one of the limits. */
MUST_CHECK int inputs_find(struct inputs *inputs, struct error *err);
/* Gives the caller a drive with those files alone. */
MUST_CHECK int inputs_pack(struct drive **out, const struct inputs *inputs, struct sandbox *sandbox,
                           struct error *err);
void inputs_free(struct inputs *inputs);
#define cleanup_inputs CLEANUP(inputs_free)
