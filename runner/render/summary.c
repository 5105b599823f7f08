#include "runner/render/summary.h"

#include "base/text.h"
#include "runner/render/comment.h"
#include "runner/render/markdown.h"
#include "runner/render/render.h"
#include "runner/report/wording.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { SHORT_COMMIT = 7, SHORT_ID = 8, LINKED_PATH_MAX = 300 };

struct page {
    struct buf out;
    const struct outcome *outcome;
    const struct report *report;
    const struct summary_options *options;
    const struct allowance *allowance;
};

static void add_heading(struct page *page)
{
    static const char *const unfinished[] = {
        [STATUS_FAILED] = "❌ Glovebox: review failed",
        [STATUS_PARTIAL] = "⚠️ Glovebox: partial review",
        [STATUS_SKIPPED] = "⏭️ Glovebox: review skipped",
    };
    static const char *const finished[] = {
        [VERDICT_INCONCLUSIVE] = "⚠️ Glovebox: inconclusive",
        [VERDICT_FINDINGS] = "Glovebox",
        [VERDICT_CLEAN] = "✅ Glovebox: no findings",
    };
    enum report_status status = page->outcome->status;
    size_t open = page->outcome->open_findings;
    size_t broken = page->outcome->broken_checks;
    const char *separator = ", ";
    if (page->options->progress) {
        buf_add_text(&page->out, "### ⏳ Glovebox: review in progress");
    } else if (status != STATUS_COMPLETE) {
        buf_printf(&page->out, "### %s", unfinished[status]);
    } else if (page->report->shard) {
        buf_add_text(&page->out, "### Glovebox: shard ");
        markdown_code(&page->out, page->report->shard, SHORT_ID);
        buf_add_text(&page->out, " is done");
    } else {
        buf_printf(&page->out, "### %s", finished[page->outcome->verdict]);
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
    const char *remark = text_or(page->options->progress, page->outcome->reason);
    if (page->options->progress || page->outcome->status != STATUS_COMPLETE) {
        buf_add_text(&page->out, page->options->progress ? "**Now:** " : "**Why:** ");
        markdown_line(&page->out, text_or(remark, "no reason was given"),
                      4 * page->allowance->line);
        buf_add_text(&page->out, "\n\n");
    }
    if (page->outcome->is_only_read && !page->options->progress)
        buf_add_text(&page->out, ONLY_READ "\n\n");
    const struct strings *caveats = &page->outcome->caveats;
    for (size_t i = 0; i < SMALLER(caveats->count, LARGER(page->allowance->items, 1)); i++) {
        buf_add_text(&page->out, "**Caveat:** ");
        markdown_line(&page->out, caveats->items[i], 2 * page->allowance->line);
        buf_add_text(&page->out, "\n\n");
    }
    bool has_head = text_is_hex(report->head);
    if (has_head)
        buf_printf(&page->out, "Commit `%.*s`", SHORT_COMMIT, report->head);
    if (has_head && text_is_hex(report->base))
        buf_printf(&page->out, " against `%.*s`", SHORT_COMMIT, report->base);
    const char *merge = merge_in_words(report->merge.state);
    if (has_head && merge && text_is_hex(report->merge.target))
        buf_printf(&page->out, ", %s `%.*s`", merge, SHORT_COMMIT, report->merge.target);
    if (page->options->run_url)
        buf_printf(&page->out, "%s[run log](%s)", has_head ? " · " : "", page->options->run_url);
    if (has_head || page->options->run_url)
        buf_add_text(&page->out, "\n\n");
    if (page->options->total_cost)
        buf_printf(&page->out, "Total cost of this pull request so far: %s.\n\n",
                   page->options->total_cost);
    if (page->options->is_paused)
        buf_add_text(&page->out,
                     "⏸️ Reviews of new pushes are paused until a maintainer comments "
                     "`/glovebox resume`.\n\n");
}

static const char *comment_url(const struct page *page, const struct finding *finding)
{
    return json_string_value(json_object_get(page->options->comment_urls, finding->id));
}

/* A new string, or NULL. A `..` would lead the link out of the repository. */
static char *source_url(const struct page *page, const struct finding *finding)
{
    const char *commit = finding->side == SIDE_BASE ? page->report->base : page->report->head;
    cleanup_free char *path = markdown_clean(finding->path, LINKED_PATH_MAX);
    if (!page->options->repository_url || !text_is_hex(commit) ||
        finding_group(finding) == GROUP_CLOSED || !text_equal(path, finding->path) ||
        strstr(path, ".."))
        return NULL;
    cleanup_free char *encoded = text_percent_encode(path, "/.-_");
    return xasprintf("%s/blob/%.64s/%s#L%" PRId64 "-L%" PRId64, page->options->repository_url,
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
    if (finding_group(finding) == GROUP_CLOSED)
        buf_printf(&page->out, " · %s\n", standing_names[finding->standing]);
    else
        buf_printf(&page->out, " · %s%s%s\n", evidence_names[finding->evidence],
                   finding->fix_verified ? ", fix verified" : "",
                   finding_is_earlier(finding) ? " · reported earlier" : "");
}

static void add_in_full(struct page *page, const struct finding *finding)
{
    buf_add_text(&page->out, "---\n\n");
    add_title_and_place(page, finding);
    buf_add_text(&page->out, "\n\n");
    comment_add_body(&page->out, page->report, finding, false, page->allowance);
    comment_add_replay(&page->out, finding, page->options->replay_command, page->allowance);
    if (!page->options->takes_commands || !page->allowance->prose || !text_is_hex(finding->id))
        return;
    if (finding->reason && finding->standing == STANDING_SUMMARY) {
        buf_add_text(&page->out, "Not posted inline: ");
        markdown_line(&page->out, finding->reason, page->allowance->line);
        buf_add_text(&page->out, ". ");
    }
    buf_printf(&page->out, "To dismiss it, comment `/glovebox dismiss %.*s`.\n\n", SHORT_ID,
               finding->id);
}

enum section {
    SECTION_NONE,
    SECTION_COMMENTED,
    SECTION_IN_FULL,
    SECTION_PREEXISTING,
    SECTION_CLOSED
};

static enum section section_of(const struct page *page, const struct finding *finding)
{
    switch (finding_group(finding)) {
    case GROUP_OPEN:
        return comment_url(page, finding) || !page->allowance->prose ? SECTION_COMMENTED
                                                                     : SECTION_IN_FULL;
    case GROUP_PREEXISTING:
        return SECTION_PREEXISTING;
    case GROUP_CLOSED:
        return SECTION_CLOSED;
    case GROUP_DROPPED:
    case GROUP_MERGED:
        break;
    }
    return SECTION_NONE;
}

/* With a `fold`, the section is folded away under that label. */
static size_t add_section(struct page *page, enum section section, const char *fold,
                          void (*add)(struct page *, const struct finding *))
{
    size_t count = 0;
    list_each (finding, &page->report->findings)
        count += section_of(page, finding) == section;
    if (count && fold)
        buf_printf(&page->out, "<details><summary>%s: %zu</summary>\n\n", fold, count);
    size_t limit = fold ? page->allowance->items : page->allowance->findings;
    size_t shown = 0;
    list_each (finding, &page->report->findings) {
        if (section_of(page, finding) == section && shown < limit && !page->out.overflowed) {
            add(page, finding);
            shown++;
        }
    }
    comment_end_list(&page->out, count, shown);
    if (count && fold)
        buf_add_text(&page->out, "</details>\n\n");
    return count;
}

char *render_verdict(const struct outcome *outcome, const struct summary_options *options,
                     size_t max)
{
    struct page page = {
        {.max = max, .overflowed = true}, outcome, outcome->report, options, allowances};
    for (; page.allowance < allowances + ALLOWANCE_COUNT && page.out.overflowed; page.allowance++) {
        buf_truncate(&page.out, 0);
        add_heading(&page);
        add_status(&page);
        add_section(&page, SECTION_COMMENTED, NULL, add_entry);
        if (add_section(&page, SECTION_IN_FULL, NULL, add_in_full))
            buf_add_text(&page.out, "---\n\n");
        add_section(&page, SECTION_PREEXISTING, "Faults that were there before this change",
                    add_in_full);
        add_section(&page, SECTION_CLOSED, "Fixed, dismissed or outdated", add_entry);
    }
    return buf_take(&page.out);
}

char *render_summary(const struct outcome *outcome, const struct summary_options *options,
                     size_t max)
{
    cleanup_free char *details = render_details(outcome->report, max / 3);
    cleanup_free char *verdict = render_verdict(outcome, options, max - strlen(details));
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

char *render_markdown(const struct outcome *outcome)
{
    /* Half of what a job summary takes, so that it still fits with a backslash on every line. */
    cleanup_free char *text = render_summary(outcome, &(struct summary_options){0}, MIB / 2);
    return without_workflow_commands(text);
}
