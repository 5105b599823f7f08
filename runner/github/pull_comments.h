/* The comments on a pull request that concern us: our own, the state in them, and people's replies
 * and commands. No I/O.
 *
 * GitHub has two lists of comments. "The conversation" is the list below the description, which the
 * API files under `issues`. A "thread" is an inline comment with its replies, under `pulls`. */
#pragma once

#include "runner/github/marker.h"
#include "runner/github/state.h"

/* One of our inline comments. */
struct thread {
    int64_t id;
    char *finding_id;
    char *body;
    enum standing shown; /* STANDING_FIXED, STANDING_DISMISSED, or else STANDING_POSTED */
    char *posted_by;     /* the id of the run, or NULL */
    bool was_known;      /* the summary or an older thread has its finding too */
    bool is_withdrawn;   /* by one of our answers in it */
};

/* A reply under one of ours, or a `dismiss`, `pause` or `resume`, by anyone. */
struct user_comment {
    int64_t id;
    char *author;
    char *text;
    int64_t thread_id; /* 0 in the conversation */
};

/* A later summary, from two first runs at once. */
struct duplicate_summary {
    int64_t id;
    char *body;
};

/* All zeros is none. */
struct pull_comments {
    int64_t summary_id; /* 0 if there is none yet */
    char *summary_node; /* GraphQL's id */
    char *summary_run;
    char *summary_body;
    LIST_OF(struct duplicate_summary) duplicate_summaries;
    int64_t answer_id; /* an earlier attempt's answer to the command that started this run */
    struct total_cost answer_cost; /* what those attempts spent */
    struct total_cost other_answers_cost;
    struct comment_state state; /* with the inline comments' findings and the dismissals */
    LIST_OF(struct thread) threads;
    LIST_OF(struct user_comment) user_comments;
    /* The replies and questions in our threads, and our answers, whose `author` is NULL. */
    LIST_OF(struct user_comment) thread_messages;
};

/* Each takes one comment as the API gives it. Pass the conversation's comments before the inline
 * ones, and each list oldest first. */
void comments_add_summary(struct pull_comments *comments, const json_t *comment,
                          struct marker *marker);
void comments_add_thread(struct pull_comments *comments, const json_t *comment,
                         const struct marker *marker);
void comments_add_user_comment(struct pull_comments *comments, const json_t *comment);
void comments_add_answer(struct pull_comments *comments, const json_t *comment);
void comments_remove_thread(struct pull_comments *comments, struct thread *thread);
void comments_forget_duplicates(struct pull_comments *comments);
void comments_free(struct pull_comments *comments);

/* The standing that a finding's inline comment shows: fixed, dismissed, or else posted. */
enum standing thread_standing(enum standing standing);
/* These look up a thread by its finding's id, and the reverse. Each lends, or returns NULL. */
struct thread *comments_thread_of(const struct pull_comments *comments, const char *finding_id);
const char *comments_finding_at(const struct pull_comments *comments, int64_t thread_id);
/* The finding that `/glovebox dismiss ARGUMENT` means in that thread. */
struct finding *comments_dismissal_target(const struct pull_comments *comments, int64_t thread_id,
                                          const char *argument);
