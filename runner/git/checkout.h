/* One side of a change as a drive for the guest, streamed from git's objects. */
#pragma once

#include "runner/git/repository.h"
#include "sandbox/sandbox.h"

/* The same on both sides, so that a script cannot tell them apart by accident. */
#define CHECKOUT_FOLDER BOX_WORK_FOLDER "/repo"

#define CHECKOUT_FILE_MAX (512 * MIB)
#define CHECKOUT_BYTES_MAX (16384 * MIB)
/* What an entry costs beside its content, so that empty files count against the limit too. */
#define CHECKOUT_ENTRY_COST 256
/* The limit for the objects of the commits that are older than the base and the head. */
#define HISTORY_BYTES_MAX (64 * MIB)
#define HISTORY_FILE_MAX MIB

enum checkout_git {
    CHECKOUT_HISTORY,  /* log, blame and diff work, with the branches `base` and `head` */
    CHECKOUT_STAND_IN, /* anonymous commits, until checkout_reveal_history */
};

/* What one worker packs. */
enum pack_part { PACK_ALL, PACK_TREE, PACK_HISTORY };

/* The files in `.git` that make git see the history. */
enum history_file {
    HISTORY_REFS,
    HISTORY_SHALLOW,
    HISTORY_ALTERNATES,
    HISTORY_HEAD,
    HISTORY_FILE_COUNT,
};

struct checkout {
    struct drive *drive;
    char *history_files[HISTORY_FILE_COUNT];
};

/* Fills and finishes `checkout->drive`, which the caller has begun. The `.git` has no remote,
 * credential or hook. With CHECKOUT_STAND_IN the drive may be stacked on a cached one, so no VMM
 * may have been started on it yet. */
MUST_CHECK int checkout_pack(struct checkout *checkout, const struct repository *repository,
                             enum side side, enum checkout_git git, struct error *err);
/* Turns a box's stand-in `.git` into the one with history. */
MUST_CHECK int checkout_reveal_history(const struct checkout *checkout, struct box *box,
                                       struct error *err);
void checkout_free(struct checkout *checkout);
#define cleanup_checkout CLEANUP(checkout_free)
