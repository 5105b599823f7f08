/* glovebox prepare: runs the plan on the default branch, and keeps the baseline. */
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/cli/location.h"
#include "runner/github/actions.h"
#include "runner/github/target.h"
#include "runner/net/http.h"
#include "runner/project/archive.h"
#include "runner/project/detect/select.h"
#include "runner/project/plan_report.h"
#include "runner/project/stored_runs.h"
#include "runner/render/environment.h"
#include "runner/render/output.h"
#include "runner/review/recipe_writer.h"
#include "runner/review/review.h"

#include <stdlib.h>

static const struct usage_text usage = {
    .command = "prepare",
    .synopsis =
        "usage: glovebox prepare [--repo DIR|URL] [OPTION]...\n\n"
        "Runs the default branch's steps and checks, and keeps their results and the tools' "
        "caches,\nso that a review has to run only the change. In GitHub Actions it takes the "
        "workflow's repository.\nExits with 0 if all passed, and with 1 if a step or check did "
        "not.",
};

struct preparing {
    struct strings configs;
    struct strings models;
    struct operator_files files;
    struct project_request request;
    struct report report;
    const char *archive; /* --save, or NULL */
    int64_t started_ms;
    struct tally tally;
    bool failed;
};

static void preparing_free(struct preparing *preparation)
{
    strings_free(&preparation->configs);
    strings_free(&preparation->models);
    tally_free(&preparation->tally);
    operator_files_free(&preparation->files);
    report_free(&preparation->report);
}

/* The archive gets only the cache entries that this run has used. A run that found its results
 * stored has used neither the layers nor each check's latest run, so this opens them. */
static int use_all_of_baseline(const struct project *project, struct error *err)
{
    list_each (check, &project->plan.checks)
        json_decref(stored_run_latest(project, check));
    return sides_open_layers(project->sides, SIDE_HEAD, err);
}

static int try_project(struct preparing *preparation, struct project *project,
                       struct plan_trial *trial, struct error *err)
{
    if (project_start(project, &(struct project_start){0}, err) < 0 ||
        plan_trial_run(trial, project, err) < 0 ||
        (preparation->archive && use_all_of_baseline(project, err) < 0))
        return -1;
    plan_trial_report(&preparation->report, trial);
    tally_add_trial(&preparation->tally, project, trial, 0);
    preparation->failed |= !plan_trial_passed(trial);
    return 0;
}

/* A review prepares only the projects that its change touches, and what is kept for one set of them
 * does not serve another. So each project of a repository that has several is prepared by itself.
 */
static int try_each_project(struct preparing *preparation, const struct detection *detection,
                            const struct strings *folders, struct error *err)
{
    list_each (folder, folders) {
        cleanup_strings struct strings touched = {0};
        if (!detection_project_paths(&touched, detection, *folder))
            continue;
        struct project_request request = preparation->request;
        request.touched = &touched;
        cleanup_project struct project project = {0};
        cleanup_plan_trial struct plan_trial trial = {0};
        if (project_open(&project, &request, err) < 0 ||
            try_project(preparation, &project, &trial, err) < 0)
            return -1;
        project_finish(&project, &preparation->report);
    }
    return 0;
}

/* A new recipe's results replace those of the plan that failed. */
static int find_recipe(struct preparing *preparation, struct project *project, struct error *err)
{
    struct report *report = &preparation->report;
    cleanup_recipe_search struct recipe_search search = {
        project, &preparation->tally, .model = recipe_model(&preparation->models)};
    if (recipe_write(&search, &report->usage, err) < 0)
        return -1;
    if (search.is_best_new) {
        list_free(&report->checks, check_result_free);
        strings_free(&report->caveats);
        plan_trial_report(report, &search.trial);
        preparation->failed = !plan_trial_passed(&search.trial);
    }
    if (project->sides)
        plan_report_write(report, project);
    environment_log_recipe(&report->environment);
    preparation->failed |= project->plan.recipe.trial.failure && !project->plan.checks.count;
    return 0;
}

static int try_all(struct preparing *preparation, struct project *project, struct error *err)
{
    const struct project_plan *plan = &project->plan;
    cleanup_strings struct strings projects = {0};
    detection_list_projects(&projects, &plan->detection);
    bool is_divided = plan->checks_detected && projects.count > 1 && !plan->prepares_all;
    cleanup_plan_trial struct plan_trial trial = {0};
    if (is_divided ? try_each_project(preparation, &plan->detection, &projects, err) < 0
                   : (plan->steps.count || plan->checks.count) &&
                         try_project(preparation, project, &trial, err) < 0)
        return -1;
    recipe_confirm(project, is_divided ? NULL : &trial, &preparation->tally);
    if (find_recipe(preparation, project, err) < 0)
        return -1;
    if (!plan->steps.count && !plan->checks.count)
        log_warning("there is nothing to prepare: turn on `auto`, or write `checks`");
    return 0;
}

static int prepare(struct preparing *preparation, struct error *err)
{
    struct report *report = &preparation->report;
    cleanup_project struct project project = {0};
    if (operator_files_read(&preparation->files, &preparation->configs, err) < 0 ||
        (preparation->archive && baseline_begin(preparation->archive, err) < 0))
        return error_mark(err, ERROR_USAGE);
    if (project_open(&project, &preparation->request, err) < 0)
        return -1;
    report->head = xstrdup(repository_commit(project.repository, TREE_HEAD));
    report->base = xstrdup(report->head);
    plan_report_write(report, &project);
    list_each (note, &project.notes)
        report_note(report, "%s", *note);
    int result = try_all(preparation, &project, err);
    project_finish(&project, report);
    return result == 0 && preparation->archive ? baseline_save(preparation->archive, err) : result;
}

static int finish(struct preparing *preparation, const struct output_options *output, int code)
{
    cancel_grant_grace(MINUTE_MS);
    preparation->report.run.seconds = (double)(clock_ms() - preparation->started_ms) / SECOND_MS;
    cleanup_outcome struct outcome outcome = outcome_of(&preparation->report);
    struct error err;
    if (actions_set_outputs(&outcome, &err) < 0)
        log_warning("%s", err.message);
    bool was_saved = output_save(output, &outcome);
    return code == EXIT_CLEAN && !was_saved ? EXIT_INCOMPLETE : code;
}

int command_prepare(int argc, char **argv)
{
    CLEANUP(preparing_free) struct preparing preparation = {.started_ms = clock_ms()};
    struct project_request *request = &preparation.request;
    *request = (struct project_request){.use = PROJECT_WHOLE,
                                        .source.head.ref = DEFAULT_BRANCH_REF,
                                        .operator_files = &preparation.files,
                                        .reads_settings_file = true,
                                        .baseline = BASELINE_RENEW,
                                        .minutes_at_least = TRIAL_MINUTES};
    const char *location = NULL;
    const char *report_path = NULL;
    const struct flag flags[] = {
        {"repo", "DIR|URL", "the repository (default: .)", .value = &location},
        {"config", "FILE", "the operator's settings", .values = &preparation.configs},
        {"auto", NULL, "detect the project's tools, steps and checks, and allow their downloads",
         .on = &request->automatic},
        {"model", "PREFIX/NAME", "writes a recipe if the tests need one (default: by the API key)",
         .values = &preparation.models},
        {"full", NULL, "run checks whose results are known too, and ask again for a recipe",
         .on = &request->runs_anew},
        {"report", "FILE", "save the JSON report", .value = &report_path},
        {"save", "FILE", "also write the baseline there, for `glovebox restore` on another machine",
         .value = &preparation.archive},
    };
    int outcome = flags_parse(&usage, flags, COUNT_OF(flags), NULL, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    struct output_options output;
    struct error err;
    if (output_choose(&output, NULL, report_path, &err) < 0)
        return flags_mistake(&usage, "%s", err.message);
    if (recipe_check_models(&preparation.models, &err) < 0)
        return flags_mistake(&usage, "--model: %s", err.message);
    const char *name = location ? NULL : text_from_environment("GITHUB_REPOSITORY");
    cleanup_free char *url = name ? location_on_github(name) : NULL;
    request->source.location = text_or(location, text_or(url, "."));
    cleanup_free char *default_ref = name ? event_default_ref() : NULL;
    if (default_ref)
        request->source.head.ref = request->source.trusted.ref = default_ref;
    request->source.token = location_token(request->source.location);
    report_init(&preparation.report);
    report_start_run(&preparation.report);
    preparation.report.repository =
        name ? xstrdup(name) : http_url_without_login(request->source.location);
    if (prepare(&preparation, &err) == 0)
        return finish(&preparation, &output, preparation.failed ? EXIT_FINDINGS : EXIT_CLEAN);
    log_error("%s", err.message);
    report_degrade(&preparation.report, STATUS_FAILED, "%s", err.message);
    return finish(&preparation, &output, err.kind == ERROR_USAGE ? EXIT_USAGE : EXIT_INCOMPLETE);
}
