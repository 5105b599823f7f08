/* The order of a review's stages. */
#include "base/io.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/finding/merge.h"
#include "runner/project/plan_report.h"
#include "runner/review/batches.h"
#include "runner/review/briefing.h"
#include "runner/review/dialogue.h"
#include "runner/review/diffs.h"
#include "runner/review/earlier.h"
#include "runner/review/jury.h"
#include "runner/review/models.h"
#include "runner/review/opinion.h"
#include "runner/review/other_settings.h"
#include "runner/review/preview.h"
#include "runner/review/selection.h"
#include "runner/review/step_failures.h"
#include "runner/review/testing.h"

#include <stdio.h>
#include <stdlib.h>

#define INTENT_MAX (64 * KIB)

void review_progress(const struct review *review, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    cleanup_free char *progress = xvasprintf(format, arguments);
    va_end(arguments);
    log_info("%s", progress);
    if (review->job->on_progress)
        review->job->on_progress(review->job->context, progress);
}

static int answer_question(struct review *review, struct error *err)
{
    briefing_context_complete(&review->context, review);
    cleanup_free char *briefing = briefing_for_question(review);
    CLEANUP(dialogue_outcome_free) struct dialogue_outcome outcome = {0};
    dialogue_run(
        review,
        &(struct dialogue){ROLE_ANSWER, "question", review->models.items[0], briefing, NULL},
        &outcome);
    if (outcome.ending != DIALOGUE_FINISHED)
        return error_set(err, 0, "%s: %s", review->models.names.items[0], outcome.reason);
    review->report.summary = xstrdup(json_text_at(outcome.result, "summary"));
    return 0;
}

static int investigate(struct review *review, struct error *err)
{
    struct report *report = &review->report;
    size_t files = review->project.change.count;
    size_t batches = review->plan.count;
    if (review->checks.count)
        review_progress(review, "running the checks");
    if (testing_run(report, &review->checks, &review->context.old_tests, &review->project, err) <
            0 ||
        earlier_replay(&review->earlier, report, &review->prover, err) < 0)
        return -1;
    earlier_judge(&review->earlier);
    briefing_context_complete(&review->context, review);
    if (batches)
        review_progress(review, "reviewing %zu changed file%s in %zu batch%s", files,
                        text_plural(files), batches, batches == 1 ? "" : "es");
    return jury_review(report, review, err);
}

/* However far the review got, the earlier findings must be in its report. */
static void consolidate_findings(struct review *review)
{
    struct finding_list *findings = &review->report.findings;
    earlier_judge(&review->earlier);
    if (review->job->question || review->job->options->preview)
        return;
    other_settings_report(&review->report, &review->earlier.findings, review);
    findings_merge(findings);
    findings_reconcile(findings, &review->earlier.findings);
    findings_drop_mild(findings, review->project.settings.review.min_severity);
    /* The gravest get their second opinions first, in case the budget ends. */
    findings_rank(findings, INT64_MAX);
}

static int conclude(struct review *review, struct error *err)
{
    if (cancel_check(err) < 0 || opinions_gather(&review->report, review, err) < 0 ||
        cancel_check(err) < 0)
        return -1;
    return step_failures_report(&review->report, &review->project, err);
}

static bool has_work(const struct review *review)
{
    if (review->job->question)
        return review->models.names.count > 0;
    /* With no model and no check, whether the change builds is still worth a VM. */
    bool builds = project_plan_find(&review->project.plan, STEP_BUILD, TREE_HEAD);
    bool may_break_build = false;
    list_each (file, &review->project.change)
        may_break_build |= builds && !path_is_prose(file->path);
    return review->plan.count > 0 || review->checks.count > 0 || may_break_build ||
           earlier_has_replays(&review->earlier);
}

static void report_project(struct report *report, const struct project *project)
{
    if (project->has_settings)
        plan_report_write(report, project);
    list_each (note, &project->notes)
        report_note(report, "%s", *note);
}

/* The stages before any money is spent. The prover has no `sides` if there is nothing to run. */
static int prepare(struct review *review, struct error *err)
{
    const struct review_job *job = review->job;
    struct project *project = &review->project;
    struct report *report = &review->report;
    review->prover =
        (struct prover){NULL, {project->repository, &project->change}, &review->checks};
    bool incremental = job->history && !job->options->full && !job->question;
    if (models_open(&review->models, job, &project->settings, review->started_ms, err) < 0 ||
        selection_make(report, &project->change, project->repository, &project->settings,
                       incremental ? &job->history->patch_ids : NULL, err) < 0)
        return -1;
    if (incremental)
        earlier_reopen_files(&review->earlier, report, project, job->history);
    batches_make(&review->plan, report, review);
    checks_select(&review->checks, &project->plan, &project->change);
    if (job->history)
        earlier_load(&review->earlier, &review->prover.source, &job->history->findings);
    if (!job->question && !job->options->preview)
        testing_plan(report, project);
    briefing_context_start(&review->context, review);
    if (job->options->preview) {
        report_degrade(report, STATUS_SKIPPED, "a preview: nothing was reviewed");
        briefing_context_complete(&review->context, review);
        return preview_make(&report->plan, review, err);
    }
    bool lacks_key =
        review->models.names.count == 0 && !strings_contain(&job->options->models, MODEL_NONE);
    if (review->models.names.count == 0)
        report_degrade(report, STATUS_SKIPPED, "%s, so no model read the change",
                       lacks_key ? "this run has no model key" : "the model is `none`");
    if (!has_work(review))
        return 0;
    struct project_start how = {budget_deadline(review->models.budget),
                                .config_place = "the `config` input"};
    int started = project_start(project, &how, err);
    report_project(report, project);
    if (started < 0) {
        /* A fork's author can do nothing about our runner, and no review was due anyway. */
        if (!lacks_key || err->kind != ERROR_USAGE)
            return -1;
        report_degrade(report, STATUS_SKIPPED, "the checks did not run: %s", err->message);
        return 0;
    }
    review->prover.sides = project->sides;
    /* Gathering the context of several batches needs the memory and the cores that packing would
     * take, and so long a review gains little from a VM that is ready a second sooner. */
    if (review->plan.count <= 1)
        sides_warm_up(review->prover.sides);
    return 0;
}

static void report_network(struct review *review)
{
    const struct network_policy *policy = &review->project.settings.sandbox.network;
    list_each (record, &review->report.network)
        if (text_equal(record->reason, REASON_GATE_FAILED) &&
            (network_policy_grants_any(policy) || review->project.settings.automatic)) {
            review->report.impaired = true;
            report_degrade(&review->report, STATUS_PARTIAL,
                           "the gate died, and the guest lost its network");
        }
}

/* Whatever stopped the review, the report says what was and was not done. */
static void complete_report(struct review *review)
{
    struct report *report = &review->report;
    briefing_context_close(&review->context, report);
    project_finish(&review->project, report);
    review->prover.sides = NULL;
    if (review->project.sandbox)
        report_network(review);
    if (review->models.budget)
        budget_receipt(review->models.budget, &report->usage);
    fallback_report(review->models.fallback, report);
    report->run.seconds = (double)(clock_ms() - review->started_ms) / 1000;
    /* An answer claims nothing about the files, so none of them is a gap in it. */
    while (review->job->question && report->files.count)
        file_coverage_free(&report->files.items[--report->files.count]);
    if (review->job->question || review->job->options->preview)
        return;
    list_each (file, &report->files)
        if (!file->reviewed && !file->reason)
            file->reason = xstrdup(LEFT_OUT_ERROR);
    /* The limit on comments is for the whole change, so for shards it waits for the merge. */
    findings_rank(&report->findings,
                  report->shard ? INT64_MAX : review->project.settings.review.max_comments);
}

/* Hands over the report, and frees the rest. */
static void review_close(struct review *review, struct report *out)
{
    *out = review->report;
    earlier_free(&review->earlier);
    checks_free(&review->checks);
    plan_free(&review->plan);
    models_close(&review->models);
    free(review->intent);
    project_close(&review->project);
    operator_files_free(&review->operator_files);
    free(review);
}

static void start_report(struct report *report, const struct review_job *job)
{
    const struct review_options *options = job->options;
    report_init(report);
    report->repository = xstrdup(job->repository);
    report->pr = job->pr;
    report->id = xstrdup(job->id);
    report->head = xstrdup(job->source.head.id);
    report_start_run(report);
    if (options->shard)
        report->shard =
            xasprintf("%lld/%lld", (long long)options->shard, (long long)options->shard_count);
}

static int describe_change(struct review *review, struct error *err)
{
    const struct review_job *job = review->job;
    review->report.base = xstrdup(repository_commit(review->project.repository, TREE_BASE));
    replace_text(&review->report.head,
                 xstrdup(repository_commit(review->project.repository, TREE_HEAD)));
    struct buf intent = {.max = INTENT_MAX};
    if (job->title)
        buf_printf(&intent, "%s\n\n%s", job->title, text_or(job->description, ""));
    else
        repository_messages(review->project.repository, &intent);
    review->intent = buf_take(&intent);
    uint32_t nonce;
    if (random_bytes(&nonce, sizeof nonce, err) < 0)
        return -1;
    snprintf(review->fence, sizeof review->fence, "%08x", nonce);
    return 0;
}

static int open_project(struct review *review, struct error *err)
{
    const struct review_job *job = review->job;
    if (operator_files_read(&review->operator_files, &job->options->config_paths, err) < 0 ||
        models_choose(&review->models, job, err) < 0)
        return error_mark(err, ERROR_USAGE);
    cleanup_free char *name = job->pr ? xasprintf("#%lld", (long long)job->pr)
                                      : xasprintf("ref %s", text_or(job->source.head.ref, ""));
    struct project_request request = {.use = PROJECT_CHANGE,
                                      .baseline = BASELINE_MAKE,
                                      .change_name = name,
                                      .runs_anew = job->options->full,
                                      .source = job->source,
                                      .operator_files = &review->operator_files,
                                      .reads_settings_file = true,
                                      .automatic = job->options->automatic,
                                      .from_outsider = job->from_outsider,
                                      .warms_cache =
                                          !job->options->preview && review->models.names.count > 0};
    if (job->history)
        earlier_list_commits(&request.source, job->history);
    int result = project_open(&review->project, &request, err);
    report_project(&review->report, &review->project);
    return review->project.repository && describe_change(review, err) < 0 ? -1 : result;
}

struct review *review_open(const struct review_job *job)
{
    struct review *review = xmalloc(sizeof *review);
    *review = (struct review){.job = job, .started_ms = clock_ms()};
    start_report(&review->report, job);
    review->open_failed = open_project(review, &review->open_error) < 0;
    return review;
}

const struct settings *review_settings(const struct review *review)
{
    return review->project.has_settings ? &review->project.settings : NULL;
}

void review_skip(struct review *review, struct report *report, const char *reason)
{
    report_degrade(&review->report, STATUS_SKIPPED, "%s", reason);
    consolidate_findings(review);
    complete_report(review);
    review_close(review, report);
}

int review_run(struct review *review, struct report *report, struct error *err)
{
    *err = review->open_error;
    int result = review->open_failed ? -1 : prepare(review, err);
    bool operators_to_fix = result < 0 && err->kind == ERROR_USAGE && !cancelled();
    bool runs = result == 0 && review->prover.sides;
    if (runs)
        result = review->job->question ? answer_question(review, err) : investigate(review, err);
    consolidate_findings(review);
    if (runs && result == 0 && !review->job->question)
        result = conclude(review, err);
    if (result < 0 && cancelled())
        replace_text(&review->report.reason, NULL);
    if (result < 0)
        report_degrade(&review->report, STATUS_FAILED, "%s",
                       cancelled() ? "the run was cancelled" : err->message);
    complete_report(review);
    diffs_record(&review->report, &review->project.change);
    review_close(review, report);
    return operators_to_fix ? -1 : 0;
}
