/* One format's pass over a check's output.
 *
 * A format is a table of rules. For each line, the first rule that matches calls its handler; a
 * line that matches none is added to the output of the latest failure or note. Every format reads
 * all the lines, since one check may run several tools, and its tests count only if it met a line
 * that is unmistakably its own (scan_begin or scan_end).
 *
 * Many tools name a failure twice: briefly as it happens, then in a listing with its output. The
 * first is `announced`, which fixes its place among tests of the same name. The second is `listed`,
 * and only those are compared with the tool's own count at scan_end. */
#pragma once

#include "base/buf.h"
#include "base/json.h"
#include "runner/common/pattern.h"
#include "runner/results/results.h"

enum { SCAN_DEPTH_MAX = 16, SCAN_OUTSIDE = 1 /* the first state; a format adds its own */ };

struct scan;

struct line_rule {
    const char *pattern; /* NULL ends a table */
    void (*handle)(struct scan *scan);
    int in;   /* the only state in which it applies, or 0 */
    int then; /* the state that it leads to, or 0 */
    /* If set, a matching line makes the results incomplete, and this clause says why. */
    const char *incomplete;
};

struct test_format {
    const char *name;
    const struct line_rule *rules;
    void (*finish)(struct scan *scan); /* after the last line; may be NULL */
    bool repeats_failures;             /* it lists a test once for each of its errors */
};

struct scanned_test {
    char *name;
    enum test_status status;
    bool stands_for_others;
    bool announced_only;
    bool dropped;
    /* A test within it failed, so it is kept only if it has output of its own. */
    bool parent_of_failure;
    size_t depth;
    char *note_key; /* the note that has its output, or NULL */
    struct buf output;
};

/* Output that a tool prints apart from the line that names the failure. */
struct scan_note {
    char *key;
    struct buf text;
};

struct scan {
    const struct test_format *format;
    const struct strings *lines;
    size_t line;
    struct pattern *match;
    int state;

    /* Scratch fields. Each format says what it keeps in `count`, `planned` and `flag`. */
    char *group; /* the current file, class or package */
    char *suites[SCAN_DEPTH_MAX];
    int64_t count;
    int64_t planned;
    int64_t missing[SCAN_DEPTH_MAX]; /* by depth: tests that were planned, less those seen */
    bool flag;
    struct test_totals counted; /* of the current run, which scan_end takes */

    LIST_OF(struct scanned_test) tests;
    LIST_OF(struct scan_note) notes;
    json_t *announced;       /* name to a queue of indexes in `tests` */
    json_t *noted;           /* key to a queue of indexes in `notes` */
    json_t *listed;          /* the names of this run's listed failures */
    struct buf *capture;     /* where unmatched lines go, or NULL */
    size_t run_start;        /* the index of the current run's first test */
    int64_t listed_count;    /* of this run */
    int64_t maybe_uncounted; /* how many of those the tool may leave out of its count */
    size_t stand_in_count;
    int64_t failed_runs;
    bool recognised;
    bool running;
    bool lacks_totals;
    bool hides_passes; /* some passed tests were not named, and the totals do not show it */
    struct test_totals totals;
    const char *incomplete; /* as a rule's */
    bool miscounted;
    bool may_hide_subtests;
    /* The output stops where a hand-written harness, or a test program run by itself, may end. */
    bool may_have_ended;
};

/* Runs the format over the lines. */
void scan_lines(struct scan *out, const struct test_format *format, const struct strings *lines);
void scan_free(struct scan *scan);

/* A capture group of the rule's match, as text or as a number; "" and 0 if it took no part. */
NEVER_NULL const char *scan_text(struct scan *scan, size_t group);
int64_t scan_number(struct scan *scan, size_t group);
bool scan_equals(struct scan *scan, size_t group, const char *text);
/* The number that the line has before this word, as in "2 failed", or after it, as in "errors=2".
 */
int64_t scan_number_before(struct scan *scan, const char *word);
int64_t scan_number_after(struct scan *scan, const char *word);

/* A run of the tool starts, and must reach scan_end. */
void scan_begin(struct scan *scan);
/* Sets `counted` for a tool that states how many tests there were, but not how many passed. */
void scan_count(struct scan *scan, int64_t all, int64_t failed, int64_t skipped);
/* The run has ended with the totals in `counted`. */
void scan_end(struct scan *scan);
/* A handler that calls scan_count and scan_end. Capture groups 1 to 4 count all tests, failures,
 * errors and skips. */
void scan_end_with_counts(struct scan *scan);
void scan_mark_incomplete(struct scan *scan, const char *clause);

/* These return the test, which stays valid until the next is added. A failure that is added is
 * only announced. The lines after one that is listed become its output. */
struct scanned_test *scan_add(struct scan *scan, const char *name, enum test_status status);
struct scanned_test *scan_list_failure(struct scan *scan, const char *name);
/* The same for a stand-in: a file or program that failed as a whole, and so stands for its tests.
 * The tool may not count it. */
struct scanned_test *scan_list_stand_in(struct scan *scan, const char *name);
/* Gives the test this line and those before it as its output. */
void scan_add_context(struct scan *scan, struct scanned_test *test);
/* Adds this line to the output that was being captured, and goes on capturing. */
void scan_keep_line(struct scan *scan);

/* The following lines go to a new note, or to the end of the latest with this key. */
void scan_start_note(struct scan *scan, const char *key);
void scan_resume_note(struct scan *scan, const char *key);
/* Appends to each failure, from index `first` on, the first unused note with its key. Then it drops
 * all notes. */
void scan_attach_notes(struct scan *scan, size_t first);

/* The depth of a line whose group 1 is its indentation: two spaces a level, and two at depth 0. */
size_t scan_indented_depth(struct scan *scan);
/* For tools that print a suite's title before its tests. scan_path gives a new string: the group,
 * the titles above `depth` and `leaf`. */
void scan_enter_suite(struct scan *scan, size_t depth, const char *title);
NEVER_NULL char *scan_path(const struct scan *scan, size_t depth, const char *separator,
                           const char *leaf);
/* For tools that print a suite's result after its tests: adds a result, and puts its name before
 * those of the deeper ones that precede it. A suite is dropped unless it failed. */
struct scanned_test *scan_add_nested(struct scan *scan, const char *name, enum test_status status,
                                     size_t depth);

/* Ready-made handlers. They take capture group 1 as the new `group`, as a note's key, as a listed
 * failure's name, or as a stand-in's name. */
void scan_handle_group(struct scan *scan);
void scan_handle_note(struct scan *scan);
void scan_handle_failure(struct scan *scan);
void scan_handle_stand_in(struct scan *scan);

extern const struct test_format automake_format, cargo_format, ctest_format, go_format,
    gradle_format, jest_format, meson_format, minitest_format, mocha_format, node_format,
    pytest_format, rspec_format, surefire_format, tap_format, unittest_format, vitest_format;
