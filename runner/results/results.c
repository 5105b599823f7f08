#include "base/json.h"
#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/results/collect.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Bytes reserved in a name for a suffix such as " (2)", and in an output for the note of what was
 * left out. */
enum { NUMBER_ROOM = 16, NOTE_ROOM = 64 };

/* Temporary paths, addresses, UUIDs and times, which differ from one run to the next. */
#define VARYING_PART                                                                               \
    "(/tmp/)(?:tmp[\\w.]{6,}|[\\w.-]*\\d[\\w.-]*)|( at 0x)[0-9a-f]{6,}|"                           \
    "(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|\\d{4}-\\d\\d-\\d\\d[T "                     \
    "_]\\d\\d:\\d\\d:[\\d.]+"
#define TEST_TOOL                                                                                  \
    "(?<![\\w./-])(?:\\S*/)?(?:py\\.?test|unittest|jest|vitest|mocha|ava|rspec|phpunit|ctest|"     \
    "(?:go|cargo|meson|bun|dotnet|rake|rails|manage\\.py) test|node --test)(?![\\w./-])"
#define FAIL_FAST_FLAG                                                                             \
    "(?m)^(?!.*--no-bail).*(?: --?(?:bail(?![= ](?:0|false))|fail-?fast|stop-on-failure)"          \
    "\\b|\\b(?:mocha|ava|tap) (?:.{0,200} )?-b\\b|\\bunittest (?:.{0,200} "                        \
    ")?-f\\b)"

void results_mark_incomplete(struct test_results *results, bool cut_short, const char *format, ...)
{
    if (results->incomplete && (results->cut_short || !cut_short))
        return;
    va_list arguments;
    va_start(arguments, format);
    replace_text(&results->incomplete, xvasprintf(format, arguments));
    va_end(arguments);
    results->cut_short = cut_short;
}

void results_mark_unfinished(struct test_results *results, const char *format, ...)
{
    if (results->unfinished)
        return;
    va_list arguments;
    va_start(arguments, format);
    results->unfinished = xvasprintf(format, arguments);
    va_end(arguments);
    results_mark_incomplete(results, true, "%s", results->unfinished);
}

static char *one_line(const char *text)
{
    text += strspn(text, " ");
    char *line = text_repair(text, strnlen(text, TEST_NAME_MAX));
    line[utf8_prefix(line, strlen(line), TEST_NAME_MAX - NUMBER_ROOM)] = '\0';
    for (char *at = line; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    return line;
}

static char *bounded_output(const char *output)
{
    output += strspn(output, "\n");
    size_t length = strlen(output);
    while (length && isspace((unsigned char)output[length - 1]))
        length--;
    cleanup_free char *repaired = text_repair(output, length);
    length = strlen(repaired);
    return length > TEST_OUTPUT_MAX ? text_excerpt(repaired, length, TEST_OUTPUT_MAX - NOTE_ROOM)
                                    : TAKE(repaired);
}

void results_add(struct test_results *results, const char *name, enum test_status status,
                 bool stands_for_others, const char *output)
{
    if (results->tests.count == RESULTS_TESTS_MAX) {
        results_mark_unfinished(results, "there are more than %d tests", RESULTS_TESTS_MAX);
        return;
    }
    struct test_result *test = list_add(&results->tests);
    test->name = one_line(text_is_blank(name) ? "unnamed test" : name);
    test->status = status;
    test->stands_for_others = stands_for_others;
    if (status == TEST_FAILED && !text_is_blank(output))
        test->output = bounded_output(output);
    if (stands_for_others && status == TEST_FAILED)
        results_mark_incomplete(results, true, "%s did not load, build or finish", test->name);
}

static int compare_tests(const void *a, const void *b)
{
    return strcmp(((const struct test_result *)a)->name, ((const struct test_result *)b)->name);
}

void results_finish(struct test_results *results)
{
    cleanup_pattern struct pattern *unstable = pattern_compile(VARYING_PART);
    cleanup_json json_t *uses = json_object();
    list_each (test, &results->tests) {
        cleanup_free char *stable = pattern_replace(unstable, test->name, "$1$2*");
        stable[utf8_prefix(stable, strlen(stable), TEST_NAME_MAX - NUMBER_ROOM)] = '\0';
        replace_text(&test->name, xstrdup(stable));
        json_int_t number = json_integer_value(json_object_get(uses, stable));
        while (json_object_get(uses, test->name))
            replace_text(&test->name, xasprintf("%s (%lld)", stable, ++number));
        json_set_integer(uses, test->name, 1);
        json_set_integer(uses, stable, LARGER(number, 1));
    }
    list_sort(&results->tests, compare_tests);
}

size_t results_count(const struct test_results *results, enum test_status status)
{
    size_t count = 0;
    list_each (test, &results->tests)
        count += test->status == status;
    return count;
}

int64_t results_total(const struct test_results *results, enum test_status status)
{
    const int64_t totals[] = {[TEST_PASSED] = results->totals.passed,
                              [TEST_FAILED] = results->totals.failed,
                              [TEST_SKIPPED] = results->totals.skipped};
    int64_t named = (int64_t)results_count(results, status);
    return LARGER(named, totals[status]);
}

void results_prefer_junit(struct test_results *results, struct test_results *junit)
{
    if (junit->tests.count == 0) {
        if (junit->unfinished)
            results_mark_unfinished(results, "%s", junit->unfinished);
        results_free(junit);
        return;
    }
    bool has_stand_in = false;
    list_each (test, &junit->tests)
        has_stand_in |= test->stands_for_others;
    list_each (test, &results->tests)
        if (test->stands_for_others && test->status == TEST_FAILED && !has_stand_in)
            results_add(junit, test->name, test->status, true, test->output);
    if (results->unfinished)
        results_mark_unfinished(junit, "%s", results->unfinished);
    if (results->cut_short)
        results_mark_incomplete(junit, true, "%s", results->incomplete);
    if (results->totals.failed > junit->totals.failed)
        results_mark_incomplete(junit, false,
                                "the output counts more failures than the JUnit files");
    junit->may_hide_subtests = results->may_hide_subtests;
    junit->failed_commands = results->failed_commands;
    results_finish(junit);
    results_free(results);
    *results = *junit;
    *junit = (struct test_results){0};
}

static struct test_result *attempt_at(struct test_results *results, const char *name, size_t number)
{
    cleanup_free char *numbered = xasprintf("%s (%zu)", name, number);
    return (struct test_result *)results_find(results, numbered);
}

void results_join_retries(struct test_results *results)
{
    if (!strings_contain(&results->formats, "JUnit"))
        return;
    cleanup_free bool *is_retry = xcalloc(results->tests.count, sizeof *is_retry);
    list_each (test, &results->tests) {
        size_t attempts = 1;
        const struct test_result *last = test;
        while (last && last->status == TEST_FAILED)
            last = attempt_at(results, test->name, ++attempts);
        if (!last || last == test || last->status != TEST_PASSED)
            continue;
        test->status = TEST_PASSED;
        test->was_retried = true;
        results->totals.failed -= (int64_t)attempts - 1;
        for (; attempts > 1; attempts--)
            is_retry[attempt_at(results, test->name, attempts) - results->tests.items] = true;
    }
    size_t kept = 0;
    list_each (test, &results->tests) {
        if (is_retry[test - results->tests.items]) {
            free(test->name);
            free(test->output);
        } else {
            results->tests.items[kept++] = *test;
        }
    }
    results->tests.count = kept;
}

void results_note_script(struct test_results *results, const char *script)
{
    results->suggests_tests |= pattern_occurs(TEST_TOOL, script);
    if (results_count(results, TEST_FAILED) && pattern_occurs(FAIL_FAST_FLAG, script))
        results_mark_incomplete(results, true, "the command stops at the first failure");
}

bool results_account_for_failure(const struct test_results *results)
{
    return !results->incomplete && results_count(results, TEST_FAILED) > 0;
}

const struct test_result *results_find(const struct test_results *results, const char *name)
{
    if (results->tests.count == 0)
        return NULL;
    return bsearch(&(struct test_result){.name = (char *)name}, results->tests.items,
                   results->tests.count, sizeof *results->tests.items, compare_tests);
}

void results_free(struct test_results *results)
{
    list_each (test, &results->tests) {
        free(test->name);
        free(test->output);
    }
    free(results->tests.items);
    strings_free(&results->formats);
    strings_free(&results->labels);
    free(results->incomplete);
    free(results->unfinished);
    *results = (struct test_results){0};
}
