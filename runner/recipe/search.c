/* A recipe is accepted only on the runner's own evidence: its steps pass, each check gives a run
 * that a review could compare, more than a handful of the tests run, and the checks notice a break
 * (break_test.h). Of those, the one with the most tests passing is kept.
 *
 * A search that does not get the tests to pass is remembered, so that it is paid for once. That is
 * first saved before the model is asked, as the run may be killed. */
#include "runner/recipe/search.h"

#include "base/io.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/common/paths.h"
#include "runner/project/detect/paths.h"
#include "runner/project/tool_caches.h"
#include "runner/recipe/break_test.h"
#include "runner/recipe/briefing.h"
#include "runner/recipe/objections.h"
#include "runner/recipe/project_files.h"

#include <stdlib.h>
#include <time.h>

#define DAY_SECONDS INT64_C(86400)
#define FAILURE_SECONDS (30 * DAY_SECONDS)
#define REMARK_MAX ((size_t)600)

enum { HANDFUL = 25, EARLIER_INPUTS_MAX = 7 };

/* What the model is shown of the project, and the settings that could change what it achieves. */
static int digest_inputs(struct recipe_search *search, struct error *err)
{
    const struct project *project = search->project;
    const struct settings *settings = &project->settings;
    cleanup_buf struct buf files = {.max = 2 * PROJECT_FILES_MAX};
    if (project_files_gather(&files, project->repository, &search->paths, PROJECT_FILES_MAX, err) <
        0)
        return -1;
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, buf_text(&files));
    hasher_add(hasher, &settings->budget.prepare_usd, sizeof settings->budget.prepare_usd);
    step_hash_hosts(hasher, &settings->sandbox.network);
    step_hash_set(hasher, &settings->packages);
    step_hash_set(hasher, &settings->sandbox.env);
    search->inputs = xstrdup(hasher_finish(hasher).hex);
    return 0;
}

static bool would_be_in_vain(const struct recipe_search *search)
{
    const struct recipe *saved = &search->project->plan.recipe;
    int64_t age = time(NULL) - saved->searched;
    if (!saved->inputs || (search->project->runs_anew && !search->is_in_review))
        return false;
    if (saved->was_cut_short)
        return search->is_in_review && age < DAY_SECONDS;
    if (tally_is_usable(search->first) && search->first->failed <= saved->tolerated)
        return true;
    return age < FAILURE_SECONDS && words_contain(saved->inputs, search->inputs);
}

int recipe_search_is_due(bool *out, struct recipe_search *search, struct error *err)
{
    const struct project *project = search->project;
    const struct settings *settings = &project->settings;
    *out = false;
    if (!settings->automatic || settings->budget.prepare_usd <= 0 || tally_is_good(search->first) ||
        (settings_written(settings, "checks") && !settings->checks.count))
        return 0;
    if (repository_list_files(project->repository, TREE_TRUSTED, LISTED_FILES_MAX, &search->paths,
                              err) < 0 ||
        digest_inputs(search, err) < 0)
        return -1;
    bool may_have_tests = search->first->checks || project_files_have_ci(&search->paths);
    list_each (path, &search->paths)
        may_have_tests = may_have_tests || path_is_test(*path);
    *out = may_have_tests && !would_be_in_vain(search);
    return 0;
}

/* `init` may be run on any commit, and only the default branch's recipe serves the others. */
static void save(const struct project *project, const struct recipe *recipe)
{
    if (project_writes_baseline(project, SIDE_HEAD))
        recipe_save(recipe, project->repository, &project->settings);
}

static int open_tools(struct recipe_search *search, struct error *err)
{
    struct project *project = search->project;
    search->prover =
        (struct prover){project->sides, .source = {project->repository, &project->change}};
    return preparation_new(&search->preparation, project, err);
}

static void close_tools(struct recipe_search *search)
{
    if (search->preparation)
        preparation_free(TAKE(search->preparation));
}

static void set_hosts(struct recipe *recipe, const struct tally *tally)
{
    strings_free(&recipe->trial.hosts);
    strings_add_all(&recipe->trial.hosts, &tally->hosts);
}

int recipe_search_begin(char **briefing, struct recipe_search *search, size_t files_max,
                        struct error *err)
{
    struct project *project = search->project;
    struct recipe *best = &search->best;
    recipe_load(best, project->repository, &project->settings);
    if (best->searches > project->plan.recipe.searches) {
        search->is_best_new = !text_equal(best->text, project->plan.recipe.text);
        return 0;
    }
    if (suite_read(&search->suite, project->repository, &search->paths, err) < 0 ||
        recipe_briefing_make(briefing,
                             &(struct recipe_briefing){project, &search->paths, &search->suite,
                                                       search->first, files_max},
                             err) < 0)
        return -1;
    search->best_score = tally_score(search->first);
    best->tolerated = tally_is_usable(search->first) ? search->first->failed : 0;
    best->searches++;
    best->searched = time(NULL);
    best->was_cut_short = true;
    /* Workflows with different settings share the record, and must not undo each other's. */
    replace_text(&best->inputs, xasprintf("%s %.*s", search->inputs,
                                          EARLIER_INPUTS_MAX * (int)sizeof(struct digest) - 1,
                                          text_or(best->inputs, "")));
    set_hosts(best, search->first);
    save(project, best);
    /* The tries can then build on what the plan that failed has compiled. */
    sides_save_baseline(project->sides);
    project->is_trying_recipe = true;
    return open_tools(search, err);
}

static int run_trial(struct recipe_search *search, const struct recipe *recipe, struct error *err)
{
    plan_trial_free(&search->trial);
    search->has_trial = false;
    int64_t started_ms = clock_ms();
    if (project_use_recipe(search->project, recipe, err) < 0 ||
        plan_trial_run(&search->trial, search->project, err) < 0)
        return -1;
    search->has_trial = true;
    search->trial_ms = clock_ms() - started_ms;
    return 0;
}

/* Fills in the recipe's figures, and returns about how many tests ran. */
static int64_t measure(struct recipe *recipe, const struct suite *suite,
                       const struct plan_trial *trial)
{
    recipe->trial.passed = recipe->trial.failed = 0;
    list_each (check, &trial->checks) {
        recipe->trial.passed += results_total(&check->runs.head.tests, TEST_PASSED);
        recipe->trial.failed += results_total(&check->runs.head.tests, TEST_FAILED);
    }
    strings_free(&recipe->trial.left_out);
    return suite_find_left_out(&recipe->trial.left_out, suite, &trial->checks, recipe->text);
}

/* `*objection` becomes a new sentence, unless the recipe is the best so far. The cheap reasons come
 * first. */
static int judge(char **objection, struct recipe *recipe, const struct recipe_search *search,
                 const struct tally *tally, struct error *err)
{
    int64_t defined = suite_test_count(&search->suite);
    int64_t ran = measure(recipe, &search->suite, &search->trial);
    /* A recipe must beat the plan that the search began with, but need only equal an earlier try.
     */
    int64_t score_needed = search->best_score + !search->is_best_new;
    if (tally->step_failed)
        *objection = xstrdup("A step failed.");
    else if (!tally->checks)
        *objection = xstrdup("The plan has no check.");
    else if (!tally_is_usable(tally))
        *objection = xstrdup("Each check must reach its end, and most tests must pass.");
    else if (ran < HANDFUL && ran * 2 < defined &&
             !settings_written(&search->project->settings, "checks"))
        *objection = xasprintf("Only %lld of about %lld tests were seen to run. Run more, and have "
                               "the tool name each test.",
                               (long long)ran, (long long)defined);
    else if (tally_score(tally) < score_needed)
        *objection = xasprintf("It does no better than an earlier plan, which is kept. That takes "
                               "%lld more tests passing than failing.",
                               (long long)score_needed - 1);
    else
        return break_test_run(objection, recipe->languages, search->project, &search->trial,
                              &search->paths, err);
    return 0;
}

static void keep(struct recipe_search *search, struct recipe *recipe, const struct tally *tally)
{
    struct recipe *best = &search->best;
    search->best_score = tally_score(tally);
    search->is_best_good = tally_is_good(tally);
    search->is_best_new = true;
    recipe->searches = best->searches;
    recipe->searched = best->searched;
    recipe->inputs = TAKE(best->inputs);
    recipe->was_cut_short = true;
    recipe->tolerated = tally->failed;
    recipe->trial.model = xstrdup(search->model);
    strings_add_all(&recipe->trial.hosts, &best->trial.hosts);
    recipe_free(best);
    record_copy(&recipe_type, best, recipe);
    save(search->project, best);
    sides_save_baseline(search->project->sides);
}

static int try_valid(struct buf *out, struct recipe_search *search, struct recipe *recipe,
                     struct error *err)
{
    size_t first_entry = search->project->ledger->entries.count;
    cleanup_tally struct tally tally = {0};
    cleanup_free char *objection = NULL;
    if (run_trial(search, recipe, err) < 0)
        return -1;
    tally_add_trial(&tally, search->project, &search->trial, first_entry);
    tally_describe(out, &tally);
    if (!tally_is_good(&tally) || tally.step_failed)
        set_hosts(&search->best, &tally);
    if (judge(&objection, recipe, search, &tally, err) < 0)
        return -1;
    if (tally_is_usable(&tally) && recipe->trial.left_out.count) {
        buf_printf(out,
                   "These %zu test files were not seen to run: ", recipe->trial.left_out.count);
        paths_summarize(out, &recipe->trial.left_out);
    }
    if (objection) {
        log_info("the recipe is not accepted: %.300s", objection);
        buf_printf(out, "Not accepted. %s\n", objection);
        return 0;
    }
    log_info("the recipe is accepted");
    buf_add_text(out, "Accepted: the checks notice a break in the source, and this is the best "
                      "recipe so far. `finish` keeps it.\n");
    keep(search, recipe, &tally);
    return 0;
}

int recipe_search_try(struct buf *out, struct recipe_search *search, const char *text,
                      struct error *err)
{
    const struct project *project = search->project;
    cleanup_settings struct settings read = {0};
    struct error problem;
    if (search->tries == RECIPE_TRIES_MAX) {
        buf_printf(out, "Not run: you have had your %d tries. Call `finish`.", RECIPE_TRIES_MAX);
        return 0;
    }
    if (recipe_read(&read, text, &problem) < 0 ||
        recipe_inspect(&read, &project->plan.detection, &search->paths, &problem) < 0) {
        buf_printf(out, "Not accepted, and not run: %s.", problem.message);
        return 0;
    }
    search->tries++;
    close_tools(search);
    cleanup_recipe struct recipe recipe = {.text = xstrdup(text), .languages = json_object()};
    int result = try_valid(out, search, &recipe, err);
    /* A model's commands must leave nothing behind unless the runner has accepted them. */
    tool_caches_discard(sides_caches(project->sides));
    if (result < 0)
        return -1;
    buf_printf(out, "%lld minutes and %d tries are left.",
               (long long)(deadline_left_ms(project->checks_deadline) / MINUTE_MS),
               RECIPE_TRIES_MAX - search->tries);
    return open_tools(search, err);
}

static void conclude(struct recipe_search *search, const struct search_ending *ending)
{
    struct recipe *best = &search->best;
    const char *remark = ending->remark;
    char **place = search->is_best_new ? &best->trial.remark : &best->trial.failure;
    if (!search->is_best_new && text_is_blank(remark))
        remark = text_or(ending->problem, "No recipe that it tried was accepted.");
    replace_text(place, text_is_blank(remark) ? NULL : secret_excerpt(remark, REMARK_MAX));
    best->was_cut_short = search->is_in_review && ending->problem && !search->is_best_good &&
                          (deadline_passed(search->project->checks_deadline) || cancelled());
    if (search->is_best_good)
        replace_text(&best->inputs, NULL);
    if (search->is_best_good && !best->trial.failed && !best->trial.left_out.count)
        strings_free(&best->trial.hosts);
}

int recipe_search_end(struct recipe_search *search, const struct search_ending *ending,
                      struct error *err)
{
    struct project *project = search->project;
    struct recipe *best = &search->best;
    close_tools(search);
    project->is_trying_recipe = false;
    if (ending && ending->was_free) {
        save(project, &project->plan.recipe);
        return 0;
    }
    if (ending) {
        conclude(search, ending);
        save(project, best);
    }
    if (cancel_check(err) < 0)
        return -1;
    bool is_in_use = text_equal(best->text, project->plan.recipe.text);
    if (search->is_best_new && !(is_in_use && search->has_trial))
        return run_trial(search, best, err);
    if (!is_in_use)
        return project_use_recipe(project, best, err);
    recipe_free(&project->plan.recipe);
    record_copy(&recipe_type, &project->plan.recipe, best);
    return 0;
}

void recipe_search_free(struct recipe_search *search)
{
    close_tools(search);
    strings_free(&search->paths);
    suite_free(&search->suite);
    free(search->inputs);
    recipe_free(&search->best);
    plan_trial_free(&search->trial);
}

/* A stored run has too little of its output to show which tests ran, unless it names them. */
static bool has_only_excerpt(const struct plan_trial *trial)
{
    list_each (check, &trial->checks)
        if (check->runs.head.was_stored && !check->runs.head.tests.names_passes)
            return true;
    return false;
}

void recipe_confirm(struct project *project, const struct plan_trial *trial,
                    const struct tally *tally)
{
    struct recipe *recipe = &project->plan.recipe;
    cleanup_strings struct strings paths = {0};
    cleanup_suite struct suite suite = {0};
    cleanup_fd int lock = -1;
    cleanup_recipe struct recipe saved = {0};
    struct error ignored;
    if (!recipe->searches || !tally_is_good(tally) ||
        recipe_lock(&lock, project->repository, &project->settings, deadline_in(0), &ignored) < 0)
        return;
    recipe_load(&saved, project->repository, &project->settings);
    if (saved.searches != recipe->searches ||
        repository_list_files(project->repository, TREE_TRUSTED, LISTED_FILES_MAX, &paths,
                              &ignored) < 0 ||
        suite_read(&suite, project->repository, &paths, &ignored) < 0)
        return;
    if (recipe->text && trial && !has_only_excerpt(trial))
        measure(recipe, &suite, trial);
    if (recipe->trial.failure)
        strings_free(&recipe->trial.hosts);
    replace_text(&recipe->trial.failure, NULL);
    replace_text(&recipe->inputs, NULL);
    save(project, recipe);
}
