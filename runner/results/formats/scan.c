#include "runner/results/formats/scan.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Rules see only the start of a longer line. */
#define MATCHED_LINE_MAX (2 * KIB)
enum { CONTEXT_LINES = 30, STAND_INS_WITH_CONTEXT_MAX = 100, NUMBER_MAX = 1000000000 };

static const char *current_line(const struct scan *scan)
{
    return scan->lines->items[scan->line];
}

static int64_t bounded_number(const char *digits)
{
    unsigned long long number = isdigit((unsigned char)*digits) ? strtoull(digits, NULL, 10) : 0;
    return (int64_t)SMALLER(number, NUMBER_MAX);
}

const char *scan_text(struct scan *scan, size_t group)
{
    return pattern_group(scan->match, group);
}

int64_t scan_number(struct scan *scan, size_t group)
{
    return bounded_number(scan_text(scan, group));
}

bool scan_equals(struct scan *scan, size_t group, const char *text)
{
    return strcmp(scan_text(scan, group), text) == 0;
}

int64_t scan_number_before(struct scan *scan, const char *word)
{
    const char *line = current_line(scan);
    cleanup_free char *spaced = xasprintf(" %s", word);
    const char *at = strstr(line, spaced);
    while (at && at > line && isdigit((unsigned char)at[-1]))
        at--;
    return at ? bounded_number(at) : 0;
}

int64_t scan_number_after(struct scan *scan, const char *word)
{
    const char *at = strstr(current_line(scan), word);
    return at ? bounded_number(at + strlen(word)) : 0;
}

void scan_mark_incomplete(struct scan *scan, const char *clause)
{
    if (!scan->incomplete)
        scan->incomplete = clause;
}

void scan_begin(struct scan *scan)
{
    if (scan->running)
        scan_mark_incomplete(scan, "did not reach its end");
    scan->recognised = scan->running = true;
}

void scan_count(struct scan *scan, int64_t all, int64_t failed, int64_t skipped)
{
    scan->counted = (struct test_totals){
        .passed = LARGER(all - failed - skipped, 0), .failed = failed, .skipped = skipped};
}

void scan_end_with_counts(struct scan *scan)
{
    scan_count(scan, scan_number(scan, 1), scan_number(scan, 2) + scan_number(scan, 3),
               scan_number(scan, 4));
    scan_end(scan);
}

void scan_end(struct scan *scan)
{
    int64_t failed = scan->counted.failed;
    bool agrees =
        failed <= scan->listed_count && failed >= scan->listed_count - scan->maybe_uncounted;
    scan->miscounted |= !agrees;
    /* With every failure listed, one that was only announced is the same under another name. */
    for (size_t i = scan->run_start; agrees && i < scan->tests.count; i++)
        scan->tests.items[i].dropped |= scan->tests.items[i].announced_only;
    scan->totals.passed += scan->counted.passed;
    scan->totals.failed += failed;
    scan->totals.skipped += scan->counted.skipped;
    scan->failed_runs += failed > 0;
    scan->recognised = true;
    scan->running = false;
    scan->capture = NULL;
    scan->counted = (struct test_totals){0};
    scan->listed_count = scan->maybe_uncounted = 0;
    scan->run_start = scan->tests.count;
    json_decref(scan->announced);
    json_decref(scan->listed);
    scan->announced = json_object();
    scan->listed = json_object();
}

/* A queue is an array whose first item is the index of its head. */
static void enqueue(json_t *queues, const char *key, size_t place)
{
    if (!json_object_get(queues, key))
        json_object_set_new_nocheck(queues, key, json_pack("[i]", 1));
    json_array_append_new(json_object_get(queues, key), json_integer((json_int_t)place));
}

static bool dequeue(size_t *place, json_t *queues, const char *key)
{
    json_t *queue = json_object_get(queues, key);
    json_int_t head = json_integer_value(json_array_get(queue, 0));
    const json_t *item = json_array_get(queue, (size_t)head);
    if (!item)
        return false;
    json_integer_set(json_array_get(queue, 0), head + 1);
    *place = (size_t)json_integer_value(item);
    return true;
}

struct scanned_test *scan_add(struct scan *scan, const char *name, enum test_status status)
{
    scan->capture = NULL;
    if (status == TEST_FAILED)
        enqueue(scan->announced, name, scan->tests.count);
    struct scanned_test *test = list_add(&scan->tests);
    *test = (struct scanned_test){.name = xstrndup(name, strnlen(name, TEST_NAME_MAX)),
                                  .status = status,
                                  .announced_only = status == TEST_FAILED,
                                  .output = {.max = RESULTS_INPUT_MAX}};
    return test;
}

struct scanned_test *scan_list_failure(struct scan *scan, const char *name)
{
    size_t place = 0;
    while (!dequeue(&place, scan->announced, name))
        scan_add(scan, name, TEST_FAILED);
    struct scanned_test *test = &scan->tests.items[place];
    test->announced_only = false;
    scan->listed_count++;
    scan->maybe_uncounted += scan->format->repeats_failures && json_object_get(scan->listed, name);
    json_object_set_new_nocheck(scan->listed, name, json_true());
    scan->capture = &test->output;
    return test;
}

struct scanned_test *scan_list_stand_in(struct scan *scan, const char *name)
{
    struct scanned_test *test = scan_list_failure(scan, name);
    test->stands_for_others = true;
    scan->maybe_uncounted++;
    return test;
}

void scan_add_context(struct scan *scan, struct scanned_test *test)
{
    if (scan->stand_in_count++ >= STAND_INS_WITH_CONTEXT_MAX)
        return;
    for (size_t i = scan->line - SMALLER(scan->line, CONTEXT_LINES); i <= scan->line; i++)
        buf_printf(&test->output, "%.500s\n", scan->lines->items[i]);
}

void scan_keep_line(struct scan *scan)
{
    if (scan->capture)
        buf_printf(scan->capture, "%s\n", current_line(scan));
}

void scan_start_note(struct scan *scan, const char *key)
{
    enqueue(scan->noted, key, scan->notes.count);
    struct scan_note *note = list_add(&scan->notes);
    *note = (struct scan_note){xstrdup(key), {.max = RESULTS_INPUT_MAX}};
    scan->capture = &note->text;
}

void scan_resume_note(struct scan *scan, const char *key)
{
    const json_t *queue = json_object_get(scan->noted, key);
    const json_t *latest = json_array_get(queue, json_array_size(queue) - 1);
    if (latest)
        scan->capture = &scan->notes.items[json_integer_value(latest)].text;
    else
        scan_start_note(scan, key);
}

void scan_attach_notes(struct scan *scan, size_t first)
{
    for (size_t i = first, place = 0; i < scan->tests.count; i++) {
        struct scanned_test *test = &scan->tests.items[i];
        if (test->status != TEST_FAILED || !test->note_key || test->dropped ||
            !dequeue(&place, scan->noted, test->note_key))
            continue;
        const struct buf *text = &scan->notes.items[place].text;
        buf_add(&test->output, buf_text(text), text->length);
    }
    list_each (note, &scan->notes) {
        free(note->key);
        buf_free(&note->text);
    }
    free(TAKE(scan->notes.items));
    scan->notes.count = 0;
    scan->capture = NULL;
    json_decref(scan->noted);
    scan->noted = json_object();
}

size_t scan_indented_depth(struct scan *scan)
{
    return strlen(scan_text(scan, 1)) / 2 - 1;
}

void scan_enter_suite(struct scan *scan, size_t depth, const char *title)
{
    for (size_t i = depth; i < SCAN_DEPTH_MAX; i++)
        replace_text(&scan->suites[i], i == depth ? xstrdup(title) : NULL);
}

char *scan_path(const struct scan *scan, size_t depth, const char *separator, const char *leaf)
{
    struct buf path = {.max = TEST_NAME_MAX};
    if (scan->group)
        buf_printf(&path, "%s%s", scan->group, separator);
    for (size_t i = 0; i < SMALLER(depth, SCAN_DEPTH_MAX); i++)
        if (scan->suites[i])
            buf_printf(&path, "%s%s", scan->suites[i], separator);
    buf_add_text(&path, leaf);
    return buf_take(&path);
}

struct scanned_test *scan_add_nested(struct scan *scan, const char *name, enum test_status status,
                                     size_t depth)
{
    depth = SMALLER(depth, SCAN_DEPTH_MAX);
    bool parent = false;
    bool failure_within = false;
    for (size_t i = scan->tests.count;
         i > scan->run_start && scan->tests.items[i - 1].depth > depth; i--) {
        struct scanned_test *inner = &scan->tests.items[i - 1];
        cleanup_free char *path = xasprintf("%s > %s", name, inner->name);
        replace_text(&inner->name, xstrndup(path, strnlen(path, TEST_NAME_MAX)));
        parent = true;
        failure_within |= inner->status == TEST_FAILED;
    }
    struct scanned_test *test =
        status == TEST_FAILED ? scan_list_failure(scan, name) : scan_add(scan, name, status);
    test->depth = depth;
    test->dropped = parent && status != TEST_FAILED;
    test->parent_of_failure = failure_within;
    scan->maybe_uncounted += parent && status == TEST_FAILED;
    /* Node reports a test file that crashed or did not load as a test of that name. */
    const char *extension = strrchr(name, '.');
    static const char *const scripts[] = {".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", NULL};
    if (status == TEST_FAILED && depth == 0 && !parent && extension && !strchr(name, ' ') &&
        text_index(scripts, extension) >= 0) {
        test->stands_for_others = true;
        scan_add_context(scan, test);
    }
    return test;
}

void scan_handle_group(struct scan *scan)
{
    replace_text(&scan->group, xstrdup(scan_text(scan, 1)));
}

void scan_handle_note(struct scan *scan)
{
    scan_start_note(scan, scan_text(scan, 1));
}

void scan_handle_failure(struct scan *scan)
{
    scan_list_failure(scan, scan_text(scan, 1));
}

void scan_handle_stand_in(struct scan *scan)
{
    scan_list_stand_in(scan, scan_text(scan, 1));
}

static void scan_line(struct scan *scan, struct pattern *const *patterns, size_t count)
{
    const char *line = current_line(scan);
    size_t length = strnlen(line, MATCHED_LINE_MAX);
    for (size_t i = 0; i < count; i++) {
        const struct line_rule *rule = &scan->format->rules[i];
        scan->match = patterns[i];
        if ((rule->in && rule->in != scan->state) || !pattern_find(scan->match, line, length, 0))
            continue;
        if (rule->then)
            scan->state = rule->then;
        if (rule->incomplete)
            scan_mark_incomplete(scan, rule->incomplete);
        if (rule->handle)
            rule->handle(scan);
        else
            scan->capture = NULL;
        return;
    }
    scan_keep_line(scan);
}

void scan_lines(struct scan *out, const struct test_format *format, const struct strings *lines)
{
    *out = (struct scan){.format = format,
                         .lines = lines,
                         .state = SCAN_OUTSIDE,
                         .announced = json_object(),
                         .noted = json_object(),
                         .listed = json_object()};
    LIST_OF(struct pattern *) patterns = {0};
    for (const struct line_rule *rule = format->rules; rule->pattern; rule++)
        *list_add(&patterns) = pattern_compile(rule->pattern);
    for (; out->line < lines->count && out->tests.count <= RESULTS_TESTS_MAX; out->line++)
        scan_line(out, patterns.items, patterns.count);
    if (out->line < lines->count)
        scan_mark_incomplete(out, "has too many tests");
    if (format->finish)
        format->finish(out);
    scan_attach_notes(out, 0);
    if ((out->running || out->listed_count) && !out->may_have_ended)
        scan_mark_incomplete(out, "did not reach its end");
    list_each (pattern, &patterns) {
        out->miscounted |= pattern_gave_up(*pattern);
        pattern_free(*pattern);
    }
    free(patterns.items);
}

void scan_free(struct scan *scan)
{
    list_each (test, &scan->tests) {
        free(test->name);
        free(test->note_key);
        buf_free(&test->output);
    }
    free(scan->tests.items);
    free(scan->group);
    scan_enter_suite(scan, 0, NULL);
    json_decref(scan->announced);
    json_decref(scan->noted);
    json_decref(scan->listed);
}
