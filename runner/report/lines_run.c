#include "runner/report/lines_run.h"

#include "base/text.h"
#include "runner/report/wording.h"

#include <inttypes.h>
#include <string.h>

enum { RANGES_SHOWN_MAX = 5 };

bool line_may_be_code(const char *text, size_t length)
{
    static const char *const starts[] = {"//", "/*", "* ", "*/", "# ", NULL};
    static const char *const words[] = {"", "*", "#", "else", "end", NULL};
    cleanup_free char *line = xstrndup(text, length);
    const char *code = line + strspn(line, " \t{}()[];,");
    for (const char *const *start = starts; *start; start++)
        if (text_starts_with(code, *start))
            return false;
    char *end = line + strlen(line);
    while (end > code && strchr(" \t\r{:", end[-1]))
        *--end = '\0';
    return text_index(words, code) < 0;
}

static const json_t *lines_of(const json_t *coverage, bool has_run)
{
    return json_at(coverage, has_run ? "run" : "not_run");
}

/* 0 past the end, and for what is no line. */
static int64_t line_at(const json_t *lines, size_t index)
{
    int64_t line = json_integer_value(json_array_get(lines, index));
    return line > 0 && line < INT32_MAX ? line : 0;
}

static bool contains(const json_t *lines, int64_t line)
{
    size_t low = 0;
    for (size_t high = json_array_size(lines); low < high;) {
        size_t middle = (low + high) / 2;
        if (line_at(lines, middle) < line)
            low = middle + 1;
        else
            high = middle;
    }
    return line && line_at(lines, low) == line;
}

static json_t *united(const json_t *one, const json_t *other, const json_t *except)
{
    json_t *all = json_array();
    for (size_t i = 0, j = 0; line_at(one, i) || line_at(other, j);) {
        int64_t ours = line_at(one, i);
        int64_t theirs = line_at(other, j);
        int64_t line = ours && theirs ? SMALLER(ours, theirs) : ours + theirs;
        i += ours == line;
        j += theirs == line;
        if (!contains(except, line))
            json_array_append_new(all, json_integer(line));
    }
    return all;
}

void lines_run_merge(json_t **coverage, const json_t *more)
{
    if (!more)
        return;
    cleanup_json json_t *known = *coverage;
    json_t *run = united(lines_of(known, true), lines_of(more, true), NULL);
    *coverage = json_pack("{s:o,s:o}", "run", run, "not_run",
                          united(lines_of(known, false), lines_of(more, false), run));
}

size_t lines_run_count(const json_t *coverage, bool has_run)
{
    return json_array_size(lines_of(coverage, has_run));
}

bool lines_run_lacks(const json_t *coverage, int64_t line)
{
    return contains(lines_of(coverage, false), line);
}

char *lines_not_run_in_words(const char *path, const json_t *coverage, size_t ranges_max)
{
    const json_t *lines = lines_of(coverage, false);
    struct buf text = {.max = 16 * KIB};
    buf_printf(&text, "%s:", path);
    size_t next = 0;
    for (size_t ranges = 0; ranges < ranges_max && line_at(lines, next); ranges++) {
        int64_t first = line_at(lines, next++);
        while (line_at(lines, next) == line_at(lines, next - 1) + 1)
            next++;
        buf_printf(&text, "%s%" PRId64, ranges ? ", " : "", first);
        if (line_at(lines, next - 1) > first)
            buf_printf(&text, "-%" PRId64, line_at(lines, next - 1));
    }
    buf_add_text(&text, line_at(lines, next) ? ", ..." : "");
    return buf_take(&text);
}

static size_t total(const struct report *report, bool has_run)
{
    size_t count = 0;
    list_each (file, &report->files)
        count += lines_run_count(file->coverage, has_run);
    return count;
}

bool report_ran_no_line(const struct report *report)
{
    return total(report, true) == 0 && total(report, false) > 0;
}

static void remark_on_lines(struct strings *out, const struct report *report)
{
    cleanup_strings struct strings places = {0};
    list_each (file, &report->files)
        if (lines_run_count(file->coverage, false))
            *list_add(&places) =
                lines_not_run_in_words(file->path, file->coverage, RANGES_SHOWN_MAX);
    cleanup_free char *names = wording_names(&places);
    size_t run = total(report, true);
    size_t all = run + total(report, false);
    if (all)
        *list_add(out) = xasprintf(
            "The checks ran %zu of %zu measured line%s that this change adds or edits%s%s.", run,
            all, text_plural(all), places.count ? ", but not " : "", names);
}

/* Remarks on a fix whose new tests all pass without it. If any test does show the fix, the others
 * only guard behaviour that stays, and need no remark. */
static void remark_on_new_tests(struct strings *out, const struct report *report)
{
    cleanup_strings struct strings passing = {0};
    list_each (check, &report->checks) {
        const struct test_names *tests = &check->tests;
        if (tests->new_passing_on_base.count < tests->new.count || tests->changed.count ||
            tests->fixed.count)
            return;
        strings_add_all(&passing, &tests->new_passing_on_base);
    }
    cleanup_free char *names = wording_names(&passing);
    if (passing.count && report->claims_fix)
        *list_add(out) =
            xasprintf("The new test%s %s %s without this fix too.", text_plural(passing.count),
                      names, passing.count == 1 ? "passes" : "pass");
}

void report_test_remarks(struct strings *out, const struct report *report)
{
    remark_on_lines(out, report);
    remark_on_new_tests(out, report);
}
