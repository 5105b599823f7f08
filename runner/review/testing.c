#include "runner/review/testing.h"

#include "base/pool.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/common/paths.h"
#include "runner/common/pattern.h"
#include "runner/project/detect/locks.h"
#include "runner/recipe/reach.h"
#include "runner/review/changed_lines.h"
#include "runner/workbench/new_tests.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define RESULT_TEXT_MAX (256 * KIB)
#define FAILURE_OUTPUT_MAX (2 * KIB)
#define WINDING_UP_MAX_MS (10 * MINUTE_MS)
/* A review that has taken less than this waits for a separate run that measures lines. */
#define SHORT_REVIEW_MS MINUTE_MS

enum { OLD_TESTS_NAMED_MAX = 20, NEW_TESTS_NAMED_MAX = 30, MEASURING_SHARE = 4 };

/* Added lines that turn a test off, by a mark or by leaving it early, and a line that becomes a
 * comment. */
#define DISABLING_LINE                                                                             \
    "(?mi)^\\+(?!\\h*(?:#|//|/?\\*) "                                                              \
    ").*(?:skip|\\.only\\b|\\b[xf](?:it|describe)\\(|disabled|ignore\\b|xfail|todo|\\bexit\\W+0|"  \
    "#if 0|go:build|\\|\\| *(?:true|:)$)|^\\+\\h*(?:return(?: 0)?|exit|true|:|// \\+build.*);?$|"  \
    "^-\\h*+(?!#|//)(.{4,200})\\n(?:[-+].*\\n){0,50}?\\+\\h*(?:#|//)\\h*\\1$"
/* Expected output may grow when behaviour changes. Test code that only grows keeps all its
 * expectations. */
#define TEST_CODE "\\.(?:sh|bash|bats|t|pl|py|rb|php|[cm]?[jt]sx?|c|cc|cpp|go|rs|java|kt)$"
/* These folders' names have other meanings too, and source that is taken for a test would be put
 * back with the old tests. */
#define SOURCE_AMONG_TESTS                                                                         \
    "(?i)^(?!.*(?:test|__snapshots__))(?:.*/)?(?:specs?|t)/(?:.*/)?(?![^/]*spec|t\\d)[^/"          \
    "]*(?<!\\.t)$"
/* The files in which build and test tools are told which tests to run. */
#define TEST_SETTINGS                                                                              \
    "(?:^|/)(?:(?:GNU)?[Mm]akefile(?:\\.am|\\.in)?|[^/"                                            \
    "]*\\.(?:mk|cmake|csproj)|CMakeLists\\.txt|meson\\.build|package\\.json|"                      \
    "(?:jest|vitest|vite|ava)\\.(?:config|workspace)\\.\\w+|\\.(?:mocharc|taprc|rspec)[^/"         \
    "]*|(?:pytest|tox)\\.ini|setup\\.cfg|"                                                         \
    "pyproject\\.toml|Cargo\\.toml|pom\\.xml|build\\.gradle(?:\\.kts)?|Rakefile|phpunit\\.xml[^/"  \
    "]*|bunfig\\.toml)$"

struct old_versions {
    struct test_edits edits;
    struct changed_files files[OLD_VERSION_COUNT];
};

static void old_versions_free(struct old_versions *old)
{
    test_edits_free(&old->edits);
    for (enum old_version version = 0; version < OLD_VERSION_COUNT; version++)
        free(old->files[version].items);
}

static bool is_test_file(const struct file_version *version)
{
    return version->path && S_ISREG(version->mode) && path_is_test(version->path) &&
           !pattern_occurs(SOURCE_AMONG_TESTS, version->path);
}

static void find_test_edits(struct old_versions *out, const struct change *change)
{
    cleanup_pattern struct pattern *disabling = pattern_compile(DISABLING_LINE);
    size_t added = 0;
    size_t deleted = 0;
    list_each (file, change) {
        const struct file_version *old = &file->version[SIDE_BASE];
        const struct file_version *now = &file->version[SIDE_HEAD];
        bool has_patch = file->kind == PATCH_TEXT && file->patch;
        if (!is_test_file(old))
            continue;
        bool stays =
            is_test_file(now) && (path_has_test_name(now->path) || !path_has_test_name(old->path));
        *list_add(&out->files[OLD_TESTS]) = file;
        *list_add(&out->edits.files) = (struct test_file_edit){
            old->path, stays ? now->path : NULL,
            has_patch && file->deleted == 0 &&
                ((old->mode & S_IXUSR) || pattern_occurs(TEST_CODE, old->path)),
            has_patch && test_edits_add_patch(&out->edits, file->patch, true)};
        added += file->added;
        deleted += file->deleted;
        out->edits.rewrites |= !has_patch || file->deleted > 0;
        out->edits.may_disable |=
            !text_equal(old->path, now->path) || old->mode != now->mode ||
            (has_patch && pattern_find(disabling, file->patch, file->patch_length, 0));
    }
    out->edits.may_disable |= deleted > added || pattern_gave_up(disabling);
    list_each (file, change)
        if (file->kind == PATCH_TEXT && file->patch && !path_is_prose(file->path) &&
            !is_test_file(&file->version[SIDE_BASE]))
            test_edits_add_patch(&out->edits, file->patch, false);
}

static void find_old_suite(struct old_versions *out, const struct checks *checks,
                           const struct change *change)
{
    cleanup_pattern struct pattern *settings = pattern_compile(TEST_SETTINGS);
    list_each (file, change) {
        const struct file_version *old = &file->version[SIDE_BASE];
        bool chooses_tests = pattern_find(settings, file->path, strlen(file->path), 0);
        list_each (check, checks)
            chooses_tests |= strings_contain(&check->runs.edited_scripts, file->path);
        if (old->path ? is_test_file(old) || (chooses_tests && S_ISREG(old->mode))
                      : is_test_file(&file->version[SIDE_HEAD]) || chooses_tests)
            *list_add(&out->files[OLD_SUITE]) = file;
    }
    out->edits.suite_is_tests = out->files[OLD_SUITE].count == out->files[OLD_TESTS].count;
}

static void add_output(struct buf *out, const char *output)
{
    cleanup_free char *excerpt = text_excerpt(output, strlen(output), FAILURE_OUTPUT_MAX);
    buf_printf(out, "%s\n", excerpt);
}

/* Tells the model which old tests fail on the head, although they pass on the base. */
static void describe_old_run(struct buf *out, const struct check_result *result,
                             const struct check_runs *runs)
{
    bool suite_says_more = runs->old[OLD_SUITE].ending && !attempt_failed(&runs->old[OLD_TESTS]);
    const struct check_attempt *old = &runs->old[suite_says_more ? OLD_SUITE : OLD_TESTS];
    if (!old->ending)
        return;
    size_t start = out->length;
    list_each (test, &old->tests.tests) {
        if (test->status != TEST_FAILED || out->overflowed ||
            !(strings_contain(&result->tests.changed, test->name) ||
              strings_contain(&result->tests.missing, test->name)))
            continue;
        buf_printf(out, "The old test %s now fails (check `%s`)\n", test->name, result->name);
        add_output(out, text_or(test->output, ""));
    }
    if (out->length > start)
        return;
    bool is_no_worse = attempt_is_fully_known(old);
    buf_printf(out, "The check `%s` %s with the old tests%s\n", result->name,
               is_no_worse ? "does no worse" : "fails", is_no_worse ? "." : ":");
    if (!is_no_worse)
        add_output(out, text_or(old->output, ""));
}

static void describe_check(struct buf *out, const struct check_result *check)
{
    static const char *const meanings[] = {
        [CHECK_BROKEN] = "fails on the head, and this change broke it",
        [CHECK_NOT_RUN] = "could not run",
        [CHECK_INCONCLUSIVE] = "gave no result that can be compared with the base",
        [CHECK_ALREADY_BROKEN] = "fails on the base too: it was already broken",
        [CHECK_PASSED] = "passes",
    };
    buf_printf(out, "The check `%s` %s%s.\n", check->name, meanings[check->result],
               check->flaky ? "; it is flaky" : "");
    if (check->result == CHECK_PASSED)
        return;
    buf_printf(out, "--- %s: %s\n", check->name, text_or(check->reason, ""));
    for (size_t i = 0; i < check->tests.broken.count; i++)
        buf_printf(out, "This change broke the test %s\n%s\n", check->tests.broken.items[i],
                   i < check->failures.count ? text_or(check->failures.items[i].output, "") : "");
    list_each (name, &check->tests.already_failing)
        buf_printf(out, "Already failing on the base: %s\n", *name);
    if (!check->failures.count || !check->failures.items[0].output)
        buf_printf(out, "%s\n", text_or(check->output, ""));
}

static void add_result(struct report *report, const struct project *project,
                       const struct planned_check *check, const struct test_edits *edits,
                       const struct strings *unreached)
{
    const struct check_setting *setting = check->setting;
    struct check_result *result = list_add(&report->checks);
    result->name = check_name(setting);
    check_classify(result, &check->runs, edits);
    /* Nobody asked for a detected check or step, so one that cannot run is only a caveat. */
    const struct step_failure *failure = sides_failure(project->sides, SIDE_HEAD);
    if (result->result == CHECK_NOT_RUN && (setting->detected || (failure && failure->detected)) &&
        !check->runs.head.is_host_fault && !check->runs.base.is_host_fault)
        result->result = CHECK_INCONCLUSIVE;
    if (result->result == CHECK_BROKEN && setting->detected)
        check_drop_advice(result);
    for (size_t i = 0; i < project->change.count && check_vouches(result); i++) {
        const struct changed_file *file = &project->change.items[i];
        const char *path = text_or(file->merged_path, file->path);
        bool covers = setting->from_recipe ? recipe_check_covers(&project->plan, setting, path)
                                           : project_plan_covers(&project->plan, setting, path);
        /* A linter runs none of a dependency's new code. */
        if (check_concerns(setting, file) && !(check->runs.is_analysis && lock_language(path)) &&
            (!setting->detected || (covers && !strings_contain(unreached, path))))
            strings_add(&report->files.items[i].tested_by, result->name);
    }
}

void testing_plan(struct report *report, const struct project *project)
{
    list_each (caveat, &project->plan.caveats)
        report_caveat(report, "%s", *caveat);
    for (size_t i = 0; i < project->change.count; i++) {
        const struct changed_file *file = &project->change.items[i];
        report->files.items[i].needs_tests |=
            file->version[SIDE_HEAD].path &&
            !text_equal(report->files.items[i].reason, LEFT_OUT_IGNORED) &&
            project_plan_needs_tests(&project->plan, text_or(file->merged_path, file->path));
    }
}

struct check_job {
    int result;
    struct error err;
    char *told; /* what the conversations have been told of it, or NULL */
    struct strings new_passing_on_base;
};

struct testing {
    struct checks *checks;
    atomic_bool *are_running;
    const struct project *project;
    struct news *news;
    struct source source;
    struct old_versions old;
    struct new_tests new_tests;
    struct changed_lines lines;
    struct check_job *jobs;             /* one for each check */
    struct deadline measuring_deadline; /* set by the time that the checks end */
    atomic_bool has_ended;
    struct task *task;
    int result;
    struct error err;
};

static bool needs_old_run(const struct check_runs *runs, const struct test_edits *edits)
{
    return check_needs_old_run(runs, edits, OLD_TESTS) ||
           check_needs_old_run(runs, edits, OLD_SUITE);
}

static void tell_result(struct testing *testing, size_t index)
{
    const struct planned_check *check = &testing->checks->items[index];
    struct check_job *job = &testing->jobs[index];
    CLEANUP(check_result_free) struct check_result result = {.name = check_name(check->setting)};
    check_classify(&result, &check->runs, &testing->old.edits);
    cleanup_buf struct buf text = {.max = RESULT_TEXT_MAX};
    describe_check(&text, &result);
    size_t length = text.length;
    describe_old_run(&text, &result, &check->runs);
    const struct changed_files *edited = &testing->old.files[OLD_TESTS];
    for (size_t i = 0; text.length > length && i < SMALLER(edited->count, OLD_TESTS_NAMED_MAX); i++)
        buf_printf(&text, "Edited or deleted: %s\n",
                   text_or(edited->items[i]->heading, edited->items[i]->path));
    if (job->result < 0 || cancelled() || text_equal(job->told, buf_text(&text)))
        return;
    news_add(testing->news, buf_text(&text),
             result.result == CHECK_BROKEN || result.tests.changed.count ||
                 result.tests.missing.count);
    replace_text(&job->told, buf_take(&text));
}

static void run_check(void *context, size_t index)
{
    struct testing *testing = context;
    struct planned_check *check = &testing->checks->items[index];
    struct check_job *job = &testing->jobs[index];
    job->result = checks_run_one(check, testing->project->sides, &testing->source,
                                 &testing->old.edits, &job->err);
    record_copy(&measure_type, &testing->lines.measures[index], &check->runs.head.measure);
    if (!needs_old_run(&check->runs, &testing->old.edits))
        tell_result(testing, index);
}

static void run_new_tests(struct testing *testing, size_t index)
{
    const struct planned_check *check = &testing->checks->items[index];
    struct strings *passing = &testing->jobs[index].new_passing_on_base;
    CLEANUP(check_result_free) struct check_result result = {.name = check_name(check->setting)};
    check_classify(&result, &check->runs, &testing->old.edits);
    new_tests_run(passing, &result.tests.new, &testing->new_tests, check, testing->project->sides,
                  &testing->source);
    if (!passing->count || !testing->new_tests.changes_code)
        return;
    cleanup_buf struct buf text = {.max = RESULT_TEXT_MAX};
    buf_printf(&text, "Of the check `%s`'s %zu new tests, %zu pass on the base too:\n", result.name,
               result.tests.new.count, passing->count);
    for (size_t i = 0; i < SMALLER(passing->count, NEW_TESTS_NAMED_MAX); i++)
        buf_printf(&text, "%s\n", passing->items[i]);
    news_add(testing->news, text.data, passing->count == result.tests.new.count);
}

static void run_old_and_new_tests(void *context, size_t index)
{
    struct testing *testing = context;
    struct planned_check *check = &testing->checks->items[index];
    for (enum old_version version = 0; version < OLD_VERSION_COUNT; version++)
        old_tests_run(check, version, &testing->old.files[version], &testing->old.edits,
                      testing->project->sides, &testing->source);
    tell_result(testing, index);
    run_new_tests(testing, index);
}

static void measure_separately(void *context, size_t index)
{
    struct testing *testing = context;
    const struct planned_check *check = &testing->checks->items[index];
    CLEANUP(check_result_free) struct check_result result = {0};
    check_classify(&result, &check->runs, &testing->old.edits);
    if (check_vouches(&result))
        check_measure_separately(&testing->lines.measures[index], &check->runs.head,
                                 testing->project->sides, check->setting);
}

/* A check has a VM on each side, which takes memory also while it waits for its slot. The checks
 * get half of the memory. Their commands stop at the project's deadline and report that as a
 * result, so the pool's own deadline is later. */
static int for_each_check(struct testing *testing, void (*run)(void *, size_t))
{
    const struct project *project = testing->project;
    size_t fitting = sandbox_vms_that_fit(&project->machine) / SIDE_COUNT / 2;
    struct pool_work work = {.count = testing->checks->count,
                             .threads = LARGER(SMALLER(project->slots->count, fitting), 1),
                             .deadline = {project->deadline.at_ms + WINDING_UP_MAX_MS},
                             .run = run,
                             .context = testing};
    if (pool_run(&work, &testing->err) < 0)
        return -1;
    for (size_t i = 0; i < work.count; i++) {
        if (testing->jobs[i].result < 0) {
            testing->err = testing->jobs[i].err;
            return -1;
        }
    }
    return 0;
}

static void run_all(void *argument)
{
    struct testing *testing = argument;
    const struct change *change = change_as_tested(&testing->project->change);
    int64_t started_ms = clock_ms();
    testing->result = for_each_check(testing, run_check);
    changed_lines_tell(&testing->lines, testing->news);
    find_old_suite(&testing->old, testing->checks, change);
    list_each (file, change) {
        enum side side = file->version[SIDE_HEAD].path ? SIDE_HEAD : SIDE_BASE;
        new_tests_add_file(&testing->new_tests, file, is_test_file(&file->version[side]),
                           &testing->source);
    }
    if (testing->result == 0)
        testing->result = for_each_check(testing, run_old_and_new_tests);
    int64_t taken_ms = clock_ms() - started_ms;
    testing->measuring_deadline =
        deadline_in(LARGER(taken_ms / MEASURING_SHARE, SHORT_REVIEW_MS - taken_ms));
    *testing->are_running = false;
    if (testing->result == 0 && for_each_check(testing, measure_separately) == 0)
        changed_lines_tell(&testing->lines, testing->news);
    testing->has_ended = true;
}

struct testing *testing_start(struct checks *checks, atomic_bool *are_running,
                              const struct project *project, struct news *news)
{
    struct testing *testing = xmalloc(sizeof *testing);
    *testing = (struct testing){.checks = checks,
                                .are_running = are_running,
                                .project = project,
                                .news = news,
                                .source = {project->repository, &project->change},
                                .jobs = xcalloc(checks->count, sizeof *testing->jobs)};
    testing->lines = (struct changed_lines){checks, &testing->source,
                                            xcalloc(checks->count, sizeof(struct measure)), NULL};
    if (checks->count == 0)
        return testing;
    find_test_edits(&testing->old, change_as_tested(&project->change));
    *are_running = true;
    if (task_start(&testing->task, run_all, testing, &testing->err) < 0) {
        testing->result = -1;
        *are_running = false;
    }
    return testing;
}

void testing_cancel(struct testing *testing)
{
    if (testing->task)
        task_cancel(testing->task);
}

/* Waits for the checks, and for the separate runs that measure lines until their deadline. */
static void await_end(struct testing *testing)
{
    struct error ignored;
    while (!testing->has_ended &&
           (*testing->are_running || !deadline_passed(testing->measuring_deadline)))
        if (sleep_ms(CANCEL_POLL_MS, &ignored) < 0)
            break;
    task_cancel(testing->task);
    task_join(testing->task);
}

int testing_finish(struct report *report, struct testing *testing, const char *intent,
                   struct error *err)
{
    if (testing->task)
        await_end(testing);
    cleanup_strings struct strings unreached = {0};
    recipe_find_unreached(&unreached, testing->project);
    for (size_t i = 0; i < testing->checks->count; i++) {
        add_result(report, testing->project, &testing->checks->items[i], &testing->old.edits,
                   &unreached);
        report->checks.items[report->checks.count - 1].tests.new_passing_on_base =
            testing->jobs[i].new_passing_on_base;
        free(testing->jobs[i].told);
    }
    changed_lines_record(report, &testing->lines);
    report->claims_fix = testing->new_tests.changes_code && intent_claims_fix(text_or(intent, ""));
    int result = testing->result;
    if (result < 0)
        *err = testing->err;
    old_versions_free(&testing->old);
    new_tests_free(&testing->new_tests);
    changed_lines_free(&testing->lines);
    free(testing->jobs);
    free(testing);
    return result;
}
