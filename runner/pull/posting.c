#include "runner/pull/posting.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/github/inline.h"
#include "runner/github/post.h"
#include "runner/github/required_check.h"
#include "runner/github/resolve.h"
#include "runner/github/summary_comment.h"
#include "runner/github/withdraw.h"
#include "runner/pull/history.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

/* Publishing reads the two lists of comments, the files and the head, posts the review, lists its
 * comments, reads and writes the summary, and posts the status and the check run. */
enum { PUBLISHING_REQUESTS = 10 };
/* Starting writes the summary, and reads the head before an edit or the list after a creation. */
enum { STARTING_REQUESTS = 2 };
enum { RESULTS_MAX = 5 };

/* What a run has to say in the summary. */
struct message {
    struct pull *pull;
    const char *text;      /* its progress, or why it was skipped */
    bool creates;          /* a skip creates the summary if there is none */
    struct report *report; /* its result */
    bool is_stale;         /* the result is not for the pull request as it is now */
};

static int send_message(struct message message, int (*compose)(void *, char **, struct error *),
                        struct error *err)
{
    return summary_write(message.pull,
                         &(struct summary_edit){.compose = compose, .context = &message}, err);
}

static bool summary_is_ours(const struct pull *pull)
{
    return text_equal(pull->comments.summary_run, pull->run);
}

static bool summary_is_of_head(const struct pull *pull)
{
    const struct comment_state *state = &pull->comments.state;
    return text_equal(state->last_report.head, pull->target->head_id) &&
           text_equal(state->base_ref, pull->target->base_ref);
}

bool posting_has_review_of_head(const struct pull *pull)
{
    return pull->comments.state.last_report.status == STATUS_COMPLETE && summary_is_of_head(pull);
}

/* Commits have no order, as a force-push can go back. So a summary about another head or base may
 * be replaced only by a run whose own are the pull request's now. ESTALE if they are not. */
static int check_may_replace(struct pull *pull, struct error *err)
{
    if (!pull->comments.summary_id || summary_is_ours(pull) || summary_is_of_head(pull))
        return 0;
    return pull_check_current(pull, err);
}

/* The earlier findings stay in view, under a status that is never mistaken for a result. */
static char *notice_body(struct pull *pull, enum report_status status, const char *reason,
                         const char *progress)
{
    cleanup_report struct report notice;
    report_init(&notice);
    report_degrade(&notice, status, "%s", text_or(reason, "the review has not ended"));
    notice.head = xstrdup(pull->target->head_id);
    history_reconcile(&notice, pull);
    cleanup_outcome struct outcome outcome = outcome_of(&notice);
    return summary_of_notice(pull, &outcome, progress);
}

/* The progress is seldom updated, so it includes the time. */
static char *progress_body(struct pull *pull, const char *progress)
{
    char now[sizeof "00:00"] = "";
    strftime(now, sizeof now, "%R", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    cleanup_free char *text = xasprintf("%s (as of %s UTC)", progress, now);
    return notice_body(pull, STATUS_FAILED, NULL, text);
}

static int compose_start(void *context, char **body, struct error *err)
{
    struct message *message = context;
    message->is_stale = check_may_replace(message->pull, err) < 0;
    if (message->is_stale)
        return err->code == ESTALE ? 0 : -1;
    *body = progress_body(message->pull, "reviewing");
    return 0;
}

int posting_start(struct pull *pull, struct error *err)
{
    const struct github *github = pull->github;
    int64_t wait_ms = (github->rate_limit.reset - time(NULL)) * SECOND_MS;
    if (github->rate_limit.is_known &&
        github->rate_limit.remaining < STARTING_REQUESTS + PUBLISHING_REQUESTS &&
        wait_ms > github->request_timeout_ms)
        return error_set_kind(err, ERROR_RATE_LIMITED,
                              "GitHub's rate limit leaves too few requests to post a review, so "
                              "none was begun; run the job again in %d minutes",
                              (int)(wait_ms / MINUTE_MS) + 1);
    struct message message = {.pull = pull};
    struct summary_edit edit = {
        .compose = compose_start, .context = &message, .is_caught_up = true};
    if (summary_write(pull, &edit, err) < 0)
        return -1;
    return message.is_stale ? pull_compare_with_now(pull, err) : 0;
}

static int64_t requests_to_publish(const struct pull *pull)
{
    /* Each thread may have to be marked, after a look at the head. */
    int64_t count = PUBLISHING_REQUESTS;
    list_each (thread, &pull->comments.threads)
        count += thread->shown != STANDING_DISMISSED ? 2 : 0;
    return count;
}

static int compose_progress(void *context, char **body, struct error *err)
{
    (void)err;
    const struct message *message = context;
    if (summary_is_ours(message->pull))
        *body = progress_body(message->pull, message->text);
    return 0;
}

int posting_show_progress(struct pull *pull, const char *progress, struct error *err)
{
    enum { READ_AND_EDIT = 2 };
    const struct github *github = pull->github;
    if (github_is_near_limit(github) ||
        github->requests + READ_AND_EDIT + requests_to_publish(pull) > REVIEW_REQUESTS_MAX)
        return 0;
    return send_message((struct message){.pull = pull, .text = progress}, compose_progress, err);
}

static int compose_skipped(void *context, char **body, struct error *err)
{
    const struct message *message = context;
    struct pull *pull = message->pull;
    if ((!pull->comments.summary_id && !message->creates) || posting_has_review_of_head(pull))
        return 0;
    if (check_may_replace(pull, err) < 0)
        return err->code == ESTALE ? 0 : -1;
    *body = notice_body(pull, STATUS_SKIPPED, message->text, NULL);
    return 0;
}

int posting_show_skipped(struct pull *pull, const char *reason, struct error *err)
{
    return send_message((struct message){.pull = pull, .text = reason}, compose_skipped, err);
}

static int compose_pause(void *context, char **body, struct error *err)
{
    const struct message *message = context;
    *body = summary_refreshed(message->pull);
    return *body ? 0 : compose_skipped(context, body, err);
}

int posting_show_pause(struct pull *pull, struct error *err)
{
    struct message message = {.pull = pull, .text = "reviews were paused", .creates = true};
    return send_message(message, compose_pause, err);
}

/* Makes the inline comments agree with the report. The summary must be written afterwards: that
 * makes a run which listed them before these edits list them again. */
static int update_threads(struct pull *pull, const struct report *report, struct error *err)
{
    if (inline_update_standings(pull, report, err) < 0)
        return -1;
    resolve_threads(pull, report);
    return 0;
}

static int compose_dismissals(void *context, char **body, struct error *err)
{
    struct pull *pull = ((const struct message *)context)->pull;
    if (update_threads(pull, &pull->comments.state.last_report, err) < 0)
        return -1;
    *body = summary_refreshed(pull);
    return 0;
}

static int post_result_of_summary(struct pull *pull, bool *was_posted, struct error *err)
{
    cleanup_outcome struct outcome outcome = state_outcome(&pull->comments.state);
    return required_check_post(pull, &outcome, was_posted, err);
}

int posting_follow_summary(struct pull *pull, struct error *err)
{
    /* This ends once the summary stays as it was, has no result for this head, or the token cannot
     * post one. */
    bool goes_on = true;
    for (int count = 0; goes_on && count < RESULTS_MAX; count++) {
        if (summary_catch_up(pull, true, &goes_on, err) < 0) {
            log_warning("%s", err->message);
            return 0;
        }
        goes_on &= summary_is_of_head(pull) && !pull->comments.state.progress;
        if (goes_on && post_result_of_summary(pull, &goes_on, err) < 0)
            return -1;
    }
    return 0;
}

int posting_show_dismissals(struct pull *pull, struct error *err)
{
    bool was_posted = false;
    if (send_message((struct message){.pull = pull}, compose_dismissals, err) < 0 ||
        (posting_has_review_of_head(pull) && post_result_of_summary(pull, &was_posted, err) < 0))
        return -1;
    return was_posted ? posting_follow_summary(pull, err) : 0;
}

static int compose_ending(void *context, char **body, struct error *err)
{
    const struct message *message = context;
    struct pull *pull = message->pull;
    bool has_spent = total_cost_add_report(&pull->comments.state.cost, message->report);
    if (summary_is_ours(pull)) {
        /* A verdict that could not be posted must not be announced without its findings. */
        cleanup_outcome struct outcome outcome = outcome_of(message->report);
        *body = notice_body(pull, outcome.status == STATUS_SKIPPED ? STATUS_SKIPPED : STATUS_FAILED,
                            outcome.reason, NULL);
        return 0;
    }
    if (pull->has_edited_threads) {
        withdraw_doubles(pull, message->report);
        withdraw_overtaken(pull);
        if (update_threads(pull, &pull->comments.state.last_report, err) < 0)
            log_warning("%s", err->message);
    }
    if (has_spent || pull->has_edited_threads)
        *body = summary_refreshed(pull);
    return 0;
}

int posting_end(struct pull *pull, struct report *report, struct error *err)
{
    if (pull_load_comments(pull, err) < 0)
        return -1;
    return send_message((struct message){.pull = pull, .report = report}, compose_ending, err);
}

/* For the error of pull_check_current. */
static void note_stale(struct message *message, const struct error *why)
{
    const struct pull *pull = message->pull;
    message->is_stale = true;
    /* A push starts another run. A new base does so only in a workflow that listens for `edited`.
     */
    if (!text_equal(pull->now.head_id, pull->target->head_id))
        report_degrade(message->report, STATUS_SKIPPED,
                       "the head moved from %.7s to %.7s during the review, so its result was not "
                       "posted",
                       pull->target->head_id, pull->now.head_id);
    else
        report_degrade(message->report, STATUS_FAILED, "%s", why->message);
}

static int guard_current(void *context, struct error *err)
{
    return pull_check_current(context, err);
}

/* GitHub gives only the current diff, not a chosen commit's. So the diff is read first, and the
 * head is checked afterwards to prove that it was the right one. */
static int post_findings(struct pull *pull, struct report *report, struct error *err)
{
    struct placements placements = {0};
    int result = inline_place(pull, report, &placements, err);
    if (result == 0)
        result = pull_check_current(pull, err);
    /* A pull request that was merged just before the fetch has an empty diff. That must not be
     * reported as "no findings". */
    if (pull->now.closed && !pull->target->closed && !report->files.count)
        report_degrade(report, STATUS_SKIPPED, "the pull request was closed as the review began");
    pull->github->guard = (struct write_guard){guard_current, pull};
    if (result == 0)
        result = inline_post(pull, report, &placements, err);
    pull->github->guard = (struct write_guard){0};
    list_each (placement, &placements)
        if (placement->refusal)
            finding_set_standing(placement->finding, STANDING_SUMMARY, "%s", placement->refusal);
    placements_free(&placements);
    return result;
}

int posting_show_findings(struct pull *pull, struct report *so_far, const char *progress,
                          struct error *err)
{
    /* The verdict must not go without the requests that this would use. */
    if (github_is_near_limit(pull->github))
        return 0;
    if (pull_load_comments(pull, err) < 0)
        return -1;
    history_reconcile(so_far, pull);
    if (post_findings(pull, so_far, err) < 0)
        return -1;
    return send_message((struct message){.pull = pull, .text = progress}, compose_progress, err);
}

static int prepare_result(struct pull *pull, struct report *report, struct error *err)
{
    if (check_may_replace(pull, err) < 0)
        return -1;
    withdraw_doubles(pull, report);
    history_reconcile_again(report, pull);
    pull->github->guard = (struct write_guard){guard_current, pull};
    int result = update_threads(pull, report, err);
    pull->github->guard = (struct write_guard){0};
    return result;
}

static int compose_result(void *context, char **body, struct error *err)
{
    struct message *message = context;
    struct pull *pull = message->pull;
    if (!message->is_stale && prepare_result(pull, message->report, err) < 0) {
        if (err->code != ESTALE)
            return -1;
        note_stale(message, err);
    }
    if (message->is_stale)
        return compose_ending(context, body, err);
    total_cost_add_report(&pull->comments.state.cost, message->report);
    cleanup_outcome struct outcome outcome = outcome_of(message->report);
    *body = summary_of_result(pull, &outcome);
    return 0;
}

int posting_publish(struct pull *pull, struct report *report, struct error *err)
{
    /* People and other runs may have commented since the review began. */
    if (pull_load_comments(pull, err) < 0)
        return -1;
    withdraw_retracted(pull, report);
    history_reconcile(report, pull);
    struct message message = {.pull = pull, .report = report};
    struct summary_edit edit = {.compose = compose_result, .context = &message};
    if (post_findings(pull, report, err) == 0) {
        if (summary_write(pull, &edit, err) < 0)
            return -1;
        /* Without the history, a newer head's summary that was replaced cannot be put back. This
         * verdict must at least not stand in for it. */
        if (message.is_stale || !edit.is_unverified || pull_check_current(pull, err) == 0)
            return 0;
    }
    if (err->code != ESTALE)
        return -1;
    note_stale(&message, err);
    return posting_end(pull, report, err);
}
