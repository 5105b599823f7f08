/* What stands on a pull request, as far as it concerns us: our comments, the state in them, and
 * what maintainers said about them. */
#pragma once

#include "runner/github/state.h"
#include "runner/github/target.h"
#include "runner/review/review.h"

#define DEFAULT_WORKFLOW "default"

/* One of our inline comments. */
struct thread {
    int64_t id;
    char *finding_id;
    char *body;
    enum finding_state shown;
};

/* A reply under one of ours, or a dismissal, by anyone. */
struct remark {
    int64_t id;
    char *author;
    char *text;
    int64_t thread_id; /* 0 in the conversation */
};

struct board {
    struct github *github;
    const struct target *target;
    const char *workflow;
    char run[17]; /* names this run in the summary's marker */

    /* From here on, as board_load found it. */
    int64_t summary_id; /* 0 if there is none yet */
    char *summary_run;
    char *summary_body;
    int64_t spare_summary_id; /* a second one, from two first runs at once */
    int64_t answer_id;        /* an earlier attempt's answer to the target's order */
    struct state state;       /* with the inline comments' findings and the dismissals */
    LIST_OF(struct thread) threads;
    LIST_OF(struct remark) remarks;
};

/* Sends nothing. `workflow` may be NULL. It and the next two are borrowed. */
MUST_CHECK int board_open(struct board *out, struct github *github, const struct target *target,
                          const char *workflow, struct error *err);
/* Reads the pull request's comments, anew each time. An error leaves the board as it was. */
MUST_CHECK int board_load(struct board *board, struct error *err);
void board_close(struct board *board);

/* A new string: the API path of this repository, followed by the formatted rest. */
NEVER_NULL PRINTF_LIKE(2, 3) char *board_path(const struct board *board, const char *format, ...);
/* Each lends, or gives NULL. */
struct thread *board_thread_of(const struct board *board, const char *finding_id);
const char *board_finding_at(const struct board *board, int64_t thread_id);
/* A new object: the URL of each finding's inline comment, by its id. */
NEVER_NULL json_t *board_comment_urls(const struct board *board);

/* The finding that `/glovebox dismiss ARGUMENT` means in that thread, or NULL. */
struct finding *board_dismissal_target(const struct board *board, int64_t thread_id,
                                       const char *argument);
/* Applies every dismissal among the remarks, so that one whose own run was cancelled still holds.
 */
MUST_CHECK int board_apply_dismissals(struct board *board, struct error *err);
/* Fills a zeroed history. `*replies_through` becomes the id of its newest reply, or 0. */
MUST_CHECK int board_history(struct board *board, struct review_history *out,
                             int64_t *replies_through, struct error *err);
void history_free(struct review_history *history);
/* Makes a report agree with the board: nothing that is there is new, a dismissal holds, and earlier
 * findings that the report lacks are added. */
void board_reconcile(const struct board *board, struct report *report);
