#include "runner/workbench/new_tests.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/common/paths.h"
#include "runner/common/pattern.h"
#include "runner/git/checkout.h"
#include "runner/workbench/stored_attempts.h"

#include <stdlib.h>
#include <string.h>

/* As rustfmt lays it out. Anything else leaves its tests out, or fails to compile. */
#define TEST_MODULE                                                                                \
    "(?m)^#\\[cfg\\((?:all\\()?test\\b.*\\n(?:#\\[.*\\n)*+(?:pub\\S* )?mod \\w+"                   \
    "(?:;| \\{\\r?\\n(?:(?!\\}\\r?$).*\\n)*+\\})\\s*"
#define CLAIMS_FIX                                                                                 \
    "(?i)\\A(?!\\W*(?:refactor|tests?|chore|docs?|style|perf|ci|build)\\b)"                        \
    "(?:.*\\b(?:(?:bug|hot)?fix(?:e[sd])?|bug|regression)\\b|(?s:.*)\\bfix(?:e[sd])?:? #\\d)"

/* A new test may hang without its fix, so it gets little more time than the check took. */
enum { WHOLE_SUITE_SECONDS_MAX = 60, SPARE_SECONDS = 20, SECONDS_MAX = 300 };

bool intent_claims_fix(const char *intent)
{
    return pattern_occurs(CLAIMS_FIX, intent);
}

static char *without_test_modules(const char *text)
{
    cleanup_pattern struct pattern *module = pattern_compile(TEST_MODULE);
    cleanup_free char *rest = pattern_replace(module, text, "");
    return text_trim(rest);
}

char *rust_with_tests_of(const char *base, const char *head)
{
    cleanup_pattern struct pattern *module = pattern_compile(TEST_MODULE);
    cleanup_free char *code = without_test_modules(base);
    struct buf text = {.max = 2 * SOURCE_TEXT_MAX};
    buf_printf(&text, "%s\n", code);
    for (size_t at = 0; pattern_find(module, head, strlen(head), at);
         at = pattern_next_offset(module))
        buf_add_text(&text, pattern_group(module, 0));
    return buf_take(&text);
}

/* A new string: the file's version on `side`, with the head's test modules. NULL if it is not on
 * both sides. */
static char *with_new_modules(const struct changed_file *file, enum side side,
                              const struct source *source)
{
    cleanup_buf struct buf code = {.max = SOURCE_TEXT_MAX};
    cleanup_buf struct buf head = {.max = SOURCE_TEXT_MAX};
    struct error absent;
    return change_read_text(file, side, source->repository, &code, &absent) == 0 &&
                   change_read_text(file, SIDE_HEAD, source->repository, &head, &absent) == 0
               ? rust_with_tests_of(buf_text(&code), buf_text(&head))
               : NULL;
}

void new_tests_add_file(struct new_tests *tests, const struct changed_file *file, bool is_test,
                        const struct source *source)
{
    if (is_test || file_role_of(file->path) == FILE_FIXTURE) {
        *list_add(&tests->files) = file;
        return;
    }
    bool is_rust = text_ends_with(file->path, ".rs");
    cleanup_free char *old = is_rust ? with_new_modules(file, SIDE_BASE, source) : NULL;
    cleanup_free char *now = old ? with_new_modules(file, SIDE_HEAD, source) : NULL;
    if (old)
        *list_add(&tests->with_modules) = file;
    tests->changes_code |= old ? !text_equal(old, now) : !path_is_prose(file->path);
}

static int put_tests(struct box *box, const struct new_tests *tests, const struct source *source,
                     struct error *err)
{
    list_each (file, &tests->files)
        if (changed_file_put(box, *file, SIDE_HEAD, source, err) < 0)
            return -1;
    list_each (file, &tests->with_modules) {
        cleanup_free char *path =
            xasprintf(CHECKOUT_FOLDER "/%s", (*file)->version[SIDE_BASE].path);
        cleanup_free char *text = with_new_modules(*file, SIDE_BASE, source);
        if (text && box_write_file(box, path, text, strlen(text), err) < 0)
            return -1;
    }
    return 0;
}

/* The tests are the change's code, so the VM is not one for the base's checks: what those download
 * is trusted, and goes on record. A build that fails leaves `out` not made. */
static int run_on_base(struct check_attempt *out, const struct check_setting *check,
                       const struct new_tests *tests, struct sides *sides,
                       const struct source *source, struct error *err)
{
    CLEANUP(box_stop_at) struct box *box = NULL;
    if (sides_fresh_box(sides, SIDE_BASE, false, &box, err) < 0 ||
        put_tests(box, tests, source, err) < 0)
        return -1;
    list_each (step, &sides_project(sides)->plan.steps) {
        if (step->tree != TREE_BASE || step->kind != STEP_BUILD)
            continue;
        struct shell_script script = {step->script, 0, 8 * KIB, .dir = step->dir};
        cleanup_shell_result struct shell_result built = {0};
        if (sides_run_check(sides, box, SIDE_BASE, "new_tests", &script, &built, err) < 0)
            return -1;
        if (!shell_passed(&built.box))
            return 0;
    }
    return check_attempt_in(out, sides, box, check, SIDE_BASE, "new_tests", err);
}

static bool passes(const struct check_attempt *attempt, const char *name)
{
    const struct test_result *test = results_find(&attempt->tests, name);
    return test && test->status == TEST_PASSED;
}

/* Gives the caller the names that pass there. */
static int find_passing(json_t **out, const struct strings *names, const struct new_tests *tests,
                        const struct planned_check *check, struct sides *sides,
                        const struct source *source, struct error *err)
{
    const struct check_attempt *head = &check->runs.head;
    const struct tree_summary *base;
    struct run_inputs inputs = {sides_project(sides), SIDE_HEAD, NULL, check->setting};
    if (sides_tree(sides, SIDE_BASE, &base, err) < 0 ||
        sides_tree(sides, SIDE_HEAD, &inputs.tree, err) < 0)
        return -1;
    *out = head->was_stored ? stored_extra_find(&inputs, base->without_prose) : NULL;
    cleanup_narrowing struct narrowing narrowing = {0};
    check_narrowing(&narrowing, check->setting, source);
    cleanup_free char *script =
        label_narrowed_script(narrow_to_tests(&narrowing, names), "the new ones");
    if (*out || (!script && head->seconds > WHOLE_SUITE_SECONDS_MAX))
        return 0;
    struct check_setting narrowed = *check->setting;
    narrowed.run = script ? script : narrowed.run;
    narrowed.timeout_minutes = SMALLER(2 * head->seconds + SPARE_SECONDS, SECONDS_MAX) / 60;
    cleanup_attempt struct check_attempt attempt = {0};
    if (run_on_base(&attempt, &narrowed, tests, sides, source, err) < 0)
        return -1;
    *out = json_object();
    list_each (name, names)
        if (passes(&attempt, *name))
            json_object_set_new(*out, *name, json_true());
    if (attempt.ending != ATTEMPT_ABORTED)
        stored_extra_add(&inputs, base->without_prose, *out);
    return 0;
}

void new_tests_run(struct strings *passing, const struct strings *names,
                   const struct new_tests *tests, const struct planned_check *check,
                   struct sides *sides, const struct source *source)
{
    cleanup_json json_t *on_base = NULL;
    struct error err;
    if (names->count && tests->changes_code && (tests->files.count || tests->with_modules.count) &&
        !sides_out_of_time(sides) &&
        find_passing(&on_base, names, tests, check, sides, source, &err) < 0 && !cancelled())
        log_warning("the new tests were not run on the base: %s", err.message);
    list_each (name, names)
        if (passes(&check->runs.head, *name) &&
            (!tests->changes_code || json_object_get(on_base, *name)))
            strings_add(passing, *name);
}

void new_tests_free(struct new_tests *tests)
{
    free(tests->files.items);
    free(tests->with_modules.items);
}
