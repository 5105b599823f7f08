/* The Test Anything Protocol, with indented subtests. A run is whole when it matches its plan.
 *
 * `count` is the number of top-level results so far, and `flag` says that a "TAP version" line was
 * seen. */
#include "runner/results/formats/scan.h"

#include <string.h>

enum { AFTER_RESULT = SCAN_OUTSIDE + 1, IN_YAML };

/* `planned` is the plan's count plus one, or 0 before the plan. */
static void end_if_whole(struct scan *scan)
{
    if (scan->planned != scan->count + 1)
        return;
    struct buf *capture = scan->capture;
    scan->planned = scan->count = 0;
    scan_end(scan);
    scan->capture = capture;
}

static void begin(struct scan *scan)
{
    scan_begin(scan);
    scan->planned = scan->count = 0;
    scan->flag = true;
    replace_text(&scan->group, NULL);
}

static void note_plan(struct scan *scan)
{
    if (scan->planned)
        scan_mark_incomplete(scan, "ran other tests than it planned");
    scan->planned = scan_number(scan, 1) + 1;
    scan->running = true;
    scan->capture = NULL;
    end_if_whole(scan);
}

/* tape prints a test's title as a comment, and names only its assertions. Elsewhere a comment is
 * the tests' own output, which must stay out of names. */
static void note_comment(struct scan *scan)
{
    scan_keep_line(scan);
    if (scan->flag)
        scan_handle_group(scan);
}

static size_t depth_of(struct scan *scan)
{
    return SMALLER(strlen(scan_text(scan, 1)) / 4, SCAN_DEPTH_MAX - 2);
}

static void note_subtest_plan(struct scan *scan)
{
    scan->missing[depth_of(scan)] += scan_number(scan, 2);
    scan->capture = NULL;
}

static void add_result(struct scan *scan)
{
    size_t depth = depth_of(scan);
    scan->missing[depth]--;
    if (scan->missing[depth + 1])
        scan_mark_incomplete(scan, "ran other subtests than it planned");
    scan->missing[depth + 1] = 0;
    enum test_status status = *scan_text(scan, 2) ? TEST_FAILED : TEST_PASSED;
    if (*scan_text(scan, 5))
        status = TEST_SKIPPED;
    bool titled = scan->group && !*scan_text(scan, 3);
    cleanup_free char *name =
        titled ? scan_path(scan, 0, " > ", scan_text(scan, 4)) : xstrdup(scan_text(scan, 4));
    const struct scanned_test *test = scan_add_nested(scan, name, status, depth);
    bool suite = test->dropped || test->parent_of_failure;
    if (test->parent_of_failure)
        scan->capture = NULL;
    scan->counted.passed += !suite && status == TEST_PASSED;
    scan->counted.skipped += !suite && status == TEST_SKIPPED;
    scan->counted.failed += !suite && status == TEST_FAILED;
    scan->recognised = scan->running = true;
    scan->count += depth == 0;
    end_if_whole(scan);
}

/* Node says whether a suite failed only because of its tests. */
static void note_own_failure(struct scan *scan)
{
    scan->capture = &scan->tests.items[scan->tests.count - 1].output;
    scan_keep_line(scan);
}

static void finish(struct scan *scan)
{
    scan->may_have_ended = scan->running && !scan->flag && !scan->planned;
}

static const struct line_rule rules[] = {
    {"^ +\\.\\.\\.$", scan_keep_line, .in = IN_YAML, .then = SCAN_OUTSIDE},
    {"^ +failureType: '(?!subtestsFailed)", note_own_failure, .in = IN_YAML},
    {"^(?: |$)", scan_keep_line, .in = IN_YAML},
    {"^ +---$", scan_keep_line, .in = AFTER_RESULT, .then = IN_YAML},
    {"^TAP version \\d+$", begin, .then = SCAN_OUTSIDE},
    {"^1\\.\\.(\\d+)(?: *#.*)?$", note_plan, .then = SCAN_OUTSIDE},
    {"^ *Bail out!", .incomplete = "bailed out"},
    {"^ *# (?:Looks like you planned|Looks like your test exited|Tests were run but no plan)",
     .incomplete = "did not reach its end"},
    {"^((?:    )*)(?:(not) ok\\b|ok(?= \\d| - ))(?: \\d+\\b)?( -(?= |$))? ?(.*?)(?: in \\d+ms| # "
     "time=\\S+)?"
     "(?: ?(?<!\\\\)# (?i:(skip|todo))\\b.*)?$",
     add_result, .then = AFTER_RESULT},
    {"^((?:    )+)1\\.\\.(\\d+)", note_subtest_plan, .then = SCAN_OUTSIDE},
    {"^ *# Subtest", .then = SCAN_OUTSIDE},
    {"^# (.+)", note_comment, .then = SCAN_OUTSIDE},
    {0},
};

const struct test_format tap_format = {.name = "TAP", .rules = rules, .finish = finish};
