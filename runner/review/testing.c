#include "runner/review/testing.h"

#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/review/plan.h"
#include "runner/workbench/old_tests.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define OLD_TESTS_TEXT_MAX (256 * KIB)
#define FAILURE_OUTPUT_MAX (2 * KIB)

enum { OLD_TESTS_NAMED_MAX = 20 };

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

static bool is_named_as_test(const char *path)
{
    return path_is_test(text_or(strrchr(path, '/'), path));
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
            is_test_file(now) && (is_named_as_test(now->path) || !is_named_as_test(old->path));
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

static void add_result(struct report *report, const struct project *project,
                       const struct planned_check *check, const struct test_edits *edits)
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
        if (check_concerns(setting, file) &&
            (!setting->detected || project_plan_covers(&project->plan, setting, file->path)))
            strings_add(&report->files.items[i].tested_by, result->name);
    }
}

void testing_plan(struct report *report, const struct project *project)
{
    list_each (caveat, &project->plan.caveats)
        report_caveat(report, "%s", *caveat);
    for (size_t i = 0; i < project->change.count; i++) {
        const struct changed_file *file = &project->change.items[i];
        report->files.items[i].needs_tests =
            file->version[SIDE_HEAD].path &&
            !text_equal(report->files.items[i].reason, LEFT_OUT_IGNORED) &&
            project_plan_needs_tests(&project->plan, file->path);
    }
}

int testing_run(struct report *report, struct checks *checks, char **old_tests,
                const struct project *project, struct error *err)
{
    struct source source = {project->repository, &project->change};
    CLEANUP(old_versions_free) struct old_versions old = {0};
    find_test_edits(&old, &project->change);
    int result = 0;
    list_each (check, checks)
        if (result == 0)
            result = checks_run_one(check, project->sides, &source, &old.edits, err);
    find_old_suite(&old, checks, &project->change);
    for (enum old_version version = 0; result == 0 && version < OLD_VERSION_COUNT; version++)
        old_tests_run(checks, version, &old.files[version], &old.edits, project->sides, &source);

    struct buf text = {.max = OLD_TESTS_TEXT_MAX};
    for (size_t i = 0; i < SMALLER(old.files[OLD_TESTS].count, OLD_TESTS_NAMED_MAX); i++) {
        const struct changed_file *file = old.files[OLD_TESTS].items[i];
        buf_printf(&text, "Edited or deleted: %s\n", text_or(file->heading, file->path));
    }
    size_t heading = text.length;
    list_each (check, checks) {
        add_result(report, project, check, &old.edits);
        describe_old_run(&text, &report->checks.items[report->checks.count - 1], &check->runs);
    }
    buf_truncate(&text, text.length > heading ? text.length : 0);
    *old_tests = buf_take(&text);
    return result;
}
