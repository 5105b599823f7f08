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
    briefing_context_complete(review);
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
    findings_drop_mild(findings, review->project.settings.review.min_severity);
    /* The gravest get their second opinions first, in case the budget ends. */
    findings_rank(findings, INT64_MAX);
}

static int investigate(struct review *review, struct error *err)
{
    if (testing_run(review, err) < 0 || earlier_replay(review, err) < 0)
        return -1;
    earlier_judge(review);
    briefing_context_complete(review);
    if (review->plan.count)
        review_progress(review, "reviewing %zu changed file%s in %zu batch%s",
                        review->project.change.count, text_plural(review->project.change.count),
                        review->plan.count, review->plan.count == 1 ? "" : "es");
    if (jury_review(review, err) < 0)
        return -1;
    consolidate_findings(review);
    if (!cancelled() && opinions_gather(review, err) < 0)
        return -1;
    return cancel_check(err) < 0 ? -1 : step_failures_report(review, err);
}

static bool has_work(const struct review *review)
{
    if (review->job->question)
        return review->model_names.count > 0;
    /* With no model and no check, whether the change builds is still worth a VM. */
    bool builds = project_plan_find(&review->project.plan, STEP_BUILD, TREE_HEAD);
    bool may_break_build = false;
    list_each (file, &review->project.change)
        may_break_build |= builds && !path_is_prose(file->path);
    return review->plan.count > 0 || review->checks.count > 0 || may_break_build ||
           earlier_has_replays(review);
}

static void report_project(struct report *report, const struct project *project)
{
    if (project->has_settings)
        plan_report_write(report, project);
    list_each (note, &project->notes)
        report_note(report, "%s", *note);
    if (!project->sandbox)
        return;
    struct sandbox_facts facts = sandbox_facts(project->sandbox);
    report->sandbox = (struct sandbox_summary){xstrdup(facts.vmm), xstrdup(facts.accel),
                                               xstrdup(facts.image), xstrdup(project->check)};
}

/* The stages before any money is spent. The prover has no `sides` if there is nothing to run. */
static int prepare(struct review *review, struct error *err)
{
    const struct review_job *job = review->job;
    struct project *project = &review->project;
    review->prover =
        (struct prover){NULL, {project->repository, &project->change}, &review->checks};
    if (models_open(review, err) < 0 || batches_make(review, err) < 0)
        return -1;
    checks_select(&review->checks, &project->plan, &project->change);
    earlier_load(review);
    if (!job->question && !job->options->preview)
        testing_plan(review);
    briefing_context_start(review);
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
    struct project_start how = {budget_deadline(review->budget),
                                .config_place = "the `config` input"};
    int started = project_start(project, &how, err);
    report_project(review->report, project);
    if (started < 0) {
        /* A fork's author can do nothing about our runner, and no review was due anyway. */
        if (!lacks_key || err->kind != ERROR_USAGE)
            return -1;
        report_degrade(review->report, STATUS_SKIPPED, "the checks did not run: %s", err->message);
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
    sandbox_network_totals(review->project.sandbox, &review->report->network);
    list_each (record, &review->report->network)
        if (text_equal(record->reason, REASON_GATE_FAILED) &&
            (network_policy_grants_any(policy) || review->project.settings.automatic)) {
            review->report->impaired = true;
            report_degrade(review->report, STATUS_PARTIAL,
                           "the gate died, and the guest lost its network");
        }
}

/* Whatever stopped the review, the report says what was and was not done. */
static void complete_report(struct review *review)
{
    struct report *report = review->report;
    briefing_context_close(review);
    if (review->prover.sides)
        sides_summarize(review->prover.sides, &report->environment);
    /* Its VMs must have ended before their requests are counted. */
    sides_free_at(&review->project.sides);
    review->prover.sides = NULL;
    if (review->project.ledger)
        ledger_close(review->project.ledger, report);
    if (review->project.sandbox)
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
                  report->shard ? INT64_MAX : review->project.settings.review.max_comments);
}

static void review_free(struct review *review)
{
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
    review->report->base = xstrdup(repository_commit(review->project.repository, TREE_BASE));
    replace_text(&review->report->head,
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
        models_choose(review, err) < 0)
        return error_mark(err, ERROR_USAGE);
    struct project_request request = {.use = PROJECT_CHANGE,
                                      .source = job->source,
                                      .operator_files = &review->operator_files,
                                      .reads_settings_file = true,
                                      .automatic = job->options->automatic,
                                      .from_outsider = job->from_outsider,
                                      .warms_cache =
                                          !job->options->preview && review->model_names.count > 0};
    if (job->history)
        earlier_list_commits(&request.source, job->history);
    int result = project_open(&review->project, &request, err);
    report_project(review->report, &review->project);
    return review->project.repository && describe_change(review, err) < 0 ? -1 : result;
}

struct review *review_open(const struct review_job *job, struct report *report)
{
    struct review *review = xmalloc(sizeof *review);
    *review = (struct review){.job = job, .report = report, .started_ms = clock_ms()};
    start_report(report, job);
    review->open_failed = open_project(review, &review->open_error) < 0;
    return review;
}

const struct settings *review_settings(const struct review *review)
{
    return review->project.has_settings ? &review->project.settings : NULL;
}

void review_skip(struct review *review, const char *reason)
{
    report_degrade(review->report, STATUS_SKIPPED, "%s", reason);
    complete_report(review);
    review_free(review);
}

int review_run(struct review *review, struct error *err)
{
    struct report *report = review->report;
    *err = review->open_error;
    int result = review->open_failed ? -1 : prepare(review, err);
    bool operators_to_fix = result < 0 && err->kind == ERROR_USAGE && !cancelled();
    if (result == 0 && review->prover.sides)
        result = review->job->question ? answer_question(review, err) : investigate(review, err);
    if (result < 0 && cancelled())
        replace_text(&report->reason, NULL);
    if (result < 0)
        report_degrade(report, STATUS_FAILED, "%s",
                       cancelled() ? "the run was cancelled" : err->message);
    complete_report(review);
    diffs_record(report, &review->project.change);
    review_free(review);
    return operators_to_fix ? -1 : 0;
}
