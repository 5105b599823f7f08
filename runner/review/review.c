/* The order of a review's stages.
 *
 * The sides' preparation, the checks and the replays of earlier findings run in the background, and
 * reach the conversations as news (news.h). Only this thread changes the report, and never while a
 * conversation runs. The findings are settled once without waiting for the checks, so that they can
 * be posted, and once more if the checks' results recall a conversation. */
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
#include "runner/review/recipe_task.h"
#include "runner/review/selection.h"
#include "runner/review/step_failures.h"
#include "runner/review/testing.h"

#include <stdio.h>
#include <stdlib.h>

#define INTENT_MAX (64 * KIB)
#define NEWS_ITEM_MIN (2 * KIB)
/* The steps and checks leave the models a quarter of the time, up to this. */
#define MODELS_RESERVE_MAX_MS (5 * MINUTE_MS)
/* Checks that end as soon as this after the models are not worth posting twice. */
#define SHORT_WAIT_MS (5 * SECOND_MS)

void review_progress(const struct review *review, const char *format, ...)
{
    cleanup_free char *progress = FORMAT_ARGUMENTS(format);
    log_info("%s", progress);
    if (review->job->on_progress)
        review->job->on_progress(review->job->context, progress);
}

static int answer_question(struct review *review, struct error *err)
{
    briefing_context_complete(&review->context, review);
    briefing_context_list_tools(&review->context, review);
    cleanup_free char *briefing = briefing_for_question(review);
    CLEANUP(dialogue_outcome_free) struct dialogue_outcome outcome = {0};
    const struct finding *disputed =
        review->job->may_withdraw
            ? finding_with_id(&review->earlier.findings, review->job->question_finding_id)
            : NULL;
    struct claims claims = {.earlier = &review->earlier.findings};
    if (disputed)
        record_copy(&finding_type, list_add(&claims.findings), disputed);
    dialogue_run(review,
                 &(struct dialogue){disputed ? ROLE_REPLY : ROLE_ANSWER, "question",
                                    review->models.items[0], briefing, .claims = &claims},
                 &outcome);
    CLEANUP(finding_list_free) struct finding_list answered = claims.findings;
    if (outcome.ending != DIALOGUE_FINISHED)
        return error_set(err, 0, "%s: %s", review->models.names.items[0], outcome.reason);
    review->report.summary = xstrdup(json_text_at(outcome.result, "summary"));
    list_each (finding, &answered)
        if (finding->standing == STANDING_DROPPED)
            record_copy(&finding_type, list_add(&review->report.findings), finding);
    return 0;
}

/* However far the review got, the earlier findings must be in its report. */
static void consolidate_findings(struct review *review)
{
    struct finding_list *findings = &review->report.findings;
    if (review->job->question || review->job->options->preview)
        return;
    other_settings_report(&review->report, &review->earlier.findings, review);
    findings_merge(findings);
    findings_reconcile(findings, &review->earlier.findings);
    findings_drop_mild(findings, review->project.settings.review.min_severity);
    /* The gravest get their second opinions first, in case the budget ends. */
    findings_rank(findings, INT64_MAX);
}

static int investigate(struct review *review, struct error *err)
{
    struct report *report = &review->report;
    size_t files = review->project.change.count;
    size_t batches = review->plan.count;
    /* The context is quick to gather, unless it has to share the processors with the checks. */
    briefing_context_complete(&review->context, review);
    review->testing =
        testing_start(&review->checks, &review->checks_are_running, &review->project, review->news);
    review->recipe_task = recipe_task_start(review);
    if (earlier_start_replays(&review->earlier, &review->prover, review->news, err) < 0)
        return -1;
    briefing_context_list_tools(&review->context, review);
    if (batches)
        review_progress(review, "reviewing %zu changed file%s in %zu batch%s", files,
                        text_plural(files), batches, batches == 1 ? "" : "es");
    review->jury = jury_new(review);
    review->opinions = opinions_new(review);
    if (jury_review(review->jury, report, err) < 0 ||
        earlier_await_replays(&review->earlier, report, err) < 0)
        return -1;
    /* A replay may have called for a second opinion, where no conversation was planned. */
    briefing_context_list_tools(&review->context, review);
    return 0;
}

static int confirm_findings(struct review *review, struct error *err)
{
    return cancel_check(err) < 0 ||
                   opinions_gather(review->opinions, &review->report.findings, err) < 0
               ? -1
               : cancel_check(err);
}

/* Ends what an error has left running, and has each stage add what it has to the report. */
static void close_stages(struct review *review)
{
    struct error ignored;
    if (review->recipe_task) {
        cleanup_recipe struct recipe unused = {0};
        recipe_task_cancel(review->recipe_task);
        recipe_task_finish(&unused, TAKE(review->recipe_task), review);
    }
    if (review->testing) {
        testing_cancel(review->testing);
        (void)!testing_finish(&review->report, TAKE(review->testing), review->intent, &ignored);
    }
    if (review->jury)
        jury_close(TAKE(review->jury), &review->report);
    if (review->opinions)
        opinions_close(TAKE(review->opinions), &review->report);
    if (review->preparation)
        preparation_free(TAKE(review->preparation));
    if (review->news)
        news_free(TAKE(review->news));
}

/* The conversations are over, and the checks' results give way to those with the new recipe. */
static int test_with_recipe(struct review *review, const struct recipe *recipe, struct error *err)
{
    struct project *project = &review->project;
    struct report *report = &review->report;
    review_progress(review, "running the checks with the new recipe");
    close_stages(review);
    const struct step_failure *failure = sides_failure(project->sides, SIDE_HEAD);
    report->impaired |= failure && failure->step;
    checks_free(&review->checks);
    if (project_use_recipe(project, recipe, err) < 0)
        return -1;
    list_free(&report->checks, check_result_free);
    list_each (file, &report->files)
        strings_free(&file->tested_by);
    plan_report_write(report, project);
    checks_select(&review->checks, &project->plan, &project->change);
    testing_plan(report, project);
    review->prover.sides = project->sides;
    review->news = news_new(project->sides, NEWS_ITEM_MIN);
    int result = testing_finish(
        report, testing_start(&review->checks, &review->checks_are_running, project, review->news),
        review->intent, err);
    if (review->plan.count && news_needs_a_look(review->news, &(struct news_position){0})) {
        report->impaired = true;
        report_caveat(report, "The tests first ran after the model had finished, and it has not "
                              "seen what they show. The next review reads the change again.");
    }
    return result;
}

/* What is left once the checks have ended. */
static int conclude(struct review *review, struct error *err)
{
    struct report *report = &review->report;
    if (review->checks_are_running)
        review_progress(review, "running the checks");
    if (testing_finish(report, TAKE(review->testing), review->intent, err) < 0 ||
        cancel_check(err) < 0)
        return -1;
    if (jury_needs_recall(review->jury)) {
        if (jury_recall(review->jury, report, err) < 0)
            return -1;
        consolidate_findings(review);
        if (confirm_findings(review, err) < 0)
            return -1;
    }
    if (proof_check_late_fixes(&review->prover, &report->findings, err) < 0)
        return -1;
    if (review->recipe_task && !recipe_task_await(review->recipe_task, deadline_in(SHORT_WAIT_MS)))
        review_progress(review, "a model is working out how to run the tests");
    cleanup_recipe struct recipe recipe = {0};
    if (review->recipe_task && recipe_task_finish(&recipe, TAKE(review->recipe_task), review) &&
        test_with_recipe(review, &recipe, err) < 0)
        return -1;
    return step_failures_report(report, &review->project, err);
}

static bool has_code_to_read(const struct review *review)
{
    list_each (batch, &review->plan)
        list_each (piece, &batch->pieces)
            if (!path_is_prose(review->project.change.items[piece->file].path))
                return true;
    return false;
}

static int64_t models_reserve_ms(const struct review *review)
{
    int64_t left_ms = deadline_left_ms(budget_deadline(review->models.budget));
    return review->plan.count && review->models.names.count
               ? SMALLER(left_ms / 4, MODELS_RESERVE_MAX_MS)
               : 0;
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
    review->prover = (struct prover){.source = {project->repository, &project->change},
                                     .checks = &review->checks,
                                     .checks_are_running = &review->checks_are_running};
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
        earlier_load(&review->earlier, &review->prover.source, job->history, incremental);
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
    if (review->models.names.count == 0 && !job->was_read)
        report_degrade(report, STATUS_SKIPPED, "%s, so no model read the change",
                       lacks_key ? "this run has no model key" : "the model is `none`");
    if (!has_work(review))
        return 0;
    struct project_start how = {budget_deadline(review->models.budget),
                                .config_place = "the `config` input",
                                .reserve_ms = models_reserve_ms(review)};
    int started = project_start(project, &how, err);
    report_project(report, project);
    if (started < 0) {
        /* A fork's author can do nothing about our runner, and no review was due anyway. */
        if (!lacks_key || err->kind != ERROR_USAGE)
            return -1;
        report_degrade(report, STATUS_SKIPPED, "the checks did not run: %s", err->message);
        return 0;
    }
    if (preparation_new(&review->preparation, project, err) < 0)
        return -1;
    review->prover.sides = project->sides;
    size_t news_max = review->models.limits.batch_bytes / 4 / LARGER(review->checks.count, 1);
    review->news = news_new(project->sides, LARGER(news_max, NEWS_ITEM_MIN));
    /* Preparing the head early saves a wait. With several batches and no steps it saves little, and
     * takes the memory and the cores that gathering their context needs. */
    if (has_code_to_read(review) && (review->plan.count == 1 || project->plan.steps.count))
        preparation_request(review->preparation, SIDE_HEAD);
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
    close_stages(review);
    briefing_context_close(&review->context, report);
    project_finish(&review->project, report);
    review->prover.sides = NULL;
    if (review->project.sandbox)
        report_network(review);
    if (review->models.budget)
        budget_receipt(review->models.budget, &report->usage);
    usage_add(&report->usage, &review->recipe_usage);
    record_free(&usage_type, &review->recipe_usage);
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
    list_each (finding, &out->findings)
        if (finding->reproducer && review->project.repository)
            repository_keep_uncommitted(review->project.repository);
    earlier_free(&review->earlier);
    checks_free(&review->checks);
    batch_plan_free(&review->plan);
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
    const struct repository *repository = review->project.repository;
    review->report.base = xstrdup(repository_commit(repository, TREE_DIFF_BASE));
    replace_text(&review->report.head, xstrdup(repository_commit(repository, TREE_DIFF_HEAD)));
    review->report.merge = (struct merge_summary){xstrdup(repository_target(repository)),
                                                  repository_merge_state(repository)};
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
                                      .effort = job->options->effort,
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
    review->result = open_project(review, &review->error);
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

/* The stages that do not wait for the checks. Further calls do nothing. */
static void begin(struct review *review)
{
    if (review->has_begun)
        return;
    review->has_begun = true;
    struct error *err = &review->error;
    int result = review->result < 0 ? -1 : prepare(review, err);
    review->is_refused = result < 0 && err->kind == ERROR_USAGE && !cancelled();
    if (result == 0 && review->prover.sides)
        result = review->job->question ? answer_question(review, err) : investigate(review, err);
    earlier_cancel_replays(&review->earlier);
    consolidate_findings(review);
    review->result = result == 0 && review->opinions ? confirm_findings(review, err) : result;
}

bool review_find(struct review *review, struct report *so_far)
{
    begin(review);
    bool has_comments = false;
    list_each (finding, &review->report.findings)
        has_comments |= finding->standing == STANDING_INLINE;
    if (review->result < 0 || !has_comments ||
        (proof_await_checks(&review->prover, deadline_in(SHORT_WAIT_MS)) &&
         (!review->recipe_task ||
          recipe_task_await(review->recipe_task, deadline_in(SHORT_WAIT_MS)))) ||
        cancelled())
        return false;
    record_copy(&report_type, so_far, &review->report);
    report_degrade(so_far, STATUS_PARTIAL, "the checks have not ended");
    findings_rank(&so_far->findings, review->project.settings.review.max_comments);
    return true;
}

int review_run(struct review *review, struct report *report, struct error *err)
{
    begin(review);
    *err = review->error;
    int result = review->result == 0 && review->testing ? conclude(review, err) : review->result;
    bool is_refused = review->is_refused;
    if (result < 0 && cancelled())
        replace_text(&review->report.reason, NULL);
    if (result < 0)
        report_degrade(&review->report, STATUS_FAILED, "%s",
                       cancelled() ? "the run was cancelled" : err->message);
    complete_report(review);
    diffs_record(&review->report, &review->project.change);
    review_close(review, report);
    return is_refused ? -1 : 0;
}
