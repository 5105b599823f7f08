/* What a run is about: a pull request, a branch or a merge queue's commit, from the event or from
 * `--pr`. */
#pragma once

#include "runner/github/client.h"
#include "runner/github/command.h"

/* The comment that started the run. */
struct slash_command {
    enum command_kind kind;
    char *argument;
    char *author;
    int64_t comment_id;
    int64_t thread_id; /* the first comment of its review thread; 0 in the conversation */
};

struct target {
    char *repository; /* OWNER/REPO, as it is called now */
    int64_t pr;       /* 0 for a branch that has none */
    char *title;
    char *description;
    char *author; /* of the pull request */
    struct strings labels;
    char *head_branch; /* without refs/heads/; NULL for a tag */
    char *head_ref;
    char *head_id;
    char *base_ref; /* this or the next may be NULL */
    char *base_id;
    char *default_ref;
    bool draft;
    bool closed;
    bool is_public; /* to its server's users, who on an Enterprise Server may be the staff alone */
    bool from_fork;
    bool from_outsider; /* a fork or Dependabot */
    bool gets_no_key;   /* on this trigger, GitHub may have withheld the secrets */
    bool from_event;
    bool is_queued;    /* the head is a merge queue's commit */
    bool is_automatic; /* no person asked for this review, so a pause or `review.skip` applies */
    char *skip;        /* why there is nothing to do, or NULL */
    struct slash_command command;
};

/* `pr` is OWNER/REPO#N or a number, and NULL follows the event; `base` may be NULL.
 * `out` must be freed after an error too. */
MUST_CHECK int target_resolve(struct target *out, struct github *github, const char *pr,
                              const char *base, struct error *err);
/* The part of target_resolve that reads an event, given the event's name and payload. */
MUST_CHECK int target_from_event(struct target *out, struct github *github, const char *name,
                                 const json_t *payload, const char *base, struct error *err);
/* A new string: the default branch's ref, if the workflow's event names it; or NULL. */
char *event_default_ref(void);
/* Fills in the pull request `target->pr` of `target->repository`, as it is now. */
MUST_CHECK int target_read_pull(struct target *target, struct github *github, struct error *err);
/* Whether the pull request in an event or a reply comes from a fork or Dependabot. */
bool pull_is_from_outsider(const json_t *pull);
/* Whether GitHub says that anyone in the world may read the repository. */
bool target_is_public(const struct target *target, const struct github *github);
void target_free(struct target *target);

/* Lends the name of a ref under refs/heads/, or gives NULL. `ref` may be NULL. */
const char *branch_of_ref(const char *ref);
bool is_repository_name(const char *text);
bool is_commit_id(const char *text);
