#include "runner/render/summary.h"

#include "base/text.h"
#include "runner/render/comment.h"
#include "runner/render/markdown.h"
#include "runner/render/render.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { SHORT_COMMIT = 7, SHORT_ID = 8, LINKED_PATH_MAX = 300 };

struct page {
    struct buf out;
    const struct report *report;
    const struct summary_setting *setting;
    const struct allowance *allowance;
};

static bool is_hex(const char *text)
{
    return text && *text && !text[strspn(text, "0123456789abcdef")];
}

/* A report from a file may claim more than its own list of files bears out. */
static enum report_status true_status(const struct report *report)
{
    list_each (file, &report->files)
        if (report->status == STATUS_COMPLETE && file_is_gap(file))
            return STATUS_PARTIAL;
    return report->status;
}

static size_t broken_checks(const struct report *report)
{
    size_t count = 0;
    list_each (check, &report->checks)
        count += check_is_broken_by_change(check);
    return count;
}

static void add_heading(struct page *page)
{
    static const char *const unfinished[] = {
        [STATUS_FAILED] = "❌ Glovebox: review failed",
        [STATUS_PARTIAL] = "⚠️ Glovebox: partial review",
        [STATUS_SKIPPED] = "⏭️ Glovebox: review skipped",
    };
    enum report_status status = true_status(page->report);
    size_t open = report_open_findings(page->report);
    size_t broken = broken_checks(page->report);
    const char *separator = ", ";
    if (page->setting->progress) {
        buf_add_text(&page->out, "### ⏳ Glovebox: review in progress");
    } else if (status != STATUS_COMPLETE) {
        buf_printf(&page->out, "### %s", unfinished[status]);
    } else if (page->report->shard) {
        buf_add_text(&page->out, "### Glovebox: shard ");
        markdown_code(&page->out, page->report->shard, SHORT_ID);
        buf_add_text(&page->out, " is done");
    } else {
        buf_add_text(&page->out, open || broken ? "### Glovebox" : "### ✅ Glovebox: no findings");
        separator = ": ";
    }
    if (open)
        buf_printf(&page->out, "%s%zu finding%s", separator, open, text_plural(open));
    if (broken)
        buf_printf(&page->out, "%s%zu failing check%s", open ? ", " : separator, broken,
                   text_plural(broken));
    buf_add_text(&page->out, "\n\n");
}

static void add_status(struct page *page)
{
    const struct report *report = page->report;
    const char *remark = text_or(page->setting->progress, report->reason);
    if (page->setting->progress || true_status(report) != STATUS_COMPLETE) {
        buf_add_text(&page->out, page->setting->progress ? "**Now:** " : "**Why:** ");
        markdown_line(&page->out, text_or(remark, "no reason was given"),
                      4 * page->allowance->line);
        buf_add_text(&page->out, "\n\n");
    }
    bool has_head = is_hex(report->head);
    if (has_head)
        buf_printf(&page->out, "Commit `%.*s`", SHORT_COMMIT, report->head);
    if (has_head && is_hex(report->base))
        buf_printf(&page->out, " against `%.*s`", SHORT_COMMIT, report->base);
    if (page->setting->run_url)
        buf_printf(&page->out, "%s[run log](%s)", has_head ? " · " : "", page->setting->run_url);
    if (has_head || page->setting->run_url)
        buf_add_text(&page->out, "\n\n");
}

static const char *comment_url(const struct page *page, const struct finding *finding)
{
    return json_string_value(json_object_get(page->setting->comment_urls, finding->id));
}

/* A new string, or NULL. A `..` would lead the link out of the repository. */
static char *source_url(const struct page *page, const struct finding *finding)
{
    const char *commit = finding->side == SIDE_BASE ? page->report->base : page->report->head;
    cleanup_free char *path = markdown_clean(finding->path, LINKED_PATH_MAX);
    if (!page->setting->repository_url || !is_hex(commit) || finding->state != FINDING_OPEN ||
        finding->disposition == DISPOSITION_DROPPED || !text_equal(path, finding->path) ||
        strstr(path, ".."))
        return NULL;
    cleanup_free char *encoded = text_percent_encode(path, "/.-_");
    return xasprintf("%s/blob/%.64s/%s#L%" PRId64 "-L%" PRId64, page->setting->repository_url,
                     commit, encoded, finding->start_line, finding->line);
}

static void add_title_and_place(struct page *page, const struct finding *finding)
{
    comment_add_title(&page->out, finding, page->allowance);
    cleanup_free char *source = source_url(page, finding);
    const char *url = text_or(comment_url(page, finding), source);
    cleanup_free char *path = markdown_clean(finding->path, page->allowance->line);
    cleanup_free char *place = xasprintf("%s:%" PRId64, path, finding->line);
    buf_add_text(&page->out, url ? " · [" : " · ");
    markdown_code(&page->out, place, SIZE_MAX);
    if (url)
        buf_printf(&page->out, "](%s)", url);
    if (finding->side == SIDE_BASE)
        buf_add_text(&page->out, " (deleted code)");
}

static void add_entry(struct page *page, const struct finding *finding)
{
    buf_add_text(&page->out, "- ");
    add_title_and_place(page, finding);
    if (finding->state != FINDING_OPEN)
        buf_printf(&page->out, " · %s\n", finding_state_names[finding->state]);
    else if (finding->disposition == DISPOSITION_DROPPED)
        buf_add_text(&page->out, " · outdated\n");
    else
        buf_printf(&page->out, " · %s%s%s\n", evidence_names[finding->evidence],
                   finding->fix_verified ? ", fix verified" : "",
                   finding->earlier ? " · reported earlier" : "");
}

static void add_in_full(struct page *page, const struct finding *finding)
{
    buf_add_text(&page->out, "---\n\n");
    add_title_and_place(page, finding);
    buf_add_text(&page->out, "\n\n");
    comment_add_body(&page->out, page->report, finding, false, page->allowance);
    if (!page->setting->takes_commands || !page->allowance->prose || !is_hex(finding->id))
        return;
    if (finding->reason && finding->disposition == DISPOSITION_SUMMARY) {
        buf_add_text(&page->out, "Not posted inline: ");
        markdown_line(&page->out, finding->reason, page->allowance->line);
        buf_add_text(&page->out, ". ");
    }
    buf_printf(&page->out, "To dismiss it, comment `/glovebox dismiss %.*s`.\n\n", SHORT_ID,
               finding->id);
}

enum group { GROUP_NONE, GROUP_COMMENTED, GROUP_IN_FULL, GROUP_PREEXISTING, GROUP_CLOSED };

static enum group group_of(const struct page *page, const struct finding *finding)
{
    if (finding_is_open(finding))
        return comment_url(page, finding) || !page->allowance->prose ? GROUP_COMMENTED
                                                                     : GROUP_IN_FULL;
    bool dropped = finding->disposition == DISPOSITION_DROPPED;
    if ((dropped && !finding->earlier) || finding->duplicate_of)
        return GROUP_NONE;
    if (dropped || finding->state != FINDING_OPEN)
        return GROUP_CLOSED;
    return finding->evidence == EVIDENCE_PREEXISTING ? GROUP_PREEXISTING : GROUP_NONE;
}

/* With a `fold`, the group is folded away under that label. */
static size_t add_group(struct page *page, enum group group, const char *fold,
                        void (*add)(struct page *, const struct finding *))
{
    size_t count = 0;
    list_each (finding, &page->report->findings)
        count += group_of(page, finding) == group;
    if (count && fold)
        buf_printf(&page->out, "<details><summary>%s: %zu</summary>\n\n", fold, count);
    size_t limit = fold ? page->allowance->items : page->allowance->findings;
    size_t shown = 0;
    list_each (finding, &page->report->findings) {
        if (group_of(page, finding) == group && shown < limit && !page->out.overflowed) {
            add(page, finding);
            shown++;
        }
    }
    comment_end_list(&page->out, count, shown);
    if (count && fold)
        buf_add_text(&page->out, "</details>\n\n");
    return count;
}

char *render_verdict(const struct report *report, const struct summary_setting *setting, size_t max)
{
    struct page page = {{.max = max, .overflowed = true}, report, setting, allowances};
    for (; page.allowance < allowances + ALLOWANCE_COUNT && page.out.overflowed; page.allowance++) {
        buf_truncate(&page.out, 0);
        add_heading(&page);
        add_status(&page);
        add_group(&page, GROUP_COMMENTED, NULL, add_entry);
        if (add_group(&page, GROUP_IN_FULL, NULL, add_in_full))
            buf_add_text(&page.out, "---\n\n");
        add_group(&page, GROUP_PREEXISTING, "Faults that were there before this change",
                  add_in_full);
        add_group(&page, GROUP_CLOSED, "Fixed, dismissed or outdated", add_entry);
    }
    return buf_take(&page.out);
}

char *render_summary(const struct report *report, const struct summary_setting *setting, size_t max)
{
    cleanup_free char *details = render_details(report, max / 3);
    cleanup_free char *verdict = render_verdict(report, setting, max - strlen(details));
    return xasprintf("%s%s", verdict, details);
}

/* This format is also printed, and Actions reads `##[` anywhere and `::` after any white space as a
 * command, in a code block too. */
static char *without_workflow_commands(const char *text)
{
    struct buf out = {.max = 2 * strlen(text)};
    bool line_is_blank = true;
    for (const char *at = text; *at; at++) {
        if ((line_is_blank && *at == ':') || (at - text >= 2 && text_starts_with(at - 2, "##[")))
            buf_add_char(&out, '\\');
        buf_add_char(&out, *at);
        line_is_blank = *at == '\n' || (line_is_blank && !isgraph((unsigned char)*at));
    }
    return buf_take(&out);
}

char *render_markdown(const struct report *report)
{
    /* Half of what a job summary takes, so that it still fits with a backslash on every line. */
    cleanup_free char *text = render_summary(report, &(struct summary_setting){0}, MIB / 2);
    return without_workflow_commands(text);
}
