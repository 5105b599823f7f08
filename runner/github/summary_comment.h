/* Writes the summary comment while other runs may be writing it too.
 *
 * GitHub has no conditional write, so this comes as close to one as it can:
 * - Before each attempt, the comment is read. If another run has edited it, the comments are loaded
 *   again and the caller composes the summary anew, or decides to leave it.
 * - Another edit can still arrive between that read and the write. So afterwards the comment's edit
 *   history is read. If the write replaced a version that this run had not seen, the caller
 *   composes again from that version, and if it then has nothing to write, the version is put back.
 * - Two first runs can each create a summary. The oldest one stays, gets the content that belongs
 *   to the pull request's head, and the others are deleted.
 *
 * Versions are told apart by their markers, which differ in the state's `revision`. */
#pragma once

#include "runner/github/pull.h"

struct summary_edit {
    /* Sets `*body` to a new summary that follows from the pull request's comments as they are
     * loaded, or leaves it NULL to write nothing. It may be called several times. */
    int (*compose)(void *context, char **body, struct error *err);
    void *context;
    bool is_caught_up; /* summary_catch_up has just been called, so one read can be saved */
    /* Set if GitHub would not show the history, so the write may have replaced an unseen one. */
    bool is_unverified;
};

/* The pull request's comments must have been loaded. */
MUST_CHECK int summary_write(struct pull *pull, struct summary_edit *edit, struct error *err);
/* Loads the comments again if the summary is not as this run last read or wrote it. With
 * `spares_rate_limit` it asks GraphQL first, which has a limit of its own. */
MUST_CHECK int summary_catch_up(struct pull *pull, bool spares_rate_limit, bool *has_changed,
                                struct error *err);
