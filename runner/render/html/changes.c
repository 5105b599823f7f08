/* Every changed file, and its diff with the findings in place.
 *
 * A browser does not lay out what is folded, so the page stays quick if few lines start unfolded.
 */
#include "base/text.h"
#include "runner/finding/lines.h"
#include "runner/render/html/sections.h"
#include "runner/report/lines_run.h"
#include "runner/report/wording.h"

#include <inttypes.h>
#include <string.h>

/* Diffs leave this much of the section's room for the list of the remaining files. */
#define FILE_LIST_ROOM (2 * MIB)

enum { FILES_SHOWN_MAX = 5000, UNFOLDED_FILES_MAX = 30, UNFOLDED_LINES_MAX = 500 };

enum file_group {
    FILES_WITH_FINDINGS,
    FILES_NOT_REVIEWED,
    FILES_REVIEWED,
    FILES_LEFT_OUT,
    GROUP_COUNT
};

struct changes {
    struct html *html;
    const struct page *page;
    json_t *findings; /* by path, the indexes of those that belong in its diff */
    bool has_diffs;
    size_t files_shown;
    int64_t unfolded_lines;
};

/* One line of a patch. */
struct row {
    char origin;
    int64_t number[SIDE_COUNT]; /* 0 if it is not on that side */
    bool did_not_run;
};

/* An earlier finding may still have the line numbers of another commit. */
static bool belongs_in_diff(const struct report *report, const struct finding *finding)
{
    const char *commit = finding->side == SIDE_BASE ? report->base : report->head;
    return finding_group(finding) <= GROUP_PREEXISTING &&
           (!finding->commit || text_equal(finding->commit, commit));
}

static json_t *findings_by_path(const struct report *report)
{
    json_t *paths = json_object();
    size_t count = 0;
    list_each (finding, &report->findings) {
        if (!belongs_in_diff(report, finding) || count++ >= FINDINGS_SHOWN_MAX)
            continue;
        if (!json_object_get(paths, finding->path))
            json_object_set_new_nocheck(paths, finding->path, json_array());
        json_array_append_new(json_object_get(paths, finding->path),
                              json_integer(finding - report->findings.items));
    }
    return paths;
}

static size_t index_at(const json_t *indexes, size_t position)
{
    return (size_t)json_integer_value(json_array_get(indexes, position));
}

static bool is_in_finding(const struct changes *changes, const json_t *indexes,
                          const struct row *row)
{
    for (size_t i = 0; i < json_array_size(indexes); i++) {
        const struct finding *finding =
            &changes->page->report->findings.items[index_at(indexes, i)];
        int64_t number = row->number[finding->side];
        if (number && number >= finding->start_line && number <= finding->line)
            return true;
    }
    return false;
}

static void add_findings_after(struct changes *changes, const json_t *indexes,
                               const struct row *row)
{
    const struct page *page = changes->page;
    size_t shown = 0;
    for (size_t i = 0; i < json_array_size(indexes); i++) {
        size_t index = index_at(indexes, i);
        const struct finding *finding = &page->report->findings.items[index];
        if (page->in_diff[index] || !finding->line || row->number[finding->side] != finding->line ||
            !html_admit(changes->html, &shown, FINDINGS_SHOWN_MAX))
            continue;
        page->in_diff[index] = true;
        html_add_finding(changes->html, page, finding, true);
    }
}

static struct row next_row(int64_t next[SIDE_COUNT], const char *line)
{
    struct row row = {.origin = *line};
    if (*line == '@') {
        next[SIDE_BASE] = hunk_start(line, '-');
        next[SIDE_HEAD] = hunk_start(line, '+');
    }
    if (*line == ' ' || *line == '-')
        row.number[SIDE_BASE] = next[SIDE_BASE]++;
    if (*line == ' ' || *line == '+')
        row.number[SIDE_HEAD] = next[SIDE_HEAD]++;
    return row;
}

static void add_number(struct html *html, int64_t number)
{
    if (number)
        html_markup(html, "<i>%" PRId64 "</i>", number);
    else
        html_markup(html, "<i></i>");
}

static void add_row(struct html *html, const struct row *row, const char *line, bool in_finding)
{
    bool is_code = strchr(" +-", row->origin);
    const char *kind = row->origin == '+' ? " added" : row->origin == '-' ? " deleted" : "";
    html_markup(html, "<div class=\"row%s%s%s\">", is_code ? kind : " hunk",
                row->did_not_run ? " unrun" : "", in_finding ? " fault" : "");
    add_number(html, row->number[SIDE_BASE]);
    add_number(html, row->number[SIDE_HEAD]);
    html_markup(html, "<b>%s</b>", row->origin == '+' ? "+" : row->origin == '-' ? "−" : "");
    size_t length = strcspn(line + is_code, "\n");
    bool ends_in_return = length > 0 && line[is_code + length - 1] == '\r';
    cleanup_free char *text = xstrndup(line + is_code, length - ends_in_return);
    html_markup(html, "<code>");
    html_text(html, text, HTML_BLOCK_MAX);
    html_markup(html, "%s</code>%s</div>\n", ends_in_return ? "<span class=\"cut\">CR</span>" : "",
                row->did_not_run ? "<em>not run</em>" : "");
}

static void add_patch(struct changes *changes, const struct file_coverage *file)
{
    struct html *html = changes->html;
    const json_t *indexes = json_object_get(changes->findings, file->path);
    int64_t next[SIDE_COUNT] = {1, 1};
    size_t count = 0;
    size_t shown = 0;
    html->limit -= FILE_LIST_ROOM;
    for (const char *line = file->diff.patch; *line; line = text_next_line(line), count++) {
        if (!html_admit(html, &shown, SIZE_MAX))
            continue;
        struct row row = next_row(next, line);
        row.did_not_run = lines_run_lacks(file->coverage, row.number[SIDE_HEAD]);
        add_row(html, &row, line, is_in_finding(changes, indexes, &row));
        add_findings_after(changes, indexes, &row);
    }
    html->limit += FILE_LIST_ROOM;
    html_omitted(html, count, shown, "line");
    if (file->diff.lines_cut)
        html_remark(html, "The report had no room for the last %" PRId64 " line%s of this diff.",
                    file->diff.lines_cut, text_plural((size_t)file->diff.lines_cut));
    else if (!count)
        html_remark(html, "No line changed.");
}

static void add_file_heading(const struct changes *changes, const struct file_coverage *file)
{
    struct html *html = changes->html;
    html_code(html, file->path, HTML_LINE_MAX);
    if (!file->reviewed) {
        html_markup(html, " <span class=\"badge %s\">",
                    tone_classes[file_is_gap(file) ? TONE_WARNING : TONE_PLAIN]);
        html_text(html, left_out_in_words(file->reason), HTML_LINE_MAX);
        html_markup(html, "</span>");
    }
    html_markup(html, " <span class=\"quiet\">");
    if (file->diff.patch) {
        html_markup(html, "+%" PRId64 " −%" PRId64 " ", file->diff.added, file->diff.deleted);
        html_text(html, file->diff.remarks, HTML_LINE_MAX);
    } else if (file->old_path) {
        html_markup(html, "renamed from ");
        html_code(html, file->old_path, HTML_LINE_MAX);
    }
    if (lines_run_count(file->coverage, false))
        html_markup(html, " · %zu not run", lines_run_count(file->coverage, false));
    if (file->diff.lines_cut)
        html_markup(html, " · the diff is cut");
    else if (!file->diff.patch && changes->has_diffs)
        html_markup(html, "%sno diff in the report", file->old_path ? " · " : "");
    html_markup(html, "</span>");
}

static void add_file(struct changes *changes, const struct file_coverage *file, bool may_unfold)
{
    struct html *html = changes->html;
    if (!file->diff.patch) {
        html_markup(html, "<p class=\"card file\">");
        add_file_heading(changes, file);
        html_markup(html, "</p>\n");
        return;
    }
    int64_t lines = (int64_t)text_line_count(file->diff.patch);
    bool unfolded = json_object_get(changes->findings, file->path) ||
                    (may_unfold && changes->unfolded_lines + lines <= UNFOLDED_LINES_MAX);
    changes->unfolded_lines += unfolded ? lines : 0;
    html_markup(html, "<details class=\"card file\"%s><summary>", unfolded ? " open" : "");
    add_file_heading(changes, file);
    html_markup(html, "</summary>\n");
    add_patch(changes, file);
    html_markup(html, "</details>\n");
}

static enum file_group group_of(const struct changes *changes, const struct file_coverage *file)
{
    if (json_object_get(changes->findings, file->path))
        return FILES_WITH_FINDINGS;
    return file->reviewed      ? FILES_REVIEWED
           : file_is_gap(file) ? FILES_NOT_REVIEWED
                               : FILES_LEFT_OUT;
}

/* A large group is folded as a whole, so that the keyboard can pass it in one step. */
static void add_group(struct changes *changes, enum file_group group)
{
    static const char *const labels[] = {"Files with findings", "Files that were not reviewed",
                                         "Reviewed files", "Files that were left out"};
    struct html *html = changes->html;
    const struct report *report = changes->page->report;
    size_t count = 0;
    list_each (file, &report->files)
        count += group_of(changes, file) == group;
    if (!count)
        return;
    bool unfolded = group == FILES_WITH_FINDINGS || count <= UNFOLDED_FILES_MAX;
    html_markup(html, "<details class=\"group\"%s><summary>%s: ", unfolded ? " open" : "",
                labels[group]);
    html_count(html, (int64_t)count, NULL);
    html_markup(html, "</summary>\n");
    size_t shown_before = changes->files_shown;
    list_each (file, &report->files)
        if (group_of(changes, file) == group &&
            html_admit(html, &changes->files_shown, FILES_SHOWN_MAX))
            add_file(changes, file, unfolded && group != FILES_LEFT_OUT);
    html_omitted(html, count, changes->files_shown - shown_before, "file");
    html_markup(html, "</details>\n");
}

static void add_words(struct html *html, const char *label, const char *text)
{
    if (text_is_blank(text))
        return;
    html_markup(html, "<div class=\"said\"><p class=\"label\">%s</p>", label);
    html_prose(html, text);
    html_markup(html, "</div>\n");
}

void html_add_changes(struct html *html, const struct page *page)
{
    add_words(html, "The whole change, in the words of an earlier review",
              page->report->earlier_summary.text);
    add_words(html,
              report_unchanged_files(page->report) ? "The latest push, in the model’s words"
                                                   : "In the model’s words",
              page->report->summary);
    cleanup_json json_t *findings = findings_by_path(page->report);
    struct changes changes = {.html = html, .page = page, .findings = findings};
    bool any_reviewed = false;
    list_each (file, &page->report->files) {
        changes.has_diffs |= file->diff.patch != NULL;
        any_reviewed |= file->reviewed;
    }
    if (!page->report->files.count)
        html_remark(html, "The report lists no changed file.");
    else if (!changes.has_diffs)
        html_remark(html, "This report holds no diff%s.",
                    any_reviewed ? ", as older versions of Glovebox recorded none. Each finding "
                                   "is shown above, with the lines that it quotes"
                                 : "");
    for (enum file_group group = 0; group < GROUP_COUNT; group++)
        add_group(&changes, group);
}
