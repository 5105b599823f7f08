/* The search opens the default branch as a project of its own, with its own objects, VMs and
 * ledger, and runs its plan anew. The review's checks decide only whether it starts, so nothing of
 * the change can reach the model that writes for all later changes. */
#include "runner/review/recipe_task.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/common/paths.h"
#include "runner/review/recipe_writer.h"

#include <stdlib.h>

struct recipe_task {
    const struct review *review;
    struct task *task;
    atomic_bool has_ended;
    struct usage usage;
    struct recipe recipe;
    bool is_new;
    int64_t trial_ms;
};

static int search_default_branch(struct recipe_task *task, struct error *err)
{
    const struct review *review = task->review;
    const struct git_source *source = &review->job->source;
    struct project_request request = {.use = PROJECT_WHOLE,
                                      .source = {source->location, source->token, source->is_public,
                                                 .head = source->trusted.ref || source->trusted.id
                                                             ? source->trusted
                                                             : source->base},
                                      .operator_files = &review->operator_files,
                                      .reads_settings_file = true,
                                      .automatic = true,
                                      .effort = review->job->options->effort,
                                      .baseline = BASELINE_MAKE,
                                      .runs_anew = review->project.runs_anew};
    struct project_start how = {review->project.checks_deadline, .slots = review->project.slots};
    cleanup_project struct project project = {0};
    cleanup_plan_trial struct plan_trial trial = {0};
    cleanup_tally struct tally tally = {0};
    if (project_open(&project, &request, err) < 0)
        return -1;
    if (!project_writes_baseline(&project, SIDE_HEAD))
        return 0;
    if (project_start(&project, &how, err) < 0 || plan_trial_run(&trial, &project, err) < 0)
        return -1;
    tally_add_trial(&tally, &project, &trial, 0);
    cleanup_recipe_search struct recipe_search search = {
        &project, &tally, review->models.names.items[0], .is_in_review = true};
    if (recipe_write(&search, &task->usage, err) < 0)
        return -1;
    sides_save_baseline(project.sides);
    record_copy(&recipe_type, &task->recipe, &project.plan.recipe);
    task->is_new = !text_equal(task->recipe.text, review->project.plan.recipe.text);
    task->trial_ms = search.trial_ms;
    return 0;
}

static int search_if_due(struct recipe_task *task, struct error *err)
{
    const struct review *review = task->review;
    while (review->checks_are_running)
        if (sleep_ms(CANCEL_POLL_MS, err) < 0)
            return -1;
    cleanup_tally struct tally tally = {0};
    list_each (check, &review->checks) {
        const struct check_runs *runs = &check->runs;
        tally_add_check(&tally, check->setting,
                        attempt_passed(&runs->head) && !attempt_doubt(&runs->head) ? &runs->head
                                                                                   : &runs->base);
    }
    /* This search only serves to ask whether one is due, so the cast changes no project. */
    cleanup_recipe_search struct recipe_search search = {(struct project *)&review->project, &tally,
                                                         .is_in_review = true};
    bool is_due;
    if (recipe_search_is_due(&is_due, &search, err) < 0)
        return -1;
    return is_due && recipe_is_affordable(&search) && !sides_out_of_time(review->project.sides)
               ? search_default_branch(task, err)
               : 0;
}

static void work(void *argument)
{
    struct recipe_task *task = argument;
    struct error err;
    if (search_if_due(task, &err) < 0 && !cancelled())
        log_warning("cannot search for a recipe: %s", err.message);
    task->has_ended = true;
}

static bool may_search(const struct review *review)
{
    const struct project *project = &review->project;
    bool changes_code = false;
    list_each (file, &project->change)
        changes_code |= !path_is_prose(file->path);
    /* An outsider's run lacks the logins, and a recipe made without them would serve all. */
    bool lacks_logins =
        project->from_outsider && project->settings.sandbox.network.credentials.count;
    bool has_other_checks = project->plan.checks_detected || project->plan.checks.count;
    return project->settings.automatic && review->models.names.count && changes_code &&
           !lacks_logins && review->job->options->shard <= 1 &&
           (review->checks.count || !has_other_checks) &&
           repository_is_default_tip(project->repository, TREE_TRUSTED);
}

struct recipe_task *recipe_task_start(const struct review *review)
{
    if (!may_search(review))
        return NULL;
    cleanup_free struct recipe_task *task = xmalloc(sizeof *task);
    *task = (struct recipe_task){.review = review};
    struct error err;
    if (task_start(&task->task, work, task, &err) == 0)
        return TAKE(task);
    log_warning("cannot search for a recipe: %s", err.message);
    return NULL;
}

bool recipe_task_await(const struct recipe_task *task, struct deadline deadline)
{
    struct error ignored;
    while (!task->has_ended && !deadline_passed(deadline))
        if (sleep_ms(CANCEL_POLL_MS, &ignored) < 0)
            break;
    return task->has_ended;
}

void recipe_task_cancel(struct recipe_task *task)
{
    task_cancel(task->task);
}

bool recipe_task_finish(struct recipe *out, struct recipe_task *task, struct review *review)
{
    task_join(task->task);
    review->recipe_usage = task->usage;
    bool has_time = deadline_left_ms(review->project.checks_deadline) > 2 * task->trial_ms;
    bool is_usable = task->is_new && has_time && !cancelled();
    if (task->is_new && !is_usable)
        report_note(&review->report, "A model has written a recipe with which the default branch's "
                                     "tests run. The next review will use it.");
    struct recipe_trial *reported = &review->report.environment.recipe_trial;
    if (!task->is_new && task->recipe.trial.failure) {
        record_free(&recipe_trial_type, reported);
        record_copy(&recipe_trial_type, reported, &task->recipe.trial);
    }
    *out = task->recipe;
    free(task);
    return is_usable;
}
