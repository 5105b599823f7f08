/* What one run leaves for the next, in the markers of its comments (marker.h).
 *
 * The summary's marker holds the whole state. Each inline comment's marker holds its own finding
 * too, so if a run dies before it edits the summary, the next neither loses nor repeats a finding.
 *
 * A comment has a size limit, so a state that is too large is trimmed, starting with what can be
 * recovered: a finding's text is read back from its inline comment (pull_comments.c), and a file
 * whose patch id is lost is reviewed again. */
#pragma once

#include "runner/github/total_cost.h"
#include "runner/report/outcome.h"

/* The settings under `github`. The state keeps them for `/glovebox dismiss`, which reads no file.
 */
struct github_features {
    bool check_run;
    bool resolve_threads;
};

/* How many broken tests the state names, over all checks. */
enum { STATE_TESTS_MAX = 30 };

struct comment_state {
    /* Of the last report, what is needed to show its heading again: the status, caveats, commits,
     * broken checks, `review.fail_on...` settings and every finding that was posted. It is stored
     * under the key `verdict`. */
    struct report last_report;
    bool is_only_read;              /* the outcome's, had there been no finding */
    struct description description; /* from the last review that read the whole change */
    struct strings patch_ids;
    char *reviewed_head; /* the commits of the change that `patch_ids` are from, or NULL */
    char *reviewed_base;
    json_t *patch_paths;     /* each patch id's path, if this run recorded it. It is not stored. */
    int64_t replies_through; /* the id of the newest reply that a review has read */
    char *progress;          /* while a review runs */
    char *base_ref;          /* that `last_report` was compared with */
    char *run_url;           /* of the run that wrote `last_report` */
    char *revision;          /* differs for each write, so that no two versions look alike */
    struct github_features features;
    bool paused;
    int64_t pause_comment;   /* the id of the newest `pause` or `resume` that was applied */
    struct strings resolved; /* the ids of the findings whose threads we have resolved */
    struct total_cost cost;  /* of the reviews. Each answer's marker has its own. */
};

/* Replaces `last_report` and the patch ids with those of this outcome, whose report must have been
 * reconciled with the state. It clears `progress`, `base_ref` and `run_url`. */
void state_record(struct comment_state *state, const struct outcome *outcome);
/* What `last_report` amounts to. It borrows from the state. */
struct outcome state_outcome(const struct comment_state *state);
/* Adds a copy as an earlier run's finding, keeping the gravest first. */
void state_add_finding(struct comment_state *state, const struct finding *finding);
void state_remove_finding(struct comment_state *state, const char *id);

/* Each gives a new marker of at most `max` bytes (1 KiB or more), leaving out what is cheapest to
 * lose until it fits. `commented` has a key for the id of each finding with a comment of its own.
 * `run` is the id of the run that the marker names. */
NEVER_NULL char *state_marker(const struct comment_state *state, const json_t *commented,
                              const char *workflow, const char *run, size_t max);
NEVER_NULL char *finding_marker(const struct finding *finding, const char *workflow,
                                const char *run, size_t max);

/* From a marker's data, which may be NULL. After an error `out` is zeroed. */
MUST_CHECK int state_from_json(struct comment_state *out, const json_t *data, struct error *err);
void state_free(struct comment_state *state);
