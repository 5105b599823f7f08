#include "runner/github/summary_comment.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/github/post.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A round is repeated only for another run's write, and a run makes about five. */
enum { ROUNDS_MAX = 20 };
enum { USUAL_VERSIONS = 2, VERSIONS_MAX = 50 };

/* GitHub lists the edits newest first, and each `diff` is the whole text. */
static const char history_query[] =
    "query($id: ID!, $count: Int!) { node(id: $id) { ... on IssueComment {"
    " userContentEdits(first: $count) { nodes { diff } } } } }";

struct update {
    struct pull *pull;
    char *expected;   /* the version that GitHub is believed to show; NULL if there is none */
    char *unexpected; /* the version that a check found there instead */
    char *to_restore; /* a version that the loaded comments hold in place of `expected`, or NULL */
    int64_t deleted_id; /* of a summary that is gone, though the list may still show it */
    bool skips_check;
    bool was_sent;
};

static void update_free(struct update *update)
{
    free(update->expected);
    free(update->unexpected);
    free(update->to_restore);
}

/* Compares the first lines, which are the markers. */
static bool is_same_version(const char *a, const char *b)
{
    size_t length = a ? strcspn(a, "\r\n") : 0;
    return a && b && length == strcspn(b, "\r\n") && strncmp(a, b, length) == 0;
}

/* Which run wrote a summary (the marker's key), for which head, and whether it has ended. */
struct claim {
    struct marker marker;
    const char *head;
    const char *progress;
};

static void claim_free(struct claim *claim)
{
    marker_free(&claim->marker);
}

static struct claim claim_in(const char *body)
{
    struct claim claim = {0};
    if (marker_read(&claim.marker, body)) {
        claim.head = json_text_at(claim.marker.data, "verdict.head");
        claim.progress = json_text_at(claim.marker.data, "progress");
    }
    return claim;
}

/* Whether one is at most a refresh of the other, as after a command. */
static bool is_same_claim(const char *a, const char *b)
{
    CLEANUP(claim_free) struct claim first = claim_in(a);
    CLEANUP(claim_free) struct claim second = claim_in(b);
    return text_equal(first.marker.key, second.marker.key) &&
           text_equal(first.progress, second.progress);
}

/* Adds the summary's latest versions, newest first, or none if GitHub does not give them. */
static void read_history(struct strings *out, struct pull *pull, int count)
{
    if (pull->lacks_history || text_is_blank(pull->comments.summary_node))
        return;
    cleanup_json json_t *variables =
        json_pack("{so si}", "id", json_text(pull->comments.summary_node), "count", count);
    cleanup_json json_t *data = NULL;
    struct error problem;
    if (github_graphql(pull->github, history_query, variables, &data, &problem) < 0) {
        log_info("the summary's edit history cannot be read: %s", problem.message);
        pull->lacks_history = problem.code != ECANCELED;
    }
    const json_t *edits = json_at(data, "node.userContentEdits.nodes");
    for (size_t i = 0; i < json_array_size(edits); i++)
        strings_add(out, text_or(json_text_at(json_array_get(edits, i), "diff"), ""));
}

/* -1 if it is not among them. */
static int position_of(const struct strings *versions, const char *body)
{
    list_each (version, versions)
        if (is_same_version(*version, body))
            return (int)(version - versions->items);
    return -1;
}

/* `*out` is a new string. ERROR_NOT_FOUND if the comment was deleted or is no longer a summary. */
static int read_current(char **out, struct pull *pull, struct error *err)
{
    cleanup_free char *path =
        pull_path(pull, "/issues/comments/%" PRId64, pull->comments.summary_id);
    cleanup_json json_t *comment = NULL;
    if (github_call(pull->github, "GET", path, NULL, &comment, err) < 0)
        return error_wrap(err, "read the summary");
    cleanup_marker struct marker marker = {0};
    if (!marker_read(&marker, json_text_at(comment, "body")))
        return error_set_kind(err, ERROR_NOT_FOUND, "the summary has lost its marker");
    replace_text(out, xstrdup(json_text_at(comment, "body")));
    return 0;
}

struct search {
    const struct update *update;
    bool found;
};

static bool look_for_other(void *context, json_t *comment)
{
    struct search *search = context;
    const struct pull *pull = search->update->pull;
    int64_t id = json_integer_at(comment, "id", 0);
    cleanup_marker struct marker marker = {0};
    search->found = id != pull->comments.summary_id && id != search->update->deleted_id &&
                    github_is_ours(pull->github, comment) &&
                    marker_read(&marker, json_text_at(comment, "body")) &&
                    marker.kind == MARKER_SUMMARY && text_equal(marker.workflow, pull->workflow);
    return !search->found;
}

static int has_other_summary(const struct update *update, bool *out, struct error *err)
{
    struct pull *pull = update->pull;
    struct search search = {update, false};
    cleanup_free char *path = pull_path(pull, "/issues/%" PRId64 "/comments", pull->target->pr);
    int result = github_each(pull->github, path, look_for_other, &search, err);
    *out = search.found;
    return result;
}

/* Runs before each attempt at a write. ESTALE says that another run has written the summary. */
static int check_unchanged(void *context, struct error *err)
{
    struct update *update = context;
    bool has_changed = false;
    if (update->skips_check) {
        update->skips_check = false;
    } else if (!update->pull->comments.summary_id) {
        if (has_other_summary(update, &has_changed, err) < 0)
            return -1;
    } else {
        if (read_current(&update->unexpected, update->pull, err) < 0)
            return -1;
        has_changed = !is_same_version(update->unexpected, update->expected);
    }
    if (has_changed)
        return error_set_plain(err, ESTALE, "another run has written the summary");
    update->was_sent = true;
    return 0;
}

static void note_written(struct pull_comments *comments, const char *body)
{
    CLEANUP(claim_free) struct claim claim = claim_in(body);
    replace_text(&comments->summary_run, TAKE(claim.marker.key));
    replace_text(&comments->summary_body, xstrdup(body));
}

static int create(struct update *update, const char *body, bool *is_settled, struct error *err)
{
    struct pull *pull = update->pull;
    cleanup_json json_t *request = json_pack("{so}", "body", json_text(body));
    cleanup_free char *path = pull_path(pull, "/issues/%" PRId64 "/comments", pull->target->pr);
    struct creation created = {0};
    pull->github->guard = (struct write_guard){check_unchanged, update};
    int result = github_create(pull->github, path, path, request, &created, err);
    pull->github->guard = (struct write_guard){0};
    if (result < 0 && err->code != ESTALE)
        return -1;
    if (result == 0) {
        pull->comments.summary_id = created.id;
        replace_text(&pull->comments.summary_node, xstrdup(created.node_id));
        note_written(&pull->comments, body);
        bool has_twin = false;
        if (has_other_summary(update, &has_twin, err) < 0)
            log_warning("%s", err->message);
        *is_settled = !has_twin;
    }
    if (!*is_settled && pull_load_comments(pull, err) < 0)
        return -1;
    replace_text(&update->expected, xstrdup(pull->comments.summary_body));
    replace_text(&update->to_restore, NULL);
    return 0;
}

/* What the history says of an edit that was meant to follow the version `base`. */
struct verification {
    struct strings versions;
    bool took_effect;
    bool is_conclusive;
    const char *overwritten; /* the version that it replaced instead, or NULL */
};

static void verification_free(struct verification *verification)
{
    strings_free(&verification->versions);
}

static void verify(struct verification *out, struct pull *pull, const char *body, const char *base)
{
    struct strings *versions = &out->versions;
    read_history(versions, pull, USUAL_VERSIONS);
    if (versions->count == USUAL_VERSIONS && position_of(versions, base) < 0) {
        strings_free(versions);
        read_history(versions, pull, VERSIONS_MAX);
    }
    int ours = position_of(versions, body);
    int expected = position_of(versions, base);
    out->took_effect = ours >= 0;
    out->is_conclusive = ours >= 0 && expected > ours;
    if (out->is_conclusive && expected > ours + 1)
        out->overwritten = versions->items[ours + 1];
}

/* GitHub shows `current` where this run expected `known`. What another run has written is newer
 * than the version to restore, unless it only refreshed the wrong one. */
static int start_again(struct update *update, const char *current, const char *known,
                       struct error *err)
{
    if (!is_same_claim(current, known))
        replace_text(&update->to_restore, NULL);
    replace_text(&update->expected, xstrdup(current));
    return pull_load_comments_with(update->pull, text_or(update->to_restore, current), err);
}

static int start_repair(struct update *update, const struct verification *verification,
                        const char *body, struct error *err)
{
    log_info("another run wrote the summary at the same time; merging the two");
    replace_text(&update->to_restore, xstrdup(verification->overwritten));
    return start_again(update, verification->versions.items[0], body, err);
}

/* For an edit that GitHub has accepted or the guard has stopped. Even then an earlier attempt may
 * have taken effect. */
static int examine_edit(struct update *update, struct summary_edit *edit, const char *body,
                        bool was_accepted, bool *is_settled, struct error *err)
{
    CLEANUP(verification_free) struct verification verification = {0};
    if (update->was_sent)
        verify(&verification, update->pull, body, update->expected);
    if (cancel_check(err) < 0)
        return -1;
    replace_text(&update->pull->doubtful_edit, NULL);
    if (verification.overwritten)
        return start_repair(update, &verification, body, err);
    if (!was_accepted && !verification.took_effect && !is_same_version(update->unexpected, body))
        return start_again(update, update->unexpected, update->expected, err);
    note_written(&update->pull->comments, body);
    edit->is_unverified = !verification.is_conclusive;
    *is_settled = true;
    return 0;
}

/* An edit that timed out or was cancelled may have taken effect all the same. */
static int examine_doubtful_edit(struct update *update, struct error *err)
{
    cleanup_free char *body = TAKE(update->pull->doubtful_edit);
    CLEANUP(verification_free) struct verification verification = {0};
    if (body)
        verify(&verification, update->pull, body, update->pull->doubtful_base);
    return verification.overwritten ? start_repair(update, &verification, body, err) : 0;
}

static int change(struct update *update, struct summary_edit *edit, const char *body,
                  bool *is_settled, struct error *err)
{
    struct pull *pull = update->pull;
    cleanup_json json_t *request = json_pack("{so}", "body", json_text(body));
    cleanup_free char *path =
        pull_path(pull, "/issues/comments/%" PRId64, pull->comments.summary_id);
    update->was_sent = false;
    pull->github->guard = (struct write_guard){check_unchanged, update};
    int result = github_call(pull->github, "PATCH", path, request, NULL, err);
    pull->github->guard = (struct write_guard){0};
    if (update->was_sent) {
        replace_text(&pull->doubtful_edit, xstrdup(body));
        replace_text(&pull->doubtful_base, xstrdup(update->expected));
    }
    if (result == 0 || err->code == ESTALE)
        return examine_edit(update, edit, body, result == 0, is_settled, err);
    if (err->kind != ERROR_NOT_FOUND)
        return -1;
    /* The state that was loaded goes into a new summary. */
    update->deleted_id = pull->comments.summary_id;
    pull->comments.summary_id = 0;
    return 0;
}

/* The run that created a second summary moves its content to the first, unless the list hid that
 * from it. So before a second one is deleted, it is taken over if it says more about the head. */
static int adopt_duplicate(struct update *update, struct error *err)
{
    struct pull *pull = update->pull;
    list_each (duplicate, &pull->comments.duplicate_summaries) {
        CLEANUP(claim_free) struct claim kept = claim_in(pull->comments.summary_body);
        CLEANUP(claim_free) struct claim other = claim_in(duplicate->body);
        bool adds_nothing = text_equal(kept.head, other.head) && (!kept.progress || other.progress);
        if (update->to_restore || !other.head || adds_nothing ||
            text_equal(other.marker.key, pull->run))
            continue;
        if (pull_check_current(pull, err) < 0 && err->code != ESTALE)
            return -1;
        if (text_equal(other.head, pull->now.head_id)) {
            update->to_restore = xstrdup(duplicate->body);
            return pull_load_comments_with(pull, update->to_restore, err);
        }
    }
    return 0;
}

int summary_write(struct pull *pull, struct summary_edit *edit, struct error *err)
{
    CLEANUP(update_free)
    struct update update = {.pull = pull,
                            .expected = xstrdup(pull->comments.summary_body),
                            .skips_check = edit->is_caught_up};
    if (examine_doubtful_edit(&update, err) < 0)
        return -1;
    for (int round = 0; round < ROUNDS_MAX; round++) {
        cleanup_free char *body = NULL;
        if (adopt_duplicate(&update, err) < 0 || edit->compose(edit->context, &body, err) < 0)
            return -1;
        if (!body && update.to_restore)
            body = summary_refreshed(pull);
        bool is_settled = !body;
        if (body && (pull->comments.summary_id ? change(&update, edit, body, &is_settled, err)
                                               : create(&update, body, &is_settled, err)) < 0)
            return error_wrap(err, "write the summary");
        if (!is_settled)
            continue;
        list_each (duplicate, &pull->comments.duplicate_summaries)
            pull_delete_comment(pull, "issues", duplicate->id);
        comments_forget_duplicates(&pull->comments);
        return 0;
    }
    return error_set(err, 0, "other runs wrote the summary %d times meanwhile; run the job again",
                     ROUNDS_MAX);
}

int summary_catch_up(struct pull *pull, bool spares_rate_limit, bool *has_changed,
                     struct error *err)
{
    CLEANUP(update_free)
    struct update update = {.pull = pull, .expected = xstrdup(pull->comments.summary_body)};
    cleanup_strings struct strings versions = {0};
    if (spares_rate_limit && pull->comments.summary_id)
        read_history(&versions, pull, 1);
    *has_changed = position_of(&versions, update.expected) < 0 && check_unchanged(&update, err) < 0;
    if (!*has_changed)
        return 0;
    if (err->code == ESTALE)
        return pull_load_comments_with(pull, update.unexpected, err);
    if (err->kind != ERROR_NOT_FOUND)
        return -1;
    replace_text(&pull->comments.summary_run, NULL);
    return pull_load_comments(pull, err);
}
