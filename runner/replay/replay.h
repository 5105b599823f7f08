/* `glovebox replay`: findings' reproducers, run again on the code that was reviewed, or on the
 * author's own code to confirm a fix.
 *
 * A report and a comment are both untrusted. They supply commit ids and scripts for the guest, and
 * nothing that the host acts on: the network, the image and the machine come from the command line,
 * and for a pull request also from its default branch, as in a review. */
#pragma once

#include "base/memory.h"
#include "runner/common/side.h"
#include "runner/config/operator.h"

struct replay_request {
    const char *finding_id; /* the start of one; NULL is every finding */
    struct operator_files operator_files;
    struct strings allow;
    bool shell; /* a prompt in the VM of `side`, instead of the proof */
    enum side side;
    bool as_json;
    const char *repo;       /* or NULL */
    const char *repo_token; /* for that, if it is a URL; or NULL */
    /* The author's own code is a revision, or the working tree. */
    const char *head; /* or NULL */
    bool dirty;
    /* For a report. */
    const char *report_path;
    /* For a pull request. */
    const char *pr;
    const char *workflow; /* these two may be NULL */
    const char *author;
    bool automatic;
};

static inline bool replay_is_of_own_code(const struct replay_request *request)
{
    return request->head || request->dirty;
}

/* Each prints what happens, and returns the exit code. */
int replay_report(const struct replay_request *request);
int replay_pull(const struct replay_request *request);
