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
    const struct summary_parts *parts;
    const struct allowance *allowance;
};

/* The sign follows `blocks`: a cross if the merge is blocked, and a tick only if it is clean. */
static void add_heading(struct page *page)
{
    static const char *const unfinished[] = {[STATUS_FAILED] = "review failed",
                                             [STATUS_PARTIAL] = "partial review",
                                             [STATUS_SKIPPED] = "review skipped"};
    static const char *const signs[] = {
        [VERDICT_INCONCLUSIVE] = "⚠️ ", [VERDICT_FINDINGS] = "", [VERDICT_CLEAN] = "✅ "};
    const struct outcome *outcome = page->outcome;
    struct buf *out = &page->out;
    const char *sign = outcome->blocks.count ? "❌ " : signs[outcome->verdict];
    const char *separator = ", ";
    if (page->options->progress) {
        buf_add_text(out, "### ⏳ Glovebox: review in progress");
    } else if (outcome->status != STATUS_COMPLETE) {
        buf_printf(out, "### %sGlovebox: %s", page->report->leaves_check ? "⏭️ " : sign,
                   unfinished[outcome->status]);
    } else if (page->report->shard) {
        buf_printf(out, "### %sGlovebox: shard ", outcome->blocks.count ? sign : "");
        markdown_code(out, page->report->shard, SHORT_ID);
        buf_add_text(out, " is done");
    } else if (outcome->verdict != VERDICT_FINDINGS) {
        buf_printf(out, "### %sGlovebox: %s", sign,
                   outcome->verdict == VERDICT_CLEAN ? "no findings" : "inconclusive");
    } else {
        buf_printf(out, "### %sGlovebox: ", sign);
        separator = "";
    }
    cleanup_free char *counts = wording_counts(outcome);
    buf_printf(out, "%s%s\n\n", *counts ? separator : "", counts);
}

static void add_labelled(struct page *page, const char *label, const char *text, size_t max)
{
    buf_printf(&page->out, "**%s:** ", label);
    markdown_line(&page->out, text, max);
    buf_add_text(&page->out, "\n\n");
}

static void add_status(struct page *page)
{
    const struct outcome *outcome = page->outcome;
    size_t max = 4 * page->allowance->line;
    if (page->options->progress) {
        add_labelled(page, "Now", page->options->progress, max);
        return;
    }
    cleanup_free char *blocks = outcome_blocks_in_words(outcome);
    if (*blocks && !page->report->leaves_check)
        buf_printf(&page->out, "**" BLOCKS_MERGE ":** %s.\n\n", blocks);
    else if (!*blocks && !page->report->shard)
        buf_printf(&page->out, "**" LETS_MERGE ".**%s\n\n",
                   outcome->is_only_read ? " " ONLY_READ : "");
    if (outcome->status != STATUS_COMPLETE)
        add_labelled(page, "Why", text_or(outcome->reason, "no reason was given"), max);
}

static void add_caveats(struct page *page)
{
    const struct strings *caveats = &page->outcome->caveats;
    for (size_t i = 0; i < SMALLER(caveats->count, LARGER(page->allowance->items, 1)); i++)
        add_labelled(page, "Caveat", caveats->items[i], 2 * page->allowance->line);
}

/* The last line before the collapsed details. */
static void add_footer(struct page *page)
{
    const struct report *report = page->report;
    const struct summary_options *options = page->options;
    cleanup_buf struct buf line = {.max = page->out.max};
    if (text_is_hex(report->head)) {
        buf_printf(&line, "Commit `%.*s`", SHORT_COMMIT, report->head);
        if (text_is_hex(report->base))
            buf_printf(&line, " against `%.*s`", SHORT_COMMIT, report->base);
        const char *merge = merge_in_words(report->merge.state);
        if (merge && text_is_hex(report->merge.target))
            buf_printf(&line, ", %s `%.*s`", merge, SHORT_COMMIT, report->merge.target);
    }
    if (options->run_url)
        buf_printf(&line, "%s[run log](%s)", line.length ? " · " : "", options->run_url);
    if (options->takes_commands)
        buf_printf(&line, "%s%s", line.length ? " · " : "",
                   options->is_paused
                       ? "⏸️ Reviews of new pushes are paused until a maintainer "
                         "comments `/glovebox resume`"
                       : "comment `/glovebox help` for the commands");
    if (line.length)
        buf_printf(&page->out, "%s\n\n", buf_text(&line));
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
                   wording_fix(finding), finding_is_earlier(finding) ? " · reported earlier" : "");
}

static void add_in_full(struct page *page, const struct finding *finding)
{
    if (!page->allowance->prose) {
        add_entry(page, finding);
        return;
    }
    buf_add_text(&page->out, "---\n\n");
    add_title_and_place(page, finding);
    buf_add_text(&page->out, "\n\n");
    comment_add_body(&page->out, page->report, finding, false, page->allowance);
    comment_add_replay(&page->out, finding, page->options->replay_command, page->allowance);
    if (!page->options->takes_commands || !text_is_hex(finding->id))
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
    SECTION_MINOR,
    SECTION_PREEXISTING,
    SECTION_CLOSED
};

static enum section section_of(const struct page *page, const struct finding *finding)
{
    switch (finding_group(finding)) {
    case GROUP_OPEN:
        if (finding_is_folded(finding))
            return SECTION_MINOR;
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

static size_t count_in(const struct page *page, enum section section)
{
    size_t count = 0;
    list_each (finding, &page->report->findings)
        count += section_of(page, finding) == section;
    return count;
}

/* `before` and `after` are Markdown, written only around a section that has findings. */
static void add_section(struct page *page, enum section section, const char *before,
                        const char *after)
{
    size_t count = count_in(page, section);
    if (!count)
        return;
    buf_add_text(&page->out, before);
    size_t limit = section <= SECTION_IN_FULL ? page->allowance->findings : page->allowance->items;
    size_t shown = 0;
    list_each (finding, &page->report->findings) {
        if (section_of(page, finding) != section || shown == limit || page->out.overflowed)
            continue;
        if (section == SECTION_COMMENTED || section == SECTION_CLOSED)
            add_entry(page, finding);
        else
            add_in_full(page, finding);
        shown++;
    }
    comment_end_list(&page->out, count, shown);
    buf_add_text(&page->out, after);
}

static void add_open_findings(struct page *page)
{
    cleanup_free char *fold = xasprintf("<details><summary>Minor findings: %zu</summary>\n\n",
                                        count_in(page, SECTION_MINOR));
    add_section(page, SECTION_COMMENTED, "", "");
    add_section(page, SECTION_IN_FULL, "", "---\n\n");
    add_section(page, SECTION_MINOR, fold, "</details>\n\n");
}

static void add_part(struct page *page, enum summary_part part)
{
    buf_add_text(&page->out, text_or(page->parts->text[part], ""));
}

static void add_fold(struct page *page)
{
    size_t older = count_in(page, SECTION_PREEXISTING);
    size_t closed = count_in(page, SECTION_CLOSED);
    const char *total = page->options->total_cost;
    if (!older && !closed && !total && text_is_blank(page->parts->text[PART_DETAILS]))
        return;
    buf_add_text(&page->out, "<details><summary>Details and cost");
    if (older)
        buf_printf(&page->out, " · %zu older fault%s", older, text_plural(older));
    if (closed)
        buf_printf(&page->out, " · %zu closed finding%s", closed, text_plural(closed));
    buf_add_text(&page->out, "</summary>\n\n");
    add_section(page, SECTION_PREEXISTING, "**Faults that were there before this change**\n\n",
                "---\n\n");
    add_section(page, SECTION_CLOSED, "**Fixed, dismissed or outdated**\n\n", "");
    add_part(page, PART_DETAILS);
    if (total)
        buf_printf(&page->out, "Total cost of this pull request so far: %s.\n\n", total);
    buf_add_text(&page->out, "</details>\n\n");
}

char *render_summary_around(const struct summary_parts *parts, const struct outcome *outcome,
                            const struct summary_options *options, size_t max)
{
    struct page page = {
        {.max = max, .overflowed = true}, outcome, outcome->report, options, parts, allowances};
    for (; page.allowance < allowances + ALLOWANCE_COUNT && page.out.overflowed; page.allowance++) {
        buf_truncate(&page.out, 0);
        add_heading(&page);
        add_status(&page);
        add_open_findings(&page);
        add_part(&page, PART_RESULTS);
        add_caveats(&page);
        add_part(&page, PART_TESTED);
        add_footer(&page);
        add_fold(&page);
    }
    return buf_take(&page.out);
}

char *render_summary(const struct outcome *outcome, const struct summary_options *options,
                     size_t max)
{
    cleanup_summary_parts struct summary_parts parts = summary_parts_of(outcome, max / 3);
    return render_summary_around(&parts, outcome, options, max);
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
