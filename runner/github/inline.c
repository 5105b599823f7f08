#include "runner/github/inline.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/github/marker.h"
#include "runner/render/comment.h"
#include "runner/report/policy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An inline comment is its marker, perhaps a line on its state, a blank line, and the finding. */
#define FINDING_MARKER_MAX (20 * KIB)
#define FINDING_TEXT_MAX (GITHUB_BODY_MAX - FINDING_MARKER_MAX - KIB)

/* Larger reviews are known to end in a 502. */
enum { REVIEW_COMMENTS_MAX = 30, RUN_COMMENTS_MAX = 120, LISTINGS_MAX = 3 };

static bool needs_anchor(const struct placement *placement)
{
    return !placement->refusal && !placement->anchor.line;
}

/* GitHub and libgit2 may disagree on whether two files are one that was renamed. So a finding is
 * matched by the name on its own side, on which they cannot disagree. */
static const char *listed_path_on_side(const json_t *file, enum side side)
{
    const char *path = json_text_at(file, "filename");
    return side == SIDE_BASE ? text_or(json_text_at(file, "previous_filename"), path) : path;
}

static const char *path_on_side(const struct report *report, const struct finding *finding)
{
    list_each (file, &report->files)
        if (finding->side == SIDE_BASE && file->old_path && text_equal(file->path, finding->path))
            return file->old_path;
    return finding->path;
}

static bool place_in_file(void *context, json_t *file)
{
    const struct placements *placements = context;
    const char *patch = json_text_at(file, "patch");
    bool more = false;
    list_each (placement, placements) {
        const struct finding *finding = placement->finding;
        if (!needs_anchor(placement))
            continue;
        if (!text_equal(placement->path_on_side, listed_path_on_side(file, finding->side)))
            more = true;
        else if (!patch)
            placement->refusal = "GitHub shows no diff for this file";
        else if (!anchor_find(&placement->anchor, patch, finding))
            placement->refusal = "these lines are outside the diff";
        else
            placement->listed_path = xstrdup(json_text_at(file, "filename"));
    }
    return more;
}

void placements_free(struct placements *placements)
{
    list_each (placement, placements)
        free(placement->listed_path);
    free(placements->items);
}

/* GitHub's diff can have lines that ours lacks, above all if only we take a file for renamed. */
static bool may_be_in_githubs_diff(const struct finding *finding)
{
    return finding->standing == STANDING_SUMMARY && finding->proximity == PROXIMITY_FILE &&
           finding_is_open(finding) && !finding_is_folded(finding);
}

/* The placements are in the report's order, the gravest first. */
static void settle_placements(struct placements *placements, const struct report *report,
                              const char *if_unlisted)
{
    int64_t allowed = policy_of_report(report).max_comments;
    size_t kept = 0;
    int64_t comments = 0;
    list_each (placement, placements) {
        if (placement->finding->standing == STANDING_SUMMARY && !placement->anchor.line)
            continue;
        if (placement->finding->standing == STANDING_SUMMARY)
            replace_text(&placement->finding->reason, NULL);
        placement->finding->standing = STANDING_INLINE;
        if (needs_anchor(placement))
            placement->refusal = if_unlisted;
        if (!placement->refusal && ++comments > SMALLER(allowed, RUN_COMMENTS_MAX))
            placement->refusal = "there are too many comments";
        placements->items[kept++] = *placement;
    }
    placements->count = kept;
}

int inline_place(struct pull *pull, struct report *report, struct placements *out,
                 struct error *err)
{
    list_each (finding, &report->findings)
        if (finding->standing == STANDING_INLINE || may_be_in_githubs_diff(finding))
            *list_add(out) = (struct placement){
                .finding = finding,
                .path_on_side = path_on_side(report, finding),
                .refusal =
                    finding_is_open(finding) ? NULL : "it does not stand against this change"};
    cleanup_free char *path = pull_path(pull, "/pulls/%" PRId64 "/files", pull->target->pr);
    const char *reason = "the file is not among those that GitHub lists";
    if (out->count && github_each(pull->github, path, place_in_file, out, err) < 0) {
        log_warning("%s", err->message);
        reason = "GitHub's diff could not be read";
    }
    settle_placements(out, report, reason);
    return cancel_check(err);
}

static bool is_unposted(const struct pull *pull, const struct placement *placement)
{
    const char *id = placement->finding->id;
    return !placement->refusal && !comments_thread_of(&pull->comments, id) &&
           !json_object_get(pull->review_urls, id);
}

static json_t *comment_json(const struct pull *pull, const struct report *report,
                            const struct placement *placement)
{
    const struct finding *finding = placement->finding;
    struct anchor anchor = placement->anchor;
    bool exact = anchor.start_line == finding->start_line && anchor.line == finding->line;
    cleanup_free char *marker =
        finding_marker(finding, pull->workflow, pull->run, FINDING_MARKER_MAX);
    cleanup_free char *replay = pull_replay_command(pull, report);
    cleanup_free char *text = render_comment(report, finding, exact, replay, FINDING_TEXT_MAX);
    cleanup_free char *body = xasprintf("%s\n\n%s", marker, text);
    const char *side = finding->side == SIDE_BASE ? "LEFT" : "RIGHT";
    json_t *comment = json_object();
    json_set_text(comment, "path", placement->listed_path);
    json_set_text(comment, "body", body);
    json_set_text(comment, "side", side);
    json_set_integer(comment, "line", anchor.line);
    if (anchor.start_line < anchor.line) {
        json_set_text(comment, "start_side", side);
        json_set_integer(comment, "start_line", anchor.start_line);
    }
    return comment;
}

static int post_review(struct pull *pull, json_t *comments, struct creation *out, struct error *err)
{
    cleanup_free char *key = xasprintf("%s-%d", pull->run, ++pull->reviews_sent);
    cleanup_free char *marker =
        marker_write(&(struct marker){MARKER_REVIEW, (char *)pull->workflow, key, NULL}, SIZE_MAX);
    size_t count = json_array_size(comments);
    cleanup_free char *body = xasprintf("%s\n\nGlovebox has %zu new finding%s in `%.7s`.", marker,
                                        count, text_plural(count), pull->target->head_id);
    cleanup_json json_t *review = json_pack("{ss ss ss sO}", "commit_id", pull->target->head_id,
                                            "event", "COMMENT", "body", body, "comments", comments);
    cleanup_free char *path = pull_path(pull, "/pulls/%" PRId64 "/reviews", pull->target->pr);
    pull->has_edited_threads = true;
    return github_create(pull->github, path, path, review, out, err);
}

/* Whether the next write has no better chance than the one that failed. */
static bool blocks_further_writes(const struct error *err)
{
    return err->kind != ERROR_REJECTED && err->kind != ERROR_TRANSIENT &&
           err->kind != ERROR_NOT_FOUND;
}

/* A review that GitHub accepted has all its comments, however long the list takes to show them. */
static void note_review(struct pull *pull, const struct placements *batch, struct creation review)
{
    list_each (placement, batch) {
        if (!is_unposted(pull, placement))
            continue;
        placement->is_unconfirmed = review.was_recovered;
        if (!review.was_recovered)
            json_object_set_new(pull->review_urls, placement->finding->id,
                                json_sprintf("%s/%s/pull/%" PRId64 "#pullrequestreview-%" PRId64,
                                             pull->github->server_url, pull->target->repository,
                                             pull->target->pr, review.id));
    }
}

/* Returns how many reviews were sent, or -1. */
static int post_reviews(struct pull *pull, const struct report *report,
                        const struct placements *placements, struct error *err)
{
    int sent = 0;
    for (size_t next = 0; next < placements->count;) {
        cleanup_json json_t *comments = json_array();
        size_t first = next;
        for (; next < placements->count && json_array_size(comments) < REVIEW_COMMENTS_MAX; next++)
            if (is_unposted(pull, &placements->items[next]))
                json_array_append_new(comments,
                                      comment_json(pull, report, &placements->items[next]));
        if (!json_array_size(comments))
            break;
        struct creation review = {0};
        sent++;
        if (post_review(pull, comments, &review, err) == 0)
            note_review(pull, &(struct placements){placements->items + first, next - first},
                        review);
        else if (err->code == ESTALE)
            return -1;
        else if (blocks_further_writes(err))
            return error_wrap(err, "post the review");
        else
            log_warning("%s; posting its comments one by one", err->message);
    }
    return sent;
}

static int post_alone(struct pull *pull, const struct report *report,
                      const struct placement *placement, struct error *err)
{
    cleanup_json json_t *comment = comment_json(pull, report, placement);
    json_set_text(comment, "commit_id", pull->target->head_id);
    cleanup_free char *path = pull_path(pull, "/pulls/%" PRId64 "/comments", pull->target->pr);
    struct creation created = {0};
    if (github_create(pull->github, path, path, comment, &created, err) < 0)
        return -1;
    *list_add(&pull->comments.threads) =
        (struct thread){.id = created.id,
                        .finding_id = xstrdup(placement->finding->id),
                        .body = xstrdup(json_text_at(comment, "body")),
                        .shown = STANDING_POSTED,
                        .posted_by = xstrdup(pull->run)};
    return 0;
}

/* Whether there are unconfirmed comments and the list shows none of them, so that it may be
 * lagging. */
static bool list_lags(const struct pull *pull, const struct placements *placements)
{
    bool any = false;
    list_each (placement, placements) {
        if (placement->is_unconfirmed && !is_unposted(pull, placement))
            return false;
        any |= placement->is_unconfirmed;
    }
    return any;
}

static int find_posted(struct pull *pull, const struct placements *placements, struct error *err)
{
    for (int count = 0; count < LISTINGS_MAX; count++) {
        if (sleep_ms(count * 2 * pull->github->pace_ms, err) < 0 ||
            pull_load_new_threads(pull, err) < 0)
            return -1;
        if (!list_lags(pull, placements))
            return 0;
    }
    list_each (placement, placements)
        if (placement->is_unconfirmed)
            placement->refusal = "GitHub did not confirm the comment";
    return 0;
}

/* A comment that this run posted before its checks ended may since have been corrected, or its
 * suggestion have passed those checks. If the edit fails, the comment stays as it was. */
static void update_own(struct pull *pull, const struct report *report,
                       const struct placement *placement)
{
    const struct thread *thread = comments_thread_of(&pull->comments, placement->finding->id);
    if (placement->refusal || !thread || !text_equal(thread->posted_by, pull->run))
        return;
    cleanup_json json_t *comment = comment_json(pull, report, placement);
    if (text_equal(json_text_at(comment, "body"), thread->body))
        return;
    cleanup_json json_t *edit = json_pack("{sO}", "body", json_at(comment, "body"));
    cleanup_free char *path = pull_path(pull, "/pulls/comments/%" PRId64, thread->id);
    struct error problem;
    if (github_call(pull->github, "PATCH", path, edit, NULL, &problem) < 0)
        log_warning("%s", problem.message);
}

int inline_post(struct pull *pull, const struct report *report, const struct placements *placements,
                struct error *err)
{
    list_each (placement, placements)
        update_own(pull, report, placement);
    int sent = post_reviews(pull, report, placements, err);
    if (sent <= 0)
        return sent;
    /* See which comments arrived, and post each of the others alone. */
    if (find_posted(pull, placements, err) < 0)
        return -1;
    bool giving_up = false;
    list_each (placement, placements) {
        if (!is_unposted(pull, placement))
            continue;
        if (!giving_up && post_alone(pull, report, placement, err) == 0)
            continue;
        if (err->code == ESTALE)
            return -1;
        giving_up = err->kind != ERROR_REJECTED;
        log_warning("%s; the finding goes into the summary", err->message);
        placement->refusal = "GitHub did not take the comment";
    }
    return cancel_check(err);
}

static char *state_line(const struct report *report, const struct finding *finding,
                        const struct thread *thread)
{
    if (thread_standing(finding->standing) == STANDING_POSTED)
        return xstrdup("");
    if (finding->standing == STANDING_DISMISSED && thread->is_withdrawn)
        return xstrdup("↩️ **Withdrawn** after a maintainer's reply.\n");
    if (finding->standing == STANDING_DISMISSED)
        return xstrdup("🔕 **Dismissed** by a maintainer. It will not be reported again.\n");
    return xasprintf("✅ **Fixed** as of `%.7s`%s.\n", text_or(report->head, ""),
                     finding->reproducer ? ": its reproducer now passes" : "");
}

/* A finding that is back may no longer be on the comment's lines, so its suggestion is only shown.
 */
static char *text_for_standing(const struct pull *pull, const struct report *report,
                               const struct finding *finding)
{
    if (thread_standing(finding->standing) != STANDING_POSTED)
        return render_closed_comment(finding, FINDING_TEXT_MAX);
    cleanup_free char *replay = pull_replay_command(pull, report);
    return render_comment(report, finding, false, replay, FINDING_TEXT_MAX);
}

int inline_update_standings(struct pull *pull, const struct report *report, struct error *err)
{
    list_each (thread, &pull->comments.threads) {
        const struct finding *finding =
            posted_finding_with_id(&report->findings, thread->finding_id);
        if (!finding || thread_standing(finding->standing) == thread->shown ||
            thread->shown == STANDING_DISMISSED)
            continue;
        cleanup_free char *marker =
            finding_marker(finding, pull->workflow, thread->posted_by, FINDING_MARKER_MAX);
        cleanup_free char *line = state_line(report, finding, thread);
        cleanup_free char *text = text_for_standing(pull, report, finding);
        cleanup_free char *body = xasprintf("%s\n%s\n%s", marker, line, text);
        cleanup_json json_t *edit = json_pack("{so}", "body", json_text(body));
        cleanup_free char *path = pull_path(pull, "/pulls/comments/%" PRId64, thread->id);
        pull->has_edited_threads = true;
        if (github_call(pull->github, "PATCH", path, edit, NULL, err) == 0) {
            thread->shown = thread_standing(finding->standing);
            continue;
        }
        if (err->code == ESTALE)
            return -1;
        if (blocks_further_writes(err))
            return error_wrap(err, "mark a comment as %s", standing_names[finding->standing]);
        log_warning("%s", err->message);
    }
    return 0;
}
