#include "runner/pull/pull_run.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/common/exit_code.h"
#include "runner/github/actions.h"
#include "runner/github/required_check.h"
#include "runner/pull/posting.h"
#include "runner/render/summary.h"

#include <errno.h>
#include <stdlib.h>

#define PERMISSIONS "`contents: read` and `pull-requests: write`"

int pull_run_open(struct pull_run *run, const char *pr, const char *base, const char *id,
                  struct error *err)
{
    if (github_open(&run->github, err) == 0 &&
        pull_open(&run->pull, &run->github, &run->target, id, err) == 0 &&
        target_resolve(&run->target, &run->github, pr, base, err) == 0)
        return 0;
    run->refused =
        err->kind != ERROR_TRANSIENT && err->kind != ERROR_RATE_LIMITED && err->code != ECANCELED;
    return -1;
}

void pull_run_label(struct pull_run *run)
{
    struct report *report = &run->report;
    if (!report->repository)
        report->repository = xstrdup(run->target.repository);
    if (!report->pr)
        report->pr = run->target.pr;
    if (!report->head)
        report->head = xstrdup(run->target.head_id);
    if (!report->run.url)
        report->run.url = actions_run_url();
    if (!report->run.runner)
        report->run.runner = xstrdup(text_from_environment("RUNNER_NAME"));
}

struct git_source pull_run_git_source(struct pull_run *run)
{
    const struct target *target = &run->target;
    replace_text(&run->git_url, xasprintf("%s/%s.git", run->github.server_url, target->repository));
    return (struct git_source){
        .location = run->git_url,
        .token = run->github.token,
        .is_public = target_is_public(target, &run->github),
        .base = {target->base_ref, target->base_id},
        .head = {target->head_ref, target->head_id},
        .trusted = {target->default_ref, NULL},
        /* A push is compared with the commit that it replaced, and has landed. */
        .skips_merge = !target->pr && target->base_id};
}

struct review *pull_run_open_review(struct pull_run *run, const struct pull_review_request *request,
                                    struct review_job *job)
{
    const struct target *target = &run->target;
    run->options = *request->options;
    run->options.full |= target->command.kind == COMMAND_FULL;
    job->options = &run->options;
    job->source = pull_run_git_source(run);
    job->repository = target->repository;
    job->pr = target->pr;
    job->id = request->id;
    job->title = target->title;
    job->description = text_or(job->description, target->description);
    job->from_outsider = target->from_outsider;
    job->key_optional = target->gets_no_key;
    return review_open(job);
}

void pull_run_review(struct pull_run *run, struct review *review, const char *skip)
{
    cleanup_strings struct strings notes = run->report.notes;
    run->report.notes = (struct strings){0};
    report_free(&run->report);
    struct error problem;
    if (skip) {
        review_skip(review, &run->report, skip);
    } else if (review_run(review, &run->report, &problem) < 0) {
        log_error("%s", problem.message);
        run->refused = true;
    }
    list_each (note, &notes)
        report_note(&run->report, "%s", *note);
    pull_run_label(run);
}

int pull_run_skip(struct pull_run *run, const char *format, ...)
{
    cleanup_free char *reason = FORMAT_ARGUMENTS(format);
    report_degrade(&run->report, STATUS_SKIPPED, "%s", reason);
    return 0;
}

int pull_run_refuse(struct pull_run *run)
{
    run->refused = true;
    return -1;
}

int pull_run_require_token(struct pull_run *run, struct error *err)
{
    if (run->github.token)
        return 0;
    error_format(err, 0, "posting needs a token in GITHUB_TOKEN");
    return pull_run_refuse(run);
}

int pull_run_post(struct pull_run *run, struct error *err)
{
    if (posting_publish(&run->pull, &run->report, err) == 0)
        return 0;
    run->annotating = true;
    return pull_run_degrade_if_read_only(run, err);
}

void pull_run_configure(struct pull_run *run, const struct settings *settings)
{
    run->pull.features =
        (struct github_features){settings->github.check_run, settings->github.resolve_threads};
}

int pull_run_post_skipped(struct pull_run *run, struct error *err)
{
    if (posting_show_skipped(&run->pull, run->report.reason, err) == 0)
        return 0;
    return pull_run_degrade_if_read_only(run, err);
}

void pull_run_degrade(struct pull_run *run, const char *why)
{
    run->concluding &= !run->target.gets_no_key;
    run->posting = false;
    run->annotating = true;
    log_warning("%s", why);
    report_note(&run->report, "Nothing was posted to the pull request: %s.", why);
}

int pull_run_degrade_if_read_only(struct pull_run *run, const struct error *err)
{
    if (err->kind != ERROR_FORBIDDEN || !run->target.from_event)
        return -1;
    pull_run_degrade(run, run->target.gets_no_key
                              ? "GitHub gives a fork's or Dependabot's run a read-only token. A "
                                "maintainer can comment `/glovebox review`"
                              : "the token may not write to it. Unless it is locked, give the job "
                                "`pull-requests: write`");
    return 0;
}

void pull_run_fail(struct pull_run *run, const struct error *err)
{
    const char *remedy = err->kind == ERROR_FORBIDDEN   ? "; the token needs " PERMISSIONS
                         : err->kind == ERROR_BAD_TOKEN ? "; check GITHUB_TOKEN"
                                                        : "";
    run->refused |= *remedy != '\0';
    log_error("%s%s", err->message, remedy);
    report_degrade(&run->report, STATUS_FAILED, "%s%s", err->message, remedy);
}

static char *job_summary(const struct pull_run *run, const struct outcome *outcome)
{
    if (run->answer)
        return xstrdup(run->answer);
    bool linkable = run->github.server_url && is_repository_name(run->target.repository);
    cleanup_free char *url =
        linkable ? xasprintf("%s/%s", run->github.server_url, run->target.repository) : NULL;
    /* Other commands of the step may add to it. */
    return render_summary(outcome, &(struct summary_options){.repository_url = url},
                          JOB_SUMMARY_MAX - 64 * KIB);
}

static void post_required_check(struct pull_run *run)
{
    struct error err;
    cleanup_outcome struct outcome outcome = outcome_of(&run->report);
    /* A label, a pause or a cancellation leaves a complete review of this head alone. */
    if ((outcome.status == STATUS_SKIPPED || cancel_signal()) &&
        posting_has_review_of_head(&run->pull))
        return;
    /* If this run could not post its findings, the summary's result must not replace its own. */
    bool follows_summary = run->pull.has_loaded && !run->annotating;
    bool was_posted = false;
    if (required_check_post(&run->pull, &outcome, &was_posted, &err) < 0 ||
        (was_posted && follows_summary && posting_follow_summary(&run->pull, &err) < 0))
        pull_run_fail(run, &err);
}

int pull_run_finish(struct pull_run *run, const struct output_options *output)
{
    if (run->concluding)
        post_required_check(run);
    run->report.leaves_check = run->report.status == STATUS_SKIPPED &&
                               (!run->concluding || posting_has_review_of_head(&run->pull));
    struct error err;
    cleanup_outcome struct outcome outcome = outcome_of(&run->report);
    if (actions_set_outputs(&outcome, &err) < 0) {
        pull_run_fail(run, &err);
        outcome_free(&outcome);
        outcome = outcome_of(&run->report);
    }
    cleanup_free char *summary = job_summary(run, &outcome);
    if (actions_write_summary(summary, &err) < 0)
        log_warning("%s", err.message);
    /* The runner reads both streams, and a program may be reading the result from stdout. */
    FILE *stream = output->format == FORMAT_TEXT ? stdout : stderr;
    actions_annotate_status(stream, &outcome);
    if (run->annotating)
        actions_annotate_findings(stream, &outcome);
    int code = EXIT_USAGE;
    if (run->refused && !run->report.findings.count)
        output_save(output, &outcome); /* the error is all there is to print */
    else
        code = output_deliver(output, &outcome);
    code = run->refused ? EXIT_USAGE : code;

    free(run->answer);
    free(run->git_url);
    report_free(&run->report);
    pull_close(&run->pull);
    target_free(&run->target);
    github_close(&run->github);
    return code;
}
