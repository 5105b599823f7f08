/* A finding with its evidence, and the list of all findings. */
#include "base/text.h"
#include "runner/finding/evidence.h"
#include "runner/render/html/sections.h"
#include "runner/report/wording.h"

#include <inttypes.h>
#include <string.h>

enum { RUNS_SHOWN_MAX = 4, MODELS_SHOWN_MAX = 16, ID_LENGTH_MAX = 64 };

enum column { COLUMN_BASE, COLUMN_HEAD, COLUMN_FIXED, COLUMN_COUNT };

static size_t number_of(const struct page *page, const struct finding *finding)
{
    return (size_t)(finding - page->report->findings.items) + 1;
}

static void add_title(struct html *html, const struct finding *finding)
{
    html_sentence(html, text_is_blank(finding->title) ? "Untitled" : finding->title);
}

static void add_severity(struct html *html, const struct finding *finding)
{
    enum tone tone = finding->severity >= SEVERITY_HIGH ? TONE_BAD : TONE_WARNING;
    html_badge(html, finding_is_open(finding) ? tone : TONE_PLAIN, "%s",
               severity_names[finding->severity]);
    if (finding_is_folded(finding))
        html_badge(html, TONE_PLAIN, "minor");
}

static bool blocks_merge(const struct page *page, const struct finding *finding)
{
    return finding_is_open(finding) && finding->severity >= policy_of_report(page->report).fail_on;
}

static void add_place(struct html *html, const struct finding *finding)
{
    html_code(html, finding->path, HTML_LINE_MAX);
    if (finding->start_line == finding->line)
        html_markup(html, " line %" PRId64, finding->line);
    else
        html_markup(html, " lines %" PRId64 " to %" PRId64, finding->start_line, finding->line);
    if (finding->side == SIDE_BASE)
        html_markup(html, " of the base");
}

static void add_origin(struct html *html, const struct finding *finding)
{
    html_markup(html, "<p class=\"quiet\">");
    add_place(html, finding);
    size_t shown = 0;
    list_each (model, &finding->models) {
        if (!html_admit(html, &shown, MODELS_SHOWN_MAX))
            break;
        html_markup(html, "%s", shown == 1 ? " · found by " : ", ");
        html_code(html, *model, HTML_LINE_MAX);
    }
    if (shown < finding->models.count)
        html_markup(html, " and %zu more models", finding->models.count - shown);
    if (finding->standing == STANDING_POSTED)
        html_markup(html, " · reported earlier");
    html_markup(html, "</p>\n");
}

static void add_standing(struct html *html, const struct finding *finding)
{
    if (finding_group(finding) <= GROUP_PREEXISTING)
        return;
    bool is_refuted = finding_group(finding) == GROUP_DROPPED;
    html_markup(html, "<p>");
    html_badge(html, TONE_PLAIN, "%s",
               standing_names[is_refuted ? STANDING_DROPPED : finding->standing]);
    html_sentence(html, finding->reason);
    if (finding->dismissed_by) {
        html_markup(html, " · by ");
        html_code(html, finding->dismissed_by, HTML_LINE_MAX);
    }
    html_markup(html, "</p>\n");
}

static void add_evidence(struct html *html, const struct finding *finding)
{
    static const char *const meanings[] = {
        [EVIDENCE_REFUTED] = "<b>Refuted:</b> the reproducer passes on the head",
        [EVIDENCE_UNVERIFIED] = "<b>Unverified:</b> ",
        [EVIDENCE_PREEXISTING] = "<b>Already there:</b> the reproducer fails on both sides",
        [EVIDENCE_UNCOMPARED] =
            "<b>Uncompared:</b> the reproducer fails on the head, but gave no result on the base",
        [EVIDENCE_STUBBED] =
            "<b>Stubbed:</b> the reproducer fails on the head, but with stand-ins for real code",
        [EVIDENCE_DEMONSTRATED] =
            "<b>Demonstrated:</b> the reproducer fails on the head, in code that the base lacks",
        [EVIDENCE_REGRESSION] =
            "<b>Regression:</b> the reproducer passes on the base and fails on the head",
    };
    html_markup(html, "<p>%s", meanings[finding->evidence]);
    if (finding->evidence == EVIDENCE_UNVERIFIED) {
        cleanup_free char *why = evidence_why_unverified(finding);
        html_sentence(html, why);
    }
    if (finding->expect) {
        html_markup(html, ". The text that marks the fault is ");
        html_code(html, finding->expect, HTML_LINE_MAX);
    }
    html_markup(html, ".</p>\n");
}

static enum column column_of(const struct proof_run *run)
{
    return run->with_fix ? COLUMN_FIXED : run->side == SIDE_BASE ? COLUMN_BASE : COLUMN_HEAD;
}

/* Each side runs twice, and a second run is shown only if it differs from the first. */
static void add_column(struct html *html, const struct finding *finding, enum column column,
                       size_t skipped)
{
    static const char *const names[] = {"Base", "Head", "Head with the fix"};
    html_markup(html, "<div><p class=\"label\">%s", names[column]);
    const struct proof_run *first = NULL;
    size_t different = 0;
    size_t shown = 0;
    list_each (run, &finding->runs) {
        if (column_of(run) != column ||
            (first && run->exit == first->exit && text_equal(run->output, first->output)))
            continue;
        if (different++ > 0 && !html_admit(html, &shown, RUNS_SHOWN_MAX - 1))
            continue;
        if (first)
            html_markup(html, "<p class=\"label\">Run again");
        first = first ? first : run;
        html_add_exit(html, run->exit);
        html_markup(html, "</p>");
        html_add_output(html, run->output, skipped);
    }
    if (first) {
        html_omitted(html, different - 1, shown, "run");
    } else {
        html_markup(html, "</p>");
        html_remark(html, "Not run.");
    }
    html_markup(html, "</div>\n");
}

static void add_proof(struct html *html, const struct finding *finding)
{
    if (finding->reproducer) {
        html_markup(html, "<p class=\"label\">Reproducer</p>");
        html_block(html, finding->reproducer);
    }
    if (!finding->runs.count)
        return;
    cleanup_free const char **outputs = xcalloc(finding->runs.count, sizeof *outputs);
    for (size_t i = 0; i < finding->runs.count; i++)
        outputs[i] = finding->runs.items[i].output;
    size_t skipped = html_add_common_start(html, outputs, finding->runs.count);
    html_markup(html, "<div class=\"sides\">\n");
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        if (column != COLUMN_FIXED || finding->suggestion)
            add_column(html, finding, column, skipped);
    html_markup(html, "</div>\n");
}

static void add_suggestion(struct html *html, const struct finding *finding)
{
    if (!finding->suggestion)
        return;
    html_markup(html, "<p class=\"label\">Suggested fix");
    if (finding->fix_problem)
        html_badge(html, TONE_WARNING, "do not apply it as it is");
    else if (finding->fix_verified)
        html_badge(html, TONE_PASSED, "the reproducer passes with it");
    else
        html_badge(html, TONE_PLAIN, "not verified");
    html_markup(html, "</p>");
    if (*finding->suggestion)
        html_block(html, finding->suggestion);
    else
        html_markup(html, "<p>Delete these lines.</p>");
    if (finding->fix_problem) {
        html_markup(html, "<p>It cannot be committed as it is: ");
        html_sentence(html, finding->fix_problem);
        html_markup(html, ".</p>\n");
    }
}

static void add_replay(struct html *html, const struct page *page, const struct finding *finding)
{
    /* People will paste this into a shell, and a report from a file can hold any id. */
    if (!finding->reproducer || !text_is_hex(finding->id) || strlen(finding->id) > ID_LENGTH_MAX)
        return;
    cleanup_free char *stem = report_file_stem(page->report);
    html_markup(html,
                "<p class=\"label\">To run it in a VM, put <code>%s.json</code> in a clone</p>"
                "<pre class=\"command\" tabindex=\"0\">glovebox replay %s.json %s</pre>\n",
                stem, stem, finding->id);
}

void html_add_finding(struct html *html, const struct page *page, const struct finding *finding,
                      bool in_diff)
{
    html_markup(html, "<article class=\"finding%s\" id=\"finding-%zu\"><h3>",
                blocks_merge(page, finding) ? " blocking"
                : finding_is_open(finding)  ? " open"
                                            : "",
                number_of(page, finding));
    add_severity(html, finding);
    add_title(html, finding);
    html_markup(html, "</h3>\n");
    add_origin(html, finding);
    add_standing(html, finding);
    if (!in_diff && !text_is_blank(finding->quote))
        html_block(html, finding->quote);
    html_prose(html, finding->body);
    if (finding->affected_path) {
        html_markup(html, "<p>It takes effect in ");
        html_code(html, finding->affected_path, HTML_LINE_MAX);
        html_markup(html, ", line %" PRId64 ".</p>\n", finding->affected_line);
    }
    add_evidence(html, finding);
    add_proof(html, finding);
    add_suggestion(html, finding);
    add_replay(html, page, finding);
    html_markup(html, "</article>\n");
}

void html_add_finding_link(struct html *html, const struct page *page,
                           const struct finding *finding)
{
    html_markup(html, "<a href=\"#finding-%zu\">", number_of(page, finding));
    add_title(html, finding);
    html_markup(html, "</a>");
}

static void add_entry(struct html *html, const struct page *page, const struct finding *finding)
{
    html_markup(html, "<p class=\"entry\">");
    add_severity(html, finding);
    html_add_finding_link(html, page, finding);
    html_markup(html, " <span class=\"quiet\">");
    add_place(html, finding);
    html_markup(html, " · %s%s%s</span></p>\n", evidence_names[finding->evidence],
                wording_fix(finding), blocks_merge(page, finding) ? " · blocks the merge" : "");
}

static bool is_in(const struct finding *finding, enum finding_group group, bool minor)
{
    return finding_group(finding) == group && finding_is_folded(finding) == minor;
}

/* With a `fold`, the group is folded away under that label. */
static void add_group(struct html *html, const struct page *page, enum finding_group group,
                      bool minor, const char *fold)
{
    size_t count = 0;
    list_each (finding, &page->report->findings)
        count += is_in(finding, group, minor);
    if (!count)
        return;
    if (fold)
        html_markup(html, "<details class=\"group\"><summary>%s: %zu</summary>\n", fold, count);
    size_t shown = 0;
    list_each (finding, &page->report->findings) {
        if (!is_in(finding, group, minor) || !html_admit(html, &shown, FINDINGS_SHOWN_MAX))
            continue;
        if (page->in_diff[number_of(page, finding) - 1])
            add_entry(html, page, finding);
        else
            html_add_finding(html, page, finding, false);
    }
    html_omitted(html, count, shown, "finding");
    if (fold)
        html_markup(html, "</details>\n");
}

void html_add_findings(struct html *html, const struct page *page)
{
    if (page->report->findings.count && !page->outcome->open_findings)
        html_remark(html, "No finding is open.");
    add_group(html, page, GROUP_OPEN, false, NULL);
    add_group(html, page, GROUP_OPEN, true, "Minor findings");
    add_group(html, page, GROUP_PREEXISTING, false, "Faults that were there before this change");
    add_group(html, page, GROUP_DROPPED, false, "Refuted, withdrawn or dropped");
    add_group(html, page, GROUP_CLOSED, false, "Fixed, dismissed or outdated");
    add_group(html, page, GROUP_MERGED, false, "The same faults in other words");
}
