#include "runner/review/changed_lines.h"

#include "base/text.h"
#include "runner/report/lines_run.h"
#include "runner/workbench/measure.h"

#include <stdlib.h>
#include <string.h>

enum { RANGES_TOLD_MAX = 40 };

static json_t *coverage_of(const struct changed_lines *lines, const struct changed_file *file)
{
    json_t *all = NULL;
    for (size_t i = 0; i < lines->checks->count; i++) {
        cleanup_json json_t *one = measure_changed_lines(&lines->measures[i], lines->source, file);
        lines_run_merge(&all, one);
    }
    return all;
}

void changed_lines_tell(struct changed_lines *lines, struct news *news)
{
    cleanup_buf struct buf text = {.max = 64 * KIB};
    size_t run = 0;
    list_each (file, lines->source->change) {
        cleanup_json json_t *coverage = coverage_of(lines, file);
        cleanup_free char *words = lines_not_run_in_words(file->path, coverage, RANGES_TOLD_MAX);
        run += lines_run_count(coverage, true);
        if (lines_run_count(coverage, false))
            buf_printf(&text, "No check has run these changed lines: %s\n", words);
    }
    if (!text.length || text_equal(lines->told, text.data))
        return;
    news_add(news, text.data, run == 0);
    replace_text(&lines->told, buf_take(&text));
}

/* A check that was not measured may have run the file, unless it is only a linter. */
static void withdraw_checks(struct strings *tested_by, const struct changed_lines *lines,
                            const struct changed_file *file)
{
    for (size_t i = 0; i < lines->checks->count; i++) {
        const struct planned_check *check = &lines->checks->items[i];
        cleanup_free char *name = check_name(check->setting);
        cleanup_json json_t *own = measure_changed_lines(&lines->measures[i], lines->source, file);
        for (size_t at = 0; (own || check->runs.is_analysis) && at < tested_by->count; at++) {
            if (text_equal(tested_by->items[at], name)) {
                free(tested_by->items[at]);
                list_remove(tested_by, &tested_by->items[at]);
                break;
            }
        }
    }
}

void changed_lines_record(struct report *report, const struct changed_lines *lines)
{
    const struct change *change = lines->source->change;
    for (size_t i = 0; i < lines->checks->count; i++) {
        cleanup_free char *name = check_name(lines->checks->items[i].setting);
        if (lines->measures[i].failure)
            report_note(report, "The lines that the check `%.100s` runs were not measured: %s.",
                        name, lines->measures[i].failure);
    }
    bool is_all_measured = true;
    for (size_t i = 0; i < change->count; i++) {
        json_t **coverage = &report->files.items[i].coverage;
        json_decref(*coverage);
        *coverage = coverage_of(lines, &change->items[i]);
        is_all_measured &= *coverage || !file_ought_to_run(&change->items[i]);
    }
    if (!is_all_measured || !report_ran_no_line(report))
        return;
    for (size_t i = 0; i < change->count; i++)
        if (lines_run_count(report->files.items[i].coverage, false))
            withdraw_checks(&report->files.items[i].tested_by, lines, &change->items[i]);
}

void changed_lines_free(struct changed_lines *lines)
{
    for (size_t i = 0; i < lines->checks->count; i++)
        record_free(&measure_type, &lines->measures[i]);
    free(lines->measures);
    free(lines->told);
}
