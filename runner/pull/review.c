#include "runner/pull/review.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/github/actions.h"
#include "runner/github/post.h"
#include "runner/github/summary_comment.h"
#include "runner/model/model.h"
#include "runner/pull/commands.h"
#include "runner/pull/history.h"
#include "runner/pull/posting.h"
#include "runner/pull/queue.h"
#include "runner/pull/references.h"
#include "runner/pull/skip.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PROGRESS_TIMEOUT_MS (10 * SECOND_MS)

struct pull_review {
    struct pull_run run;
    const struct pull_review_request *request;
    bool summary_pending; /* the summary may still say that this run is in progress */
    char *stage;          /* the first word of the last progress */
    char *skip;           /* from skip_reason */
};

/* Only a new stage is worth an edit. The log has the steps within one. */
static void show_progress(void *context, const char *progress)
{
    struct pull_review *state = context;
    cleanup_free char *stage = xstrndup(progress, strcspn(progress, " :"));
    if (!state->run.posting || text_equal(stage, state->stage))
        return;
    replace_text(&state->stage, TAKE(stage));
    /* This blocks the review's thread, so give up on GitHub after 10 s. */
    struct github *github = &state->run.github;
    int64_t usual_timeout_ms = github->request_timeout_ms;
    github->request_timeout_ms = PROGRESS_TIMEOUT_MS;
    struct error problem;
    if (posting_show_progress(&state->run.pull, progress, &problem) < 0 && !cancelled())
        log_warning("%s", problem.message);
    github->request_timeout_ms = usual_timeout_ms;
}

static bool has_key(const struct review_options *options)
{
    list_each (name, &options->models)
        if (text_equal(*name, MODEL_NONE) || model_is_reachable(*name))
            return true;
    return !options->models.count && model_default_name();
}

static bool has_model(const struct review_options *options)
{
    return has_key(options) && !strings_contain(&options->models, MODEL_NONE);
}

/* Decides whether to review, and tests the token by using it, before anything is spent. */
static int begin(struct pull_review *state, const struct settings *settings, struct error *err)
{
    struct pull_run *run = &state->run;
    pull_run_configure(run, settings);
    /* The comments were loaded before the fetch, which can take minutes. */
    bool has_changed = false;
    if (run->posting && summary_catch_up(&run->pull, false, &has_changed, err) < 0)
        return -1;
    if (!state->request->options->preview)
        state->skip = skip_reason(&run->target, settings, run->pull.comments.state.paused);
    if (state->skip || !run->posting)
        return 0;
    state->summary_pending = true;
    if (posting_start(&run->pull, err) == 0)
        return 0;
    /* The push has a run of its own, so nothing is spent on this head. */
    if (err->code == ESTALE && !text_equal(run->pull.now.head_id, run->target.head_id)) {
        state->skip = xstrdup(err->message);
        return 0;
    }
    return pull_run_degrade_if_read_only(run, err);
}

static int publish(struct pull_review *state, struct error *err)
{
    struct pull_run *run = &state->run;
    if (cancel_signal()) {
        report_degrade(&run->report, STATUS_FAILED, "cancelled");
        return 0;
    }
    if (pull_run_post(run, err) < 0)
        return -1;
    state->summary_pending = false;
    return 0;
}

/* If this fails, the findings are posted with the verdict. */
static void post_findings_early(struct pull_review *state, struct review *review)
{
    cleanup_report struct report so_far = {0};
    if (!review_find(review, &so_far))
        return;
    struct pull_run *run = &state->run;
    replace_text(&so_far.run.url, actions_run_url());
    /* The review reports the stage "running" next, and this edit already shows it. */
    replace_text(&state->stage, xstrdup("running"));
    struct error problem;
    if (posting_show_findings(&run->pull, &so_far, "the tests are still running", &problem) < 0 &&
        !cancelled())
        log_warning("%s", problem.message);
}

static int call_review(struct pull_review *state, const struct review_history *history,
                       struct error *err)
{
    struct pull_run *run = &state->run;
    CLEANUP(references_free) struct review_references references = {0};
    const struct review_options *options = state->request->options;
    if (has_model(options) && !options->preview)
        references_load(&references, &run->pull);
    struct review_job job = {.history = history,
                             .references = references,
                             .context = state,
                             .on_progress = show_progress};
    /* An author's words about their own change are untrusted, whatever their permission. */
    const struct slash_command *command = &run->target.command;
    cleanup_free char *description = NULL;
    if (!pull_has_author(&run->pull, command->author))
        job.focus = command->argument;
    else
        job.description = description =
            xasprintf("%s\n\n%s", run->target.description, command->argument);
    struct review *review = pull_run_open_review(run, state->request, &job);
    const struct settings *settings = review_settings(review);
    int result = settings ? begin(state, settings, err) : 0;
    if (result == 0 && run->posting && !state->skip)
        post_findings_early(state, review);
    pull_run_review(run, review, result < 0 ? "the review could not begin" : state->skip);
    if (!text_is_blank(command->argument) && run->report.status == STATUS_COMPLETE &&
        !run->report.usage.input_tokens)
        report_note(&run->report,
                    "No file needed another review, so no model read the words after the command. "
                    "`/glovebox full` reviews every file again.");
    return result;
}

static int review(struct pull_review *state, struct error *err)
{
    struct pull_run *run = &state->run;
    CLEANUP(history_free) struct review_history history = {0};
    int64_t replies_through = 0;
    if (history_load(&history, &replies_through, &run->pull, err) < 0)
        return -1;
    if (run->posting && run->target.gets_no_key && !has_key(state->request->options))
        pull_run_degrade(run,
                         "GitHub gives a fork's or Dependabot's run no model key. A maintainer "
                         "can comment `/glovebox review`");
    if (run->posting && run->target.command.kind != COMMAND_NONE)
        post_reaction(&run->pull, "eyes");
    if (call_review(state, &history, err) < 0)
        return -1;
    if (state->skip) {
        /* The earlier findings still count, so a label cannot turn a failing job green. */
        history_reconcile(&run->report, &run->pull);
        return run->posting ? pull_run_post_skipped(run, err) : 0;
    }
    history_note_dismissals(&run->report, &run->pull);
    /* Replies count as read once they have been sent to a model. */
    if (run->report.status != STATUS_FAILED && run->report.usage.input_tokens > 0)
        run->report.replies_through = replies_through;
    return run->posting ? publish(state, err) : 0;
}

/* Leaves no summary at "in progress", whatever stopped the run. */
static void close_summary(struct pull_run *run)
{
    struct error problem;
    if (posting_end(&run->pull, &run->report, &problem) < 0)
        log_warning("%s", problem.message);
}

static int choose_destination(struct pull_review *state, struct error *err)
{
    struct pull_run *run = &state->run;
    const struct pull_review_request *request = state->request;
    bool delivers = (run->target.from_event || request->post) && !request->dry_run &&
                    !request->options->shard && !request->options->preview;
    run->posting = delivers && run->target.pr;
    run->annotating = delivers && !run->target.pr;
    if (run->posting && pull_run_require_token(run, err) < 0)
        return -1;
    run->pull.writes = run->posting;
    run->concluding = run->posting && command_wants_review(run->target.command.kind);
    /* At a terminal, without --post, one wants the whole review and not only what is new. */
    bool follows_history = run->target.pr && (run->target.from_event || request->post);
    if (follows_history && pull_load_comments(&run->pull, err) < 0)
        return -1;
    /* Until this run has read the settings, those of the last review hold. */
    if (run->pull.comments.state.last_report.config)
        run->pull.features = run->pull.comments.state.features;
    return 0;
}

static int run_target(struct pull_review *state, struct error *err)
{
    struct pull_run *run = &state->run;
    const struct pull_review_request *request = state->request;
    if (pull_run_open(run, request->pr, request->base, request->id, err) < 0)
        return -1;
    if (run->target.skip)
        return pull_run_skip(run, "%s", run->target.skip);
    if (request->options->shard &&
        (run->target.is_queued || !command_wants_review(run->target.command.kind)))
        return pull_run_skip(run, "a shard only reviews");
    if (run->target.is_queued)
        return queue_run(run, request, err);
    if (choose_destination(state, err) < 0)
        return -1;
    if (command_wants_review(run->target.command.kind))
        return review(state, err);
    if (commands_answer(run, request, has_model(request->options), err) == 0)
        return 0;
    if (!run->target.gets_no_key || err->kind != ERROR_FORBIDDEN)
        return -1;
    return pull_run_skip(run,
                         "on a fork's pull request, GitHub gives a command in a review thread a "
                         "read-only token; comment in the conversation instead");
}

int review_pull(const struct pull_review_request *request)
{
    struct pull_review state = {.request = request};
    struct pull_run *run = &state.run;
    report_init(&run->report);
    report_start_run(&run->report);
    struct error err;
    if (run_target(&state, &err) < 0)
        pull_run_fail(run, &err);
    if (cancel_signal() && run->concluding) {
        cancel_grant_grace(CANCEL_GRACE_MS);
        run->github.pace_ms = 0;
    }
    if (run->posting && state.summary_pending)
        close_summary(run);
    free(state.stage);
    free(state.skip);

    pull_run_label(run);
    replace_text(&run->report.id, xstrdup(request->id));
    if (request->options->shard)
        replace_text(&run->report.shard, xasprintf("%" PRId64 "/%" PRId64, request->options->shard,
                                                   request->options->shard_count));
    return pull_run_finish(run, request->output);
}
