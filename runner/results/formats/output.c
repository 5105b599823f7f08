/* Cleans a check's output, has every format read it, and joins what they found.
 *
 * A task runner may put a label before each line, and mix the lines of several tasks. So the lines
 * with one label are first read as an output of their own. If a test tool is recognised there, they
 * are a task's. Otherwise the label was only a word such as "error:", and they stay where they are.
 */
#include "base/text.h"
#include "runner/results/collect.h"
#include "runner/results/formats/scan.h"

#include <string.h>

enum { LABELS_MAX = 500 };

/* As in "web:test: ", "packages/web test: ", "[web] " and "web-1  | ". Maven's levels, pytest's
 * workers, CTest's numbers and a place in a file look alike, and are read with their lines. */
#define LABEL                                                                                        \
    "^((?!(?:\\S*:)?\\d+:)[\\w@.][\\w@./#:-]{0,100}(?:(?<!:) [\\w:-]{1,40})?:|"                      \
    "(?:➤ YN\\d+: )?\\[(?!INFO|WARN|ERROR|DEBUG|gw\\d)[^\\]]{1,100}\\]:?|[\\w.-]{1,100} +\\|)(?: " \
    "|$)"

/* Colours and cursor movements, links and titles, and the first half of CRLF. */
#define ESCAPES "\\e(?:\\[[0-?]*+[ -/]*+[@-~]|\\][^\\a\\e\\n]*+(?:\\a|\\e\\\\)|\\(B)|\\r(?=\\n)"

static const struct test_format *const formats[] = {
    &automake_format, &cargo_format, &ctest_format,    &go_format,
    &gradle_format,   &jest_format,  &meson_format,    &minitest_format,
    &mocha_format,    &node_format,  &pytest_format,   &rspec_format,
    &surefire_format, &tap_format,   &unittest_format, &vitest_format,
};

static void count_failed_command(struct scan *scan)
{
    scan->count++;
}

/* npm, make and `sh -x` print the command that they run. */
static void note_command(struct scan *scan)
{
    scan_start_note(scan, scan->lines->items[scan->line]);
    scan->capture = NULL;
}

static void note_no_tests(struct scan *scan)
{
    scan->flag = true;
}

static void note_early_death(struct scan *scan)
{
    scan->planned = 1;
}

static void join_commands(struct scan *scan)
{
    struct buf commands = {.max = 64 * KIB};
    list_each (note, &scan->notes)
        buf_printf(&commands, "%s\n", note->key);
    scan->group = buf_take(&commands);
}

/* Failures of the check's other programs, which no failed test explains. In this scan, `count` is
 * the number of failed commands, `flag` says that a tool found no tests, `planned` that a program
 * lacked a setting or a service, and `group` ends up with the commands that were printed. */
static const struct line_rule surrounding_rules[] = {
    {"^(?:No tests? (?:files )?(?:were )?(?:found|defined)|\\[INFO\\] (?:No tests to run|Tests are "
     "skipped)|"
     "\\? +\\t\\S+\\t\\[no test files\\]|no packages to test|"
     "make: Nothing to be done for .(?:tests?|check).\\.$)",
     .handle = note_no_tests},
    {"^[^\\s:]+:\\d+(?::\\d+)?: (?:fatal )?error\\b|^\\S+(?: -|:) error TS\\d+|^collect2: error",
     .incomplete = "a compiler or checker reported an error"},
    {"^✖ \\d+ problems? \\([1-9]", .incomplete = "a linter reported an error"},
    {"^(?:FAIL Required test coverage|Jest: .* threshold|ERROR: Coverage for)",
     .incomplete = "the coverage is too low"},
    {"^(?:\\S*/)?(?:ba)?sh: (?:line )?\\d+: +(?:\\S+: (?:command )?not found|\\d+ "
     "(?:Segmentation fault|Aborted|Killed))",
     .incomplete = "a command was missing or crashed"},
    {"^(?:make: \\*\\*\\* \\[|npm (?:error|ERR!) Lifecycle script )",
     .handle = count_failed_command},
    {"^(?:E "
     "+)?(?:KeyError|ImportError|\\S*(?:Configur|Connect|Operational|Validation)\\w*)\\b|"
     "ECONNREFUSED|Connection refused|"
     "unbound variable|parameter (?:null or )?not set|\\b[A-Z]+_[A-Z_]+\\b.{0,30}\\b(?:not set|not "
     "defined|must be set|required|missing)",
     .handle = note_early_death},
    {"^[>$+] \\S|^(?:\\S+ ){0,4}(?:pytest|unittest|jest|vitest|mocha|rspec|ctest|go test|cargo "
     "test)\\b",
     .handle = note_command},
    {0},
};

static const struct test_format surroundings = {.rules = surrounding_rules,
                                                .finish = join_commands};

static void split_lines(struct strings *lines, const char *bytes, size_t length)
{
    cleanup_pattern struct pattern *escapes = pattern_compile(ESCAPES);
    cleanup_free char *repaired = text_repair(bytes, length);
    cleanup_free char *text = pattern_replace(escapes, repaired, "");
    char *rest = text;
    for (char *line; lines->count <= RESULTS_LINES_MAX && (line = strsep(&rest, "\r\n"));) {
        size_t end = strlen(line);
        while (end && (line[end - 1] == ' ' || line[end - 1] == '\t'))
            line[--end] = '\0';
        strings_add(lines, line);
    }
}

static void add_scan(struct test_results *out, const struct scan *scan, const char *label)
{
    const char *name = scan->format->name;
    int64_t named_passes = 0;
    strings_add_once(&out->formats, name);
    list_each (test, &scan->tests) {
        const char *output = buf_text(&test->output);
        cleanup_free char *whole = xasprintf("%s %s", label, test->name);
        named_passes += test->status == TEST_PASSED;
        if (!test->dropped && !(test->parent_of_failure && text_is_blank(output)))
            results_add(out, whole, test->status, test->stands_for_others, output);
    }
    if (scan->incomplete)
        results_mark_unfinished(out, "%s %s", name, scan->incomplete);
    if (scan->may_have_ended)
        results_mark_incomplete(out, true, "%s did not reach its end", name);
    if (scan->miscounted)
        results_mark_incomplete(out, false, "%s counts other failures than it names", name);
    out->may_hide_subtests |= scan->may_hide_subtests;
    out->totals.passed += scan->totals.passed;
    out->totals.failed += scan->totals.failed;
    out->totals.skipped += scan->totals.skipped;
    out->names_passes &= !scan->hides_passes && (!scan->running || scan->may_have_ended) &&
                         named_passes >= scan->totals.passed;
    out->has_totals &= !scan->lacks_totals && !scan->running;
}

/* The lines of one task, or all the others. */
struct stream {
    const char *label;
    struct strings lines;
    LIST_OF(struct scan) scans; /* of the formats that were recognised */
};

struct streams {
    struct stream *items;
    size_t count;
};

static void scan_stream(struct stream *stream)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct scan scan;
        scan_lines(&scan, formats[i], &stream->lines);
        if (scan.recognised)
            *list_add(&stream->scans) = scan;
        else
            scan_free(&scan);
    }
}

static void stream_free(struct stream *stream)
{
    list_each (scan, &stream->scans)
        scan_free(scan);
    free(stream->scans.items);
    strings_free(&stream->lines);
}

/* A new object, with the indexes of each label's lines. */
static json_t *find_labels(const struct strings *lines)
{
    cleanup_pattern struct pattern *label = pattern_compile(LABEL);
    json_t *labels = json_object();
    list_each (line, lines) {
        if (!pattern_find(label, *line, strlen(*line), 0))
            continue;
        const char *name = pattern_group(label, 1);
        if (!json_object_get(labels, name))
            json_object_set_new(labels, name, json_array());
        json_array_append_new(json_object_get(labels, name), json_integer(line - lines->items));
    }
    return labels;
}

/* Adds a stream for each task that ran a test tool, and one with the rest of `lines`. */
static void divide(struct streams *out, json_t *labels, const struct strings *lines)
{
    cleanup_free bool *taken = xcalloc(lines->count, sizeof *taken);
    size_t tried = 0;
    const char *label = NULL;
    const json_t *indexes = NULL;
    json_object_foreach (labels, label, indexes) {
        if (json_array_size(indexes) < 2 || !lines->items || tried++ >= LABELS_MAX)
            continue;
        struct stream task = {.label = label};
        for (size_t i = 0; i < json_array_size(indexes); i++) {
            const char *rest =
                lines->items[json_integer_value(json_array_get(indexes, i))] + strlen(label);
            strings_add(&task.lines, rest + (*rest == ' '));
        }
        scan_stream(&task);
        for (size_t i = 0; task.scans.count && i < json_array_size(indexes); i++)
            taken[json_integer_value(json_array_get(indexes, i))] = true;
        if (task.scans.count)
            *list_add(out) = task;
        else
            stream_free(&task);
    }
    struct stream *rest = list_add(out);
    rest->label = "";
    list_each (line, lines)
        if (!taken[line - lines->items])
            strings_add(&rest->lines, *line);
    scan_stream(rest);
}

void results_from_output(struct test_results *out, const char *bytes, size_t length)
{
    *out = (struct test_results){.names_passes = true, .has_totals = true};
    cleanup_strings struct strings lines = {0};
    split_lines(&lines, bytes, SMALLER(length, RESULTS_INPUT_MAX));
    bool is_cut = length > RESULTS_INPUT_MAX || lines.count > RESULTS_LINES_MAX;
    list_each (line, &lines)
        is_cut |= text_starts_with(*line, "[... ") && text_ends_with(*line, " bytes left out ...]");
    if (is_cut)
        results_mark_unfinished(out, "the output is too long to read; make the check print less");

    cleanup_json json_t *labels = find_labels(&lines);
    struct streams streams = {0};
    divide(&streams, labels, &lines);
    int64_t failed_runs = 0;
    list_each (stream, &streams) {
        /* The label is needed only to tell the tests of several tasks apart. */
        if (streams.count > 2 && *stream->label)
            strings_add(&out->labels, stream->label);
        list_each (scan, &stream->scans) {
            add_scan(out, scan, streams.count > 2 ? stream->label : "");
            failed_runs += scan->failed_runs;
        }
        CLEANUP(scan_free) struct scan around;
        scan_lines(&around, &surroundings, &stream->lines);
        if (around.incomplete)
            results_mark_incomplete(out, true, "%s", around.incomplete);
        out->failed_commands += around.count;
        out->suggests_tests |= around.planned > 0;
        out->found_none |= around.flag;
        results_note_script(out, around.group);
        stream_free(stream);
    }
    free(streams.items);
    if (out->failed_commands > LARGER(failed_runs, 1))
        results_mark_incomplete(out, true, "a command failed that names no tests");
    out->names_passes &= out->formats.count > 0;
    out->has_totals &= out->formats.count > 0;
    results_finish(out);
}
