#include "runner/github/post.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/github/actions.h"
#include "runner/github/inline.h"
#include "runner/github/marker.h"
#include "runner/render/markdown.h"
#include "runner/render/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The summary is its marker, the verdict, this line, and the details. */
#define DETAILS_LINE MARKER_OPENING ":details -->\n\n"
#define STATE_MARKER_MAX (32 * KIB)
#define DETAILS_MAX (12 * KIB)

/* Edits the comment `*id` in `folder` (issues or pulls), or creates it at `create_path`. */
static int edit_or_create(struct board *board, int64_t *id, const char *folder,
                          const char *create_path, const char *body, struct error *err)
{
    cleanup_json json_t *request = json_pack("{so}", "body", json_text(body));
    if (*id) {
        cleanup_free char *path = board_path(board, "/%s/comments/%" PRId64, folder, *id);
        if (github_call(board->github, "PATCH", path, request, NULL, err) == 0)
            return 0;
        if (err->kind != ERROR_NOT_FOUND)
            return -1;
    }
    cleanup_free char *list =
        board_path(board, "/%s/%" PRId64 "/comments", folder, board->target->pr);
    return github_create(board->github, text_or(create_path, list), list, request, id, err);
}

static int write_summary(struct board *board, const struct report *shown, const char *run,
                         const char *details, struct error *err)
{
    cleanup_json json_t *urls = board_comment_urls(board);
    cleanup_free char *repository_url =
        xasprintf("%s/%s", board->github->server_url, board->target->repository);
    cleanup_free char *run_url = strcmp(run, board->run) == 0 ? actions_run_url() : NULL;
    struct summary_setting setting = {repository_url, run_url, board->state.progress, urls, true};
    cleanup_free char *marker =
        state_marker(&board->state, urls, board->workflow, run, STATE_MARKER_MAX);
    size_t room = GITHUB_BODY_MAX - strlen(marker) - strlen("\n\n" DETAILS_LINE) - strlen(details);
    cleanup_free char *verdict = render_verdict(shown, &setting, room);
    cleanup_free char *body = xasprintf("%s\n\n%s" DETAILS_LINE "%s", marker, verdict, details);
    if (edit_or_create(board, &board->summary_id, "issues", NULL, body, err) < 0)
        return error_wrap(err, "write the summary");
    return 0;
}

/* The earlier findings stay in view, under a status that is never mistaken for a result. */
static int write_notice(struct board *board, enum report_status status, const char *reason,
                        const char *progress, struct error *err)
{
    cleanup_report struct report notice;
    report_init(&notice);
    notice.status = status;
    notice.reason = xstrdup(reason);
    notice.head = xstrdup(board->target->head_id);
    board_reconcile(board, &notice);
    state_record(&board->state, &notice);
    board->state.progress = xstrdup(progress);
    return write_summary(board, &notice, board->run, "", err);
}

int post_start(struct board *board, struct error *err)
{
    return write_notice(board, STATUS_FAILED, NULL, "starting", err);
}

static int write_notice_if_ours(struct board *board, enum report_status status, const char *reason,
                                const char *progress, struct error *err)
{
    if (board_load(board, err) < 0)
        return -1;
    if (!text_equal(board->summary_run, board->run))
        return 0;
    return write_notice(board, status, reason, progress, err);
}

int post_progress(struct board *board, const char *progress, struct error *err)
{
    return write_notice_if_ours(board, STATUS_FAILED, NULL, progress, err);
}

int post_ending(struct board *board, const struct report *report, struct error *err)
{
    /* A verdict that could not be posted must not be announced without its findings. */
    enum report_status status = report->status == STATUS_SKIPPED ? STATUS_SKIPPED : STATUS_FAILED;
    return write_notice_if_ours(board, status, report->reason, NULL, err);
}

static int check_still_current(struct board *board, struct report *report, bool *moved,
                               struct error *err)
{
    const struct target *target = board->target;
    CLEANUP(target_free)
    struct target now = {.repository = xstrdup(target->repository), .pr = target->pr};
    if (target_read_pull(&now, board->github, err) < 0)
        return -1;
    /* Merged just before the fetch, it has no diff against its base, which is not "no findings". */
    if (now.closed && !target->closed && !report->files.count)
        report_degrade(report, STATUS_SKIPPED, "the pull request was closed as the review began");
    *moved = !text_equal(now.head_id, target->head_id);
    if (*moved)
        report_degrade(report, STATUS_SKIPPED,
                       "the head moved from %.7s to %.7s during the review, so nothing was posted",
                       target->head_id, now.head_id);
    return 0;
}

/* The diff is read before the head is checked, as it cannot be asked for by commit. */
static int post_findings(struct board *board, struct report *report, bool *moved, struct error *err)
{
    struct placements placements = {0};
    int result = inline_place(board, report, &placements, err);
    if (result == 0)
        result = check_still_current(board, report, moved, err);
    if (result == 0 && !*moved)
        result = inline_post(board, report, &placements, err);
    free(placements.items);
    return result;
}

static void remove_spare_summary(struct board *board)
{
    if (!board->spare_summary_id)
        return;
    cleanup_free char *path =
        board_path(board, "/issues/comments/%" PRId64, board->spare_summary_id);
    struct error problem;
    if (github_call(board->github, "DELETE", path, NULL, NULL, &problem) < 0)
        log_warning("%s", problem.message);
}

int post_report(struct board *board, struct report *report, struct error *err)
{
    board_reconcile(board, report);
    bool moved = false;
    if (post_findings(board, report, &moved, err) < 0)
        return -1;
    if (moved)
        return post_ending(board, report, err);
    if (inline_mark(board, report, err) < 0)
        return -1;

    board->state.replies_through = LARGER(board->state.replies_through, report->replies_through);
    state_record(&board->state, report);
    cleanup_free char *details = render_details(report, DETAILS_MAX);
    if (write_summary(board, report, board->run, details, err) < 0)
        return -1;
    remove_spare_summary(board);
    return 0;
}

int post_dismissals(struct board *board, struct error *err)
{
    if (inline_mark(board, &board->state.verdict, err) < 0)
        return -1;
    if (!board->summary_id)
        return 0;
    const char *line = strstr(board->summary_body, DETAILS_LINE);
    const char *details =
        line && strlen(line) <= 2 * DETAILS_MAX ? line + strlen(DETAILS_LINE) : "";
    return write_summary(board, &board->state.verdict, board->summary_run, details, err);
}

int post_answer(struct board *board, const char *markdown, struct error *err)
{
    const struct order *order = &board->target->order;
    cleanup_free char *key = xasprintf("%" PRId64, order->comment_id);
    cleanup_free char *marker =
        marker_write(&(struct marker){MARKER_ANSWER, (char *)board->workflow, key, NULL}, SIZE_MAX);
    cleanup_free char *body = xasprintf("%s\n\n%s", marker, markdown);
    cleanup_free char *reply_path =
        order->thread_id ? board_path(board, "/pulls/%" PRId64 "/comments/%" PRId64 "/replies",
                                      board->target->pr, order->thread_id)
                         : NULL;
    if (edit_or_create(board, &board->answer_id, reply_path ? "pulls" : "issues", reply_path, body,
                       err) < 0)
        return error_wrap(err, "post the answer");
    return 0;
}

void post_reaction(struct board *board, const char *reaction)
{
    const struct order *order = &board->target->order;
    cleanup_free char *path = board_path(board, "/%s/comments/%" PRId64 "/reactions",
                                         order->thread_id ? "pulls" : "issues", order->comment_id);
    cleanup_json json_t *request = json_pack("{ss}", "content", reaction);
    struct error problem;
    if (github_call(board->github, "POST", path, request, NULL, &problem) < 0)
        log_warning("%s", problem.message);
}
