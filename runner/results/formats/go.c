/* go test. A package's name follows its tests, and nothing gives their number.
 *
 * For the current package, `count` is the number of "=== RUN" lines, which only -v prints. `flag`
 * says that the test program printed its last line, and `planned` is that line's index. */
#include "base/text.h"
#include "runner/results/formats/scan.h"

#include <string.h>

enum { INDENT = 4 };

#define STOPPED "has a test that failed by itself, and may not have started all its subtests"

/* With -v, a test's output precedes its result. */
static void resume_test(struct scan *scan)
{
    scan->recognised = scan->running = true;
    scan_resume_note(scan, scan_text(scan, 1));
}

static void add_result(struct scan *scan)
{
    const char *name = scan_text(scan, 3);
    size_t depth = strlen(scan_text(scan, 1)) / INDENT;
    scan->recognised = scan->running = true;
    scan_enter_suite(scan, depth, name);
    if (!scan_equals(scan, 2, "FAIL")) {
        scan_add(scan, name, scan_equals(scan, 2, "PASS") ? TEST_PASSED : TEST_SKIPPED);
        return;
    }
    struct scanned_test *test = scan_list_failure(scan, name);
    test->note_key = xstrdup(name);
    test->depth = depth;
    scan_resume_note(scan, name);
}

/* Without -v, a test's own messages may follow its subtests, and only the indentation tells. */
static void add_message(struct scan *scan)
{
    size_t depth = strlen(scan_text(scan, 1)) / INDENT - 1;
    if (scan->count == 0 && depth < SCAN_DEPTH_MAX && scan->suites[depth])
        scan_resume_note(scan, scan->suites[depth]);
    scan_keep_line(scan);
}

static void start_test(struct scan *scan)
{
    scan->count++;
    resume_test(scan);
}

/* A test program that runs to its end prints PASS or FAIL on a line of its own. */
static void note_program_end(struct scan *scan)
{
    scan->flag = true;
    scan->planned = (int64_t)scan->line;
    scan->capture = NULL;
}

/* The compiler's messages come early, under "# PACKAGE". */
static void add_build_errors(struct scan *scan, struct scanned_test *test, const char *package)
{
    enum { PACKAGES_MAX = 100 };
    if (scan->stand_in_count++ >= PACKAGES_MAX)
        return;
    size_t length = strlen(package);
    bool inside = false;
    for (size_t i = 0; i < scan->line && test->output.length < TEST_OUTPUT_MAX; i++) {
        const char *line = scan->lines->items[i];
        if (text_starts_with(line, "# "))
            inside = strncmp(line + 2, package, length) == 0 && strchr(" _", line[2 + length]);
        else
            inside &= *line == '\t' || (*line != ' ' && strstr(line, ".go:"));
        if (inside)
            buf_printf(&test->output, "%.500s\n", line);
    }
}

static bool is_subtest(const struct scanned_test *test, const struct scanned_test *parent)
{
    return text_starts_with(test->name, parent->name) && test->name[strlen(parent->name)] == '/';
}

static void end_package(struct scan *scan)
{
    enum { CLOSING_LINES_MAX = 3 }; /* the coverage and the exit status may come between */
    const char *package = scan_text(scan, 2);
    bool ended = scan->flag && (int64_t)scan->line - scan->planned <= CLOSING_LINES_MAX;
    size_t named = scan->tests.count;
    if (scan_equals(scan, 1, "FAIL") && (!ended || scan->listed_count == 0)) {
        struct scanned_test *test = scan_list_stand_in(scan, package);
        if (text_starts_with(scan_text(scan, 3), " ["))
            add_build_errors(scan, test, package);
        else
            scan_add_context(scan, test);
    }
    /* Without -v, this line is the only sign that the package's tests passed. */
    if (!scan_equals(scan, 1, "FAIL") && scan->count == 0 && !*scan_text(scan, 4))
        scan_add(scan, package, TEST_PASSED)->stands_for_others = true;
    scan_attach_notes(scan, scan->run_start);
    struct scanned_test *last_failure = NULL;
    for (size_t i = scan->run_start; i < named; i++) {
        struct scanned_test *test = &scan->tests.items[i];
        /* Its own message may come from t.Fatal, which looks like t.Error. */
        if (test->status == TEST_FAILED && !text_is_blank(buf_text(&test->output)) &&
            i + 1 < named && is_subtest(&test[1], test))
            scan_mark_incomplete(scan, STOPPED);
        /* With -v, the results of one parent's subtests are in the order in which they ran. */
        scan->may_hide_subtests |= scan->count > 0 && test->status == TEST_FAILED &&
                                   test->depth > 0 &&
                                   (i + 1 == named || !strchr(test[1].name, '/'));
        if (test->status == TEST_FAILED) {
            if (last_failure && last_failure->depth < test->depth)
                last_failure->parent_of_failure = true;
            last_failure = test;
        }
        replace_text(&test->name, xasprintf("%s.%s", package, test->name));
    }
    scan->hides_passes |= scan->count == 0 && !*scan_text(scan, 4);
    scan->lacks_totals = true;
    scan->counted.failed = scan->listed_count;
    scan_end(scan);
    scan->totals = (struct test_totals){0};
    scan_enter_suite(scan, 0, NULL);
    scan->count = 0;
    scan->flag = false;
}

static void finish(struct scan *scan)
{
    scan->may_have_ended = scan->running && scan->flag;
}

static const struct line_rule rules[] = {
    {"subtest may have called FailNow on a parent test", scan_keep_line, .incomplete = STOPPED},
    {"^=== RUN +(\\S+)$", .handle = start_test},
    {"^=== (?:CONT|NAME|PAUSE) +(\\S*)$", .handle = resume_test},
    {"(^ *|)--- (PASS|FAIL|SKIP): (\\S+) \\([\\d.]+s\\)$", .handle = add_result},
    {"^(?:PASS|FAIL)$", .handle = note_program_end},
    {"^(ok  |FAIL)\\t(\\S+)(\\t(?:[\\d.]+s|\\(cached\\))| \\[\\w+ failed\\])(.*\\[no tests to "
     "run\\])?",
     .handle = end_package},
    {"^(    +)\\S+\\.go:\\d+: ", .handle = add_message},
    {0},
};

const struct test_format go_format = {.name = "go test", .rules = rules, .finish = finish};
