#include "runner/render/comment.h"

#include "base/text.h"
#include "runner/finding/evidence.h"
#include "runner/render/for_author.h"
#include "runner/render/markdown.h"
#include "runner/render/tried.h"

#include <inttypes.h>
#include <string.h>

const struct allowance allowances[ALLOWANCE_COUNT] = {
    {.line = 1000, .prose = 20000, .output = 4000, .items = 200, .findings = 1000},
    {.line = 500, .prose = 6000, .output = 1500, .items = 50, .findings = 300},
    {.line = 300, .prose = 1500, .output = 400, .items = 20, .findings = 200},
    {.line = 200, .prose = 300, .output = 100, .items = 10, .findings = 100},
    {.line = 120, .items = 10, .findings = 100},
    {.line = 120, .items = 3, .findings = 20},
    {.line = 60},
};

void comment_add_title(struct buf *out, const struct finding *finding,
                       const struct allowance *allowance)
{
    static const char *const labels[] = {"🔵 **Low", "🟡 **Medium", "🟠 **High", "🔴 **Critical"};
    buf_printf(out, "%s: ", labels[finding->severity]);
    markdown_line(out, text_is_blank(finding->title) ? "untitled" : finding->title,
                  allowance->line);
    buf_add_text(out, "**");
}

void comment_end_list(struct buf *out, size_t count, size_t shown)
{
    if (count > shown)
        buf_printf(out, "- and %zu more, listed in the JSON report\n", count - shown);
    if (count)
        buf_add_char(out, '\n');
}

static void add_evidence(struct buf *out, const struct finding *finding,
                         const struct allowance *allowance)
{
    static const char *const meanings[] = {
        [EVIDENCE_REFUTED] = "**Refuted:** the reproducer passes on this PR",
        [EVIDENCE_UNVERIFIED] = "**Unverified:** ",
        [EVIDENCE_PREEXISTING] = "**Already there:** fails on base as well as on this PR",
        [EVIDENCE_UNCOMPARED] =
            "**Uncompared:** fails on this PR, but gave no result on base, so it may be older",
        [EVIDENCE_STUBBED] = "**Stubbed:** fails on this PR, but with stand-ins for real code",
        [EVIDENCE_DEMONSTRATED] = "**Demonstrated:** fails on this PR, in code that the base lacks",
        [EVIDENCE_REGRESSION] = "**Regression:** passes on base, fails on this PR",
    };
    buf_add_text(out, meanings[finding->evidence]);
    cleanup_free char *why =
        finding->evidence == EVIDENCE_UNVERIFIED ? evidence_why_unverified(finding) : NULL;
    markdown_line(out, why, allowance->line);
    if (finding->fix_problem && finding->suggestion) {
        buf_add_text(out, ". The suggested fix cannot be committed: ");
        markdown_line(out, finding->fix_problem, allowance->line);
    } else if (finding->fix_verified) {
        buf_add_text(out, "; the suggested fix passes");
    } else if (finding->runs.count && finding->runs.items[finding->runs.count - 1].with_fix) {
        buf_add_text(out, "; the suggested fix does not pass");
    }
    buf_add_text(out, ".\n\n");
}

static void add_suggestion(struct buf *out, const struct finding *finding, bool anchored,
                           const struct allowance *allowance)
{
    const char *code = finding->suggestion;
    if (!code || text_equal(code, finding->quote))
        return;
    if (anchored && finding->committable && finding->side == SIDE_HEAD &&
        markdown_fence_is_exact(code, allowance->prose)) {
        markdown_fence(out, "suggestion", code, allowance->prose);
        return;
    }
    cleanup_free char *lines =
        finding->start_line == finding->line
            ? xasprintf("line %" PRId64, finding->line)
            : xasprintf("lines %" PRId64 " to %" PRId64, finding->start_line, finding->line);
    buf_printf(out, *code ? "Suggested for %s:\n\n" : "Suggested: delete %s.\n\n", lines);
    if (*code)
        markdown_fence(out, "", code, allowance->prose);
}

/* Each side runs twice, and the second run is shown only if it ended differently. */
static bool repeats_previous(const struct finding *finding, const struct proof_run *run)
{
    for (const struct proof_run *other = finding->runs.items; other < run; other++)
        if (other->side == run->side && other->with_fix == run->with_fix &&
            other->exit == run->exit)
            return true;
    return false;
}

static void add_run(struct buf *out, const struct proof_run *run, const struct allowance *allowance)
{
    buf_add_text(out, run->with_fix            ? "With the fix"
                      : run->side == SIDE_BASE ? "On base"
                                               : "On this PR");
    if (run->exit == NO_VALUE)
        buf_add_text(out, " (did not finish)");
    else
        buf_printf(out, " (exit %" PRId64 ")", run->exit);
    if (text_is_blank(run->output)) {
        buf_add_text(out, ": no output.\n\n");
        return;
    }
    buf_add_text(out, ":\n\n");
    markdown_fence(out, "", run->output, allowance->output);
}

static void add_proof(struct buf *out, const struct finding *finding,
                      const struct allowance *allowance)
{
    enum { RUNS_SHOWN_MAX = 6 };
    if (!finding->reproducer)
        return;
    buf_printf(out, "<details><summary>Reproducer%s</summary>\n\n",
               finding->runs.count ? " and output" : "");
    markdown_fence(out, "sh", finding->reproducer, allowance->prose);
    list_each (run, &finding->runs)
        if (run - finding->runs.items < RUNS_SHOWN_MAX && !repeats_previous(finding, run))
            add_run(out, run, allowance);
    buf_add_text(out, "</details>\n\n");
}

static void add_models(struct buf *out, const struct finding *finding,
                       const struct allowance *allowance)
{
    for (size_t i = 0; i < SMALLER(finding->models.count, allowance->items); i++) {
        buf_add_text(out, i ? ", " : "");
        markdown_code(out, finding->models.items[i], allowance->line);
    }
}

static void add_jury(struct buf *out, const struct report *report, const struct finding *finding,
                     const struct allowance *allowance)
{
    if (finding->models.count > 1) {
        buf_add_text(out, "Found by ");
        add_models(out, finding, allowance);
        buf_add_text(out, ".\n\n");
    }
    size_t shown = 0;
    list_each (other, &report->findings) {
        if (!text_equal(other->duplicate_of, finding->id) || shown == allowance->items)
            continue;
        if (shown++ == 0)
            buf_add_text(out, "<details><summary>In other models' words</summary>\n\n");
        comment_add_title(out, other, allowance);
        buf_add_char(out, ' ');
        add_models(out, other, allowance);
        buf_add_text(out, "\n\n");
        markdown_prose(out, other->body, allowance->prose);
    }
    if (shown)
        buf_add_text(out, "</details>\n\n");
}

void comment_add_body(struct buf *out, const struct report *report, const struct finding *finding,
                      bool anchored, const struct allowance *allowance)
{
    if (!allowance->prose)
        return;
    markdown_prose(out, finding->body, allowance->prose);
    if (finding->affected_path) {
        buf_add_text(out, "It takes effect in ");
        markdown_code(out, finding->affected_path, allowance->line);
        buf_printf(out, ", line %" PRId64 ".\n\n", finding->affected_line);
    }
    add_evidence(out, finding, allowance);
    add_suggestion(out, finding, anchored, allowance);
    add_proof(out, finding, allowance);
    add_jury(out, report, finding, allowance);
}

void comment_add_replay(struct buf *out, const struct finding *finding, const char *command,
                        const struct allowance *allowance)
{
    /* People will paste this into a shell, and a report from a file can hold any id. */
    if (!command || !finding->reproducer || !allowance->prose || !text_is_hex(finding->id))
        return;
    buf_add_text(out, "To reproduce it in a VM, run this. Add `--shell` for a prompt there.\n\n");
    cleanup_free char *line = xasprintf("%s %s", command, finding->id);
    markdown_fence(out, "sh", line, SIZE_MAX);
}

static void add_agent_task(struct buf *out, const struct finding *finding,
                           const char *replay_command, const struct allowance *allowance)
{
    if (!allowance->prose)
        return;
    cleanup_free char *task = author_agent_task(finding, replay_command, allowance->prose);
    buf_add_text(out, "<details><summary>For a coding agent</summary>\n\n");
    markdown_fence(out, "text", task, SIZE_MAX);
    buf_add_text(out, "</details>\n\n");
}

char *render_comment(const struct report *report, const struct finding *finding, bool anchored,
                     const char *replay_command, size_t max)
{
    struct buf out = {.max = max, .overflowed = true};
    for (size_t i = 0; i < ALLOWANCE_COUNT && out.overflowed; i++) {
        buf_truncate(&out, 0);
        comment_add_title(&out, finding, &allowances[i]);
        buf_add_text(&out, "\n\n");
        comment_add_body(&out, report, finding, anchored, &allowances[i]);
        comment_add_replay(&out, finding, replay_command, &allowances[i]);
        add_agent_task(&out, finding, replay_command, &allowances[i]);
    }
    return buf_take(&out);
}

char *render_closed_comment(const struct finding *finding, size_t max)
{
    struct buf out = {.max = max, .overflowed = true};
    for (size_t i = 0; i < ALLOWANCE_COUNT && out.overflowed; i++) {
        buf_truncate(&out, 0);
        buf_add_text(&out, "<details><summary>What was reported</summary>\n\n");
        comment_add_title(&out, finding, &allowances[i]);
        buf_add_text(&out, "\n\n");
        markdown_prose(&out, finding->body, allowances[i].prose);
        buf_add_text(&out, "</details>\n\n");
    }
    return buf_take(&out);
}

static void add_answer(struct buf *out, const struct outcome *outcome, const char *question,
                       const struct allowance *allowance)
{
    const struct report *report = outcome->report;
    if (question) {
        buf_add_text(out, "> **Asked:** ");
        markdown_line(out, question, allowance->line);
        buf_add_text(out, "\n\n");
    }
    bool answered = !text_is_blank(report->summary);
    if (!answered || outcome->status != STATUS_COMPLETE) {
        buf_add_text(out, answered ? "⚠️ **This answer may be incomplete:** "
                                   : "❌ **Glovebox could not answer:** ");
        markdown_line(out, text_or(outcome->reason, "the model said nothing"), allowance->line);
        buf_add_text(out, "\n\n");
    }
    markdown_prose(out, report->summary, allowance->prose);
}

char *render_answer(const struct outcome *outcome, const char *question, const char *consequence,
                    size_t max)
{
    cleanup_free char *tried = render_tried(outcome->report, true, max / 2);
    cleanup_buf struct buf out = {.max = max - strlen(tried), .overflowed = true};
    for (size_t i = 0; i < ALLOWANCE_COUNT && out.overflowed; i++) {
        buf_truncate(&out, 0);
        add_answer(&out, outcome, question, &allowances[i]);
        if (consequence)
            buf_printf(&out, "%s\n\n", consequence);
    }
    return xasprintf("%s%s", buf_text(&out), tried);
}
