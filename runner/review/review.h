/* A review from a change's source to its report. Nothing here knows of GitHub. */
#pragma once

#include "runner/config/settings.h"
#include "runner/git/source.h"
#include "runner/report/report.h"

#define MODEL_NONE "none"

/* What a maintainer wrote under one of our comments. */
struct reply {
    char *finding_id;
    char *author;
    char *text;
    bool is_by_author; /* of the pull request, whose words are never trusted */
};

/* What earlier runs left on the pull request. */
struct review_history {
    struct finding_list findings; /* all that were posted, with their ids and states */
    struct strings patch_ids;     /* of files that were reviewed */
    char *reviewed[SIDE_COUNT];   /* the head and merge base that those are from, or NULL */
    bool was_complete;            /* that review was complete, so it replayed the findings */
    LIST_OF(struct reply) replies;
};

/* A comment of ours, anywhere in the repository, that a maintainer dismissed. */
struct precedent {
    char *title; /* these three are the finding's */
    char *body;
    char *path;
    char *author; /* who has write permission */
    char *reason; /* in the author's words; may be empty */
    char *url;
    bool is_by_author; /* of the pull request under review */
};

struct precedents {
    struct precedent *items; /* the newest first */
    size_t count;
};

/* Context from outside the pull request: linked issues and earlier dismissals. It may be all
 * zeros. */
struct review_references {
    char *issues; /* the text of the issues that the description links to, or NULL */
    struct precedents precedents;
};

/* What the operator chose, by flags or action inputs. */
struct review_options {
    struct strings models;       /* if empty, the API key that is set decides */
    const char *fallback_model;  /* or NULL */
    const char *effort;          /* one of effort_names, or NULL */
    struct strings config_paths; /* the operator's files */
    int64_t shard;               /* from 1; 0 when not sharded */
    int64_t shard_count;
    bool full; /* review every file again */
    bool preview;
    bool automatic; /* as the setting `auto` */
};

struct review_job {
    const struct review_options *options;
    struct git_source source;
    const char *repository; /* copied into the report, as the next two are */
    int64_t pr;
    const char *id;
    const char *title; /* the author's words; NULL takes them from the commits */
    const char *description;
    /* A fork or Dependabot. Emulation must have been chosen on purpose, and it gets only the
     * credentials that allow forks. */
    bool from_outsider;
    bool key_optional; /* with no key, run the checks as `skipped` instead of refusing */
    bool was_read;     /* by earlier reviews, so that it is not `skipped` for want of a model */
    const struct review_history *history; /* or NULL */
    struct review_references references;  /* borrowed */
    const char *question;                 /* answer this in `summary` instead of reviewing */
    const char *question_finding_id;      /* the finding that it was asked under, or NULL */
    const char *question_thread;          /* what was said there before, or NULL */
    bool question_is_by_author;
    bool may_withdraw; /* the model may withdraw that finding, which the report then has */
    const char *focus; /* what the maintainer who asked for this review added, or NULL */
    /* Told of progress, on the calling thread, after the prerequisites have been checked. */
    void (*on_progress)(void *context, const char *progress);
    void *context;
};

struct review;

/* Fetches the change and reads the settings. No money is spent, and no VM has the change. An error
 * waits for review_run. It borrows `job` until review_run or review_skip, one of which
 * must follow, has freed it. */
NEVER_NULL struct review *review_open(const struct review_job *job);
/* Lends the settings, or returns NULL if an error came before they were read. */
const struct settings *review_settings(const struct review *review);
/* An optional first half of review_run: the conversations and the second opinions. If they have
 * found something to comment on while the checks go on, it returns true and fills `so_far`, which
 * has those findings and no verdict. The checks' results may still change them. */
bool review_find(struct review *review, struct report *so_far);
/* Always fills `report`, whose status says how far the review got. Returns -1 only for an error
 * that the operator must fix (exit code 2), before any money is spent; the report is then `failed`
 * with that reason. With `preview` the report is `skipped`, and holds the batches. */
MUST_CHECK int review_run(struct review *review, struct report *report, struct error *err);
/* Fills `report` as `skipped` for this reason. */
void review_skip(struct review *review, struct report *report, const char *reason);
