/* The order of a review's stages. */
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/finding/merge.h"
#include "runner/review/briefing.h"
#include "runner/review/dialogue.h"
#include "runner/review/diffs.h"
#include "runner/review/earlier.h"
#include "runner/review/jury.h"
#include "runner/review/opinion.h"
#include "runner/review/other_settings.h"
#include "runner/review/preparation.h"
#include "runner/review/prepare.h"
#include "runner/review/preview.h"
#include "runner/review/testing.h"

#include <stdlib.h>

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
    background_complete(review);
    cleanup_free char *briefing = briefing_for_question(review);
    CLEANUP(dialogue_outcome_free) struct dialogue_outcome outcome = {0};
    dialogue_run(review,
                 &(struct dialogue){ROLE_ANSWER, "question", review->models[0], briefing, NULL},
                 &outcome);
    if (outcome.ending != DIALOGUE_FINISHED)
        return error_set(err, 0, "%s: %s", review->model_names.items[0], outcome.reason);
    review->report->summary = xstrdup(json_text_at(outcome.result, "summary"));
    return 0;
}

static void consolidate_findings(struct review *review)
{
    struct finding_list *findings = &review->report->findings;
    findings_merge(findings);
    findings_reconcile(findings, &review->earlier);
    findings_drop_mild(findings, review->settings.review.min_severity);
    /* The gravest get their second opinions first, in case the budget ends. */
    findings_rank(findings, INT64_MAX);
}

static int investigate(struct review *review, struct error *err)
{
    if (testing_run(review, err) < 0 || earlier_replay(review, err) < 0)
        return -1;
    earlier_judge(review);
    background_complete(review);
    if (review->plan.count)
        review_progress(review, "reviewing %zu changed file%s in %zu batch%s", review->change.count,
                        text_plural(review->change.count), review->plan.count,
                        review->plan.count == 1 ? "" : "es");
    if (jury_review(review, err) < 0)
        return -1;
    consolidate_findings(review);
    if (!cancelled() && opinions_gather(review, err) < 0)
        return -1;
    return cancel_check(err) < 0 ? -1 : preparation_report(review, err);
}

static bool has_work(const struct review *review)
{
    if (review->job->question)
        return review->model_names.count > 0;
    /* With no model and no check, whether the change builds is still worth a VM. */
    bool may_break_build = false;
    list_each (file, &review->change)
        may_break_build |= review->settings.build && !path_is_prose(file->path);
    return review->plan.count > 0 || review->checks.count > 0 || may_break_build ||
           earlier_has_replays(review);
}

static int prepare(struct review *review, struct error *err)
{
    const struct review_job *job = review->job;
    if (prepare_change(review, err) < 0)
        return -1;
    const char *skip = job->on_settings ? job->on_settings(job->context, &review->settings) : NULL;
    if (skip) {
        report_degrade(review->report, STATUS_SKIPPED, "%s", skip);
        return 0;
    }
    if (prepare_plan(review, err) < 0)
        return -1;
    earlier_load(review);
    if (!job->question && !job->options->preview)
        testing_plan(review);
    background_start(review);
    if (job->options->preview) {
        report_degrade(review->report, STATUS_SKIPPED, "a preview: nothing was reviewed");
        return preview_make(review, err);
    }
    bool lacks_key =
        review->model_names.count == 0 && !strings_contain(&job->options->models, MODEL_NONE);
    if (review->model_names.count == 0)
        report_degrade(review->report, STATUS_SKIPPED, "%s, so no model read the change",
                       lacks_key ? "this run has no model key" : "the model is `none`");
    if (!has_work(review))
        return 0;
    if (prepare_sandbox(review, err) < 0) {
        /* A fork's author can do nothing about our runner, and no review was due anyway. */
        if (!lacks_key || err->kind != ERROR_USAGE)
            return -1;
        report_degrade(review->report, STATUS_SKIPPED, "the checks did not run: %s", err->message);
        return 0;
    }
    review->prover.workbench = workbench_new(&(struct workbench_inputs){
        review->sandbox, review->repository, &review->settings, &review->recipe, &review->ledger,
        budget_deadline(review->budget)});
    /* Gathering the context of several batches needs the memory and the cores that packing would
     * take, and so long a review gains little from a VM that is ready a second sooner. */
    if (review->plan.count <= 1)
        workbench_warm_up(review->prover.workbench);
    return 0;
}

static void report_network(struct review *review)
{
    const struct network_policy *policy = &review->settings.sandbox.network;
    sandbox_network_totals(review->sandbox, &review->report->network);
    list_each (record, &review->report->network)
        if (text_equal(record->reason, REASON_GATE_FAILED) &&
            (network_policy_grants_any(policy) || review->settings.automatic)) {
            review->report->impaired = true;
            report_degrade(review->report, STATUS_PARTIAL,
                           "the gate died, and the guest lost its network");
        }
}

/* Whatever stopped the review, the report says what was and was not done. */
static void complete_report(struct review *review)
{
    struct report *report = review->report;
    background_close(review);
    if (review->prover.workbench)
        workbench_summarize(review->prover.workbench, &report->environment);
    workbench_free_at(&review->prover.workbench);
    ledger_close(&review->ledger, report);
    if (review->sandbox)
        report_network(review);
    if (review->budget)
        budget_receipt(review->budget, &report->usage);
    fallback_report(&review->fallback, report);
    report->run.seconds = (double)(clock_ms() - review->started_ms) / 1000;
    earlier_judge(review);
    /* An answer claims nothing about the files, so none of them is a gap in it. */
    while (review->job->question && report->files.count)
        file_coverage_free(&report->files.items[--report->files.count]);
    if (review->job->question || review->job->options->preview)
        return;
    other_settings_report(review);
    findings_reconcile(&report->findings, &review->earlier);
    list_each (file, &report->files)
        if (!file->reviewed && !file->reason)
            file->reason = xstrdup(LEFT_OUT_ERROR);
    /* The limit on comments is for the whole change, so for shards it waits for the merge. */
    findings_rank(&report->findings,
                  report->shard ? INT64_MAX : review->settings.review.max_comments);
}

static void review_free(struct review *review)
{
    sandbox_close_at(&review->sandbox);
    finding_list_free(&review->earlier);
    reverts_free(&review->reverts);
    checks_free(&review->checks);
    plan_free(&review->plan);
    budget_free_at(&review->budget);
    for (size_t i = 0; i < JURY_MAX && review->models[i]; i++)
        model_close(review->models[i]);
    fallback_close(&review->fallback);
    strings_free(&review->model_names);
    free(review->intent);
    change_free(&review->change);
    repository_close_at(&review->repository);
    recipe_free(&review->recipe);
    settings_free(&review->settings);
    operator_files_free(&review->operator_files);
    workdir_close(&review->workdir);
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

int review_run(const struct review_job *job, struct report *report, struct error *err)
{
    CLEANUP(review_free)
    struct review review = {.job = job,
                            .report = report,
                            .started_ms = clock_ms(),
                            .ledger = {.lock = PTHREAD_MUTEX_INITIALIZER}};
    review.ledger.started_ms = review.started_ms;
    settings_init(&review.settings);
    start_report(report, job);

    int result = prepare(&review, err);
    bool operators_to_fix = result < 0 && err->kind == ERROR_USAGE && !cancelled();
    if (result == 0 && review.prover.workbench)
        result = job->question ? answer_question(&review, err) : investigate(&review, err);
    if (result < 0 && cancelled())
        replace_text(&report->reason, NULL);
    if (result < 0)
        report_degrade(report, STATUS_FAILED, "%s",
                       cancelled() ? "the run was cancelled" : err->message);
    complete_report(&review);
    diffs_record(report, &review.change);
    return operators_to_fix ? -1 : 0;
}
