/* One pull request, as this run addresses it. */
#pragma once

#include "runner/github/pull_comments.h"
#include "runner/github/target.h"

#define DEFAULT_WORKFLOW "default"

struct pull {
    struct github *github;
    const struct target *target;
    const char *workflow;
    char run[17]; /* names this run in the summary's marker */
    bool writes;  /* this run means to post */
    struct github_features features;
    struct pull_comments comments; /* as pull_load_comments last found them */
    json_t *review_urls; /* by a finding's id, the review in which this run posted its comment */
    struct target now;   /* as pull_check_current last found it */
    int64_t now_read_at; /* the count of requests by then */
    /* What this run has done, which outlasts the loaded comments. */
    int writes_composed; /* numbers its summaries and check runs */
    int reviews_sent;
    bool has_loaded;
    bool has_edited_threads;
    bool has_withdrawn;      /* the finding in whose thread it answers */
    struct strings resolved; /* the ids of the findings whose threads it resolved */
    /* An edit of the summary whose effect it could not examine, and the version it was for. */
    char *doubtful_edit;
    char *doubtful_base;
    bool lacks_history; /* GitHub refused it the summary's edit history */
};

/* Sends nothing. It borrows `github`, `target` and `workflow`, which may be NULL. */
MUST_CHECK int pull_open(struct pull *out, struct github *github, const struct target *target,
                         const char *workflow, struct error *err);
/* Reads the comments anew, and applies the maintainers' `dismiss`, `pause` and `resume` among them
 * and our own withdrawals, so that one whose own run was cancelled still holds. An error leaves the
 * comments as they were. */
MUST_CHECK int pull_load_comments(struct pull *pull, struct error *err);
/* The same, with `body` in place of what the list gives for the summary, unless that is NULL. */
MUST_CHECK int pull_load_comments_with(struct pull *pull, const char *body, struct error *err);
/* Reads the pull request into `now`, unless that was the last request, and compares it. */
MUST_CHECK int pull_check_current(struct pull *pull, struct error *err);
/* Fails with ESTALE if `now` has another head or base branch than the target. */
MUST_CHECK int pull_compare_with_now(const struct pull *pull, struct error *err);
/* Adds our inline comments that have appeared since pull_load_comments. */
MUST_CHECK int pull_load_new_threads(struct pull *pull, struct error *err);
/* Deletes a comment in `folder` (issues or pulls). A failure is logged, and gives false. */
bool pull_delete_comment(struct pull *pull, const char *folder, int64_t id);
void pull_close(struct pull *pull);

/* A new string: the API path of this repository, followed by the formatted rest. */
NEVER_NULL PRINTF_LIKE(2, 3) char *pull_path(const struct pull *pull, const char *format, ...);
/* A new string: the repository's web page. */
NEVER_NULL char *pull_repository_url(const struct pull *pull);
/* A new object: the URL of each finding's inline comment, by its id. */
NEVER_NULL json_t *pull_comment_urls(const struct pull *pull);
/* A new string: the command that replays a finding of this report, less the finding's id. */
NEVER_NULL char *pull_replay_command(const struct pull *pull, const struct report *report);
/* Whether `login`, which may be NULL, is the pull request's author. */
bool pull_has_author(const struct pull *pull, const char *login);
/* Whether the comment's author has write permission. */
MUST_CHECK int pull_is_from_writer(struct pull *pull, const struct user_comment *comment, bool *out,
                                   struct error *err);
