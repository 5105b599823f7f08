/* Python's unittest, which Django's runner and doctest suites use too.
 *
 * `group` is the test that awaits its outcome, and `count` the number in "Ran N tests". */
#include "base/text.h"
#include "runner/results/formats/scan.h"

enum { IN_HEADING = SCAN_OUTSIDE + 1 };

#define TEST_ID "(\\S+) \\(([\\w.<>]*)\\)"

/* Since Python 3.11 the part in parentheses ends with the method; before, with the class. */
static char *name_of(const char *method, const char *place, const char *subtest)
{
    cleanup_free char *suffix = xasprintf(".%s", method);
    return xasprintf("%s%s%s", place, text_ends_with(place, suffix) ? "" : suffix, subtest);
}

static void add_result(struct scan *scan, const char *outcome)
{
    cleanup_free char *name = TAKE(scan->group);
    bool failed = text_equal(outcome, "FAIL") || text_equal(outcome, "ERROR");
    if (name)
        scan_add(scan, name,
                 failed                      ? TEST_FAILED
                 : text_equal(outcome, "ok") ? TEST_PASSED
                                             : TEST_SKIPPED);
}

/* The outcome is on a later line if the test has a docstring or prints something. */
static void start_test(struct scan *scan)
{
    replace_text(&scan->group, name_of(scan_text(scan, 1), scan_text(scan, 2), ""));
    if (*scan_text(scan, 3))
        add_result(scan, scan_text(scan, 3));
}

static void end_test(struct scan *scan)
{
    if (scan->group)
        add_result(scan, scan_text(scan, 1));
    else
        scan_keep_line(scan);
}

static void list_failure(struct scan *scan)
{
    const char *method = scan_text(scan, 1);
    cleanup_free char *name = name_of(method, scan_text(scan, 2), scan_text(scan, 3));
    replace_text(&scan->group, NULL);
    if (text_starts_with(name, "unittest.loader.") || text_equal(method, "setUpClass") ||
        text_equal(method, "setUpModule"))
        scan_list_stand_in(scan, name);
    else
        scan_list_failure(scan, name);
}

static void skip_separator(struct scan *scan)
{
    (void)scan;
}

static void note_count(struct scan *scan)
{
    scan->count = scan_number(scan, 1);
    scan->capture = NULL;
    scan_begin(scan);
}

static void end(struct scan *scan)
{
    if (!scan->running)
        return;
    int64_t expected = scan_number_after(scan, "expected failures=");
    int64_t failed = scan_number_after(scan, "(failures=") + scan_number_after(scan, "errors=") +
                     scan_number_after(scan, "unexpected successes=");
    scan_count(scan, scan->count, failed, scan_number_after(scan, "skipped=") + expected);
    scan_end(scan);
}

#define OUTCOME "(ok|FAIL|ERROR|skipped|expected failure)(?: ['\"].*)?$"

static const struct line_rule rules[] = {
    {"^={70}$", .then = IN_HEADING},
    {"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): " TEST_ID "(.*)", list_failure, .in = IN_HEADING},
    {"^-{70}$", skip_separator, .then = SCAN_OUTSIDE},
    {"^Ran (\\d+) tests? in [\\d.]+s$", .handle = note_count},
    {"^(?:OK|FAILED|NO TESTS RAN)(?: \\(.*\\))?$", .handle = end},
    /* Django's last migration has not ended its line when the first test starts. */
    {"^(?: +Applying [\\w.]+\\.\\.\\.)?" TEST_ID "(?:$| \\.\\.\\.(?: " OUTCOME ")?)",
     .handle = start_test},
    {"(?:^| \\.\\.\\. )" OUTCOME, .handle = end_test},
    {0},
};

const struct test_format unittest_format = {.name = "unittest", .rules = rules};
