/* Gradle. It counts a task's tests only when one of them fails.
 *
 * `count` is the number of failed tasks that no failing test explains, and `flag` says that the
 * build succeeded. */
#include "base/text.h"
#include "runner/results/formats/scan.h"

static void add_result(struct scan *scan)
{
    const char *name = scan_text(scan, 1);
    if (!scan_equals(scan, 2, "FAILED"))
        scan_add(scan, name, scan_equals(scan, 2, "PASSED") ? TEST_PASSED : TEST_SKIPPED);
    else if (text_ends_with(name, " > initializationError") ||
             text_ends_with(name, " > classMethod"))
        scan_list_stand_in(scan, name);
    else
        scan_list_failure(scan, name);
}

static void end(struct scan *scan)
{
    scan_count(scan, scan_number(scan, 1), scan_number_before(scan, "failed"),
               scan_number_before(scan, "skipped"));
    scan_end(scan);
}

static void count_failed_task(struct scan *scan)
{
    scan->recognised = true;
    scan->count++;
    scan->capture = NULL;
}

static void count_explained_task(struct scan *scan)
{
    scan->count--;
}

/* In a build that succeeds, a test task is the only sign that tests passed. */
static void add_task(struct scan *scan)
{
    scan_add(scan, scan_text(scan, 1), *scan_text(scan, 2) ? TEST_SKIPPED : TEST_PASSED)
        ->stands_for_others = true;
}

static void note_success(struct scan *scan)
{
    scan->flag = true;
    scan->recognised |= scan->tests.count > 0;
    scan->lacks_totals = scan->hides_passes = true;
}

static void finish(struct scan *scan)
{
    list_each (test, &scan->tests)
        test->dropped |= test->stands_for_others && test->status != TEST_FAILED && !scan->flag;
    if (scan->count > 0)
        scan_mark_incomplete(scan, "has a task that failed for another reason than a test");
}

static const struct line_rule rules[] = {
    {"^Execution failed for task ", .handle = count_failed_task},
    {"^> There were failing tests", .handle = count_explained_task},
    {"^> Task (\\S*:(?:test|(?!compile)\\w+Test))(?: UP-TO-DATE| FROM-CACHE|( NO-SOURCE| "
     "SKIPPED))?$",
     .handle = add_task},
    {"^BUILD SUCCESSFUL in ", .handle = note_success},
    {"^> Task ", .handle = NULL},
    {"^(\\S.*? > .+) (PASSED|FAILED|SKIPPED)$", .handle = add_result},
    {"^(\\d+) tests? completed, \\d+ failed", .handle = end},
    {0},
};

const struct test_format gradle_format = {.name = "Gradle", .rules = rules, .finish = finish};
