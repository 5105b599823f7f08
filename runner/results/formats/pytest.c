/* pytest. The failures' names are in its short summary, and their output in sections above that. */
#include "base/text.h"
#include "runner/results/formats/scan.h"

#include <string.h>

enum { IN_RUN = SCAN_OUTSIDE + 1, IN_SECTIONS, IN_PASSES, IN_SUMMARY };

/* A test's parameters may hold spaces and " - ", which otherwise starts the message. */
#define NODE_ID "([^\\s:]+(?:::[^\\s\\[]+(?:\\[.*?\\])?)?)"
#define OUTCOME "(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)"

static enum test_status status_of(const char *outcome)
{
    if (text_equal(outcome, "FAILED") || text_equal(outcome, "ERROR"))
        return TEST_FAILED;
    return text_equal(outcome, "PASSED") ? TEST_PASSED : TEST_SKIPPED;
}

static void add_outcome(struct scan *scan, const char *name, const char *outcome)
{
    scan_add(scan, name, status_of(outcome));
    scan->flag = true;
    replace_text(&scan->group, NULL);
}

static void add_progress(struct scan *scan)
{
    add_outcome(scan, scan_text(scan, 1), scan_text(scan, 2));
}

static void add_parallel_progress(struct scan *scan)
{
    add_outcome(scan, scan_text(scan, 2), scan_text(scan, 1));
}

/* What a test logs or prints comes between its name, which is kept in `group`, and its outcome. */
static void add_late_progress(struct scan *scan)
{
    if (scan->group)
        add_outcome(scan, scan->group, scan_text(scan, 1));
}

/* `flag` says that the run was verbose, so the progress lines have named this test already. */
static void add_summary_pass(struct scan *scan)
{
    if (!scan->flag)
        scan_add(scan, scan_text(scan, 1), TEST_PASSED);
}

/* The section of a.py::Class::test[x] has the title Class.test[x]. */
static char *title_of(const char *id)
{
    const char *inside = strstr(id, "::");
    struct buf title = {.max = 4 * KIB};
    bool in_parameters = false;
    for (const char *at = inside ? inside + 2 : id; *at; at++) {
        in_parameters |= *at == '[';
        bool separator = !in_parameters && text_starts_with(at, "::");
        buf_add(&title, separator ? "." : at, 1);
        at += separator;
    }
    return buf_take(&title);
}

static void list_failure(struct scan *scan)
{
    const char *subtest = scan_text(scan, 1);
    const char *id = scan_text(scan, 2);
    cleanup_free char *name = xasprintf("%s%s%s", id, *subtest ? " " : "", subtest);
    struct scanned_test *test =
        strstr(id, "::") ? scan_list_failure(scan, name) : scan_list_stand_in(scan, name);
    test->note_key = title_of(name);
    scan->capture = NULL;
}

static void end(struct scan *scan)
{
    scan->counted.passed = scan_number_before(scan, "passed");
    scan->counted.failed = scan_number_before(scan, "failed") + scan_number_before(scan, "error");
    scan->counted.skipped =
        scan_number_before(scan, "skipped") + scan_number_before(scan, "deselected") +
        scan_number_before(scan, "xfailed") + scan_number_before(scan, "xpassed");
    /* A -r option without `f` leaves the failures out of the summary. */
    if (scan->listed_count == 0)
        list_each (note, &scan->notes)
            scan_list_failure(scan, note->key)->note_key = xstrdup(note->key);
    scan_attach_notes(scan, scan->run_start);
    scan->flag = false;
    scan_end(scan);
}

static const struct line_rule rules[] = {
    {"^=+ test session starts =+$", scan_begin, .then = IN_RUN},
    {"^(?:=+ )?(?:(?:\\d+ (?:subtests )?(?:failed|passed|skipped|deselected|xfailed|xpassed|"
     "warnings?|errors?|rerun)(?:, )?)+|no tests ran) in [\\d.]+(?:s| seconds)\\b",
     end, .then = SCAN_OUTSIDE},
    {"^=+ (?:FAILURES|ERRORS) =+$", .then = IN_SECTIONS},
    {"^=+ short test summary info =+$", .then = IN_SUMMARY},
    {"^=+ (?:warnings summary|PASSES|XFAILURES|XPASSES|slowest .*|tests coverage) =+$",
     .then = IN_PASSES},
    {"^!+ .+ !+$|^INTERNALERROR>", .incomplete = "stopped early"},
    {"^_+ ERROR collecting (.+?) _+$", scan_handle_note, IN_SECTIONS,
     .incomplete = "could not collect every test"},
    {"^_+ (?:ERROR at \\w+ of )?([^_ ].*?|_[^ ].*?) _+$", scan_handle_note, .in = IN_SECTIONS},
    {"^(?:FAILED|ERROR|SUBFAILED(\\(.*?\\)|\\[.*?\\](?: \\(.*?\\))?)) " NODE_ID "(?: - .*)?$",
     list_failure, .in = IN_SUMMARY},
    {"^PASSED (\\S+::.+)", add_summary_pass, .in = IN_SUMMARY},
    {"^" NODE_ID " (?:<- \\S+ )?" OUTCOME "\\b", add_progress, .in = IN_RUN},
    {"^\\[gw\\d+\\] (?:\\[.*?\\] )?" OUTCOME " (.+)", add_parallel_progress, .in = IN_RUN},
    {"^(?=[^\\s:]+\\.\\w+::)" NODE_ID "(?: |$)", scan_handle_group, .in = IN_RUN},
    {"^" OUTCOME "(?: \\(.*\\))? *(?:\\[[ \\d%/]+\\])?$", add_late_progress, .in = IN_RUN},
    {0},
};

const struct test_format pytest_format = {.name = "pytest", .rules = rules};
