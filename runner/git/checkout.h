/* One side of a change as a drive for the guest, streamed from git's objects. */
#pragma once

#include "runner/git/repository.h"
#include "sandbox/sandbox.h"

/* The same on both sides, so that a script cannot tell them apart by accident. */
#define CHECKOUT_FOLDER BOX_WORK_FOLDER "/repo"

enum checkout_git {
    CHECKOUT_HISTORY,  /* log, blame and diff work, with the branches `base` and `head` */
    CHECKOUT_STAND_IN, /* one anonymous commit, until checkout_reveal_history */
};

struct checkout {
    struct drive *drive;
    const struct repository *repository;
    enum side side;
    char *shallow; /* the content of .git/shallow: where the history was cut */
};

/* Fills and finishes `checkout->drive`, which the caller has begun. The `.git` has no remote,
 * credential or hook. Borrows `repository`. */
MUST_CHECK int checkout_pack(struct checkout *checkout, const struct repository *repository,
                             enum side side, enum checkout_git git, struct error *err);
/* Turns a box's stand-in `.git` into the one with history. */
MUST_CHECK int checkout_reveal_history(const struct checkout *checkout, struct box *box,
                                       struct error *err);
void checkout_free(struct checkout *checkout);
#define cleanup_checkout CLEANUP(checkout_free)
