/* The report for a terminal or a workflow's log. */
#include "base/text.h"
#include "runner/finding/evidence.h"
#include "runner/render/checks.h"
#include "runner/render/dependencies.h"
#include "runner/render/environment.h"
#include "runner/render/render.h"
#include "runner/render/terminal.h"
#include "runner/report/lines_run.h"
#include "runner/report/wording.h"

#include <math.h>

enum { CODE_LINES_MAX = 30, OUTPUT_LINES_MAX = 10, LISTED_MAX = 20, SHORT_ID = 8 };

static void put_place(struct terminal *page, const struct finding *finding)
{
    terminal_put(page, PLAIN, "%s:%lld", finding->path, (long long)finding->start_line);
    if (finding->line > finding->start_line)
        terminal_put(page, PLAIN, "-%lld", (long long)finding->line);
    if (finding->side == SIDE_BASE)
        terminal_put(page, DIM, " (on the base)");
}

static void put_evidence(struct terminal *page, const struct finding *finding)
{
    static const char *const meanings[] = {
        [EVIDENCE_REFUTED] = "refuted: its script passes on the head",
        [EVIDENCE_UNVERIFIED] = "unverified: ",
        [EVIDENCE_PREEXISTING] = "preexisting: it fails on the base too",
        [EVIDENCE_UNCOMPARED] = "uncompared: fails on the head, but gave no result on the base",
        [EVIDENCE_STUBBED] = "stubbed: fails on the head, but with stand-ins for real code",
        [EVIDENCE_DEMONSTRATED] = "demonstrated: fails on the head, in code that the base lacks",
        [EVIDENCE_REGRESSION] = "regression: passes on the base, fails on the head",
    };
    cleanup_free char *why =
        finding->evidence == EVIDENCE_UNVERIFIED ? evidence_why_unverified(finding) : NULL;
    terminal_gutter(page);
    terminal_put(page, finding->evidence >= EVIDENCE_DEMONSTRATED ? GREEN : YELLOW, "%s%s%s",
                 meanings[finding->evidence], text_or(why, ""),
                 finding->fix_verified && !finding->fix_problem ? "; the suggested fix passes"
                                                                : "");
    terminal_end_line(page);
}

/* One run of each kind: its repeat adds nothing. */
static void put_runs(struct terminal *page, const struct finding *finding)
{
    bool shown[SIDE_COUNT] = {false};
    list_each (run, &finding->runs) {
        if (run->with_fix || shown[run->side])
            continue;
        shown[run->side] = true;
        cleanup_free char *label =
            run->exit == NO_VALUE
                ? xasprintf("On the %s: did not finish", side_names[run->side])
                : xasprintf("On the %s: exit %lld", side_names[run->side], (long long)run->exit);
        terminal_label(page, label);
        terminal_code(page, PLAIN, "  ", run->output, OUTPUT_LINES_MAX);
    }
}

static void put_finding(struct terminal *page, const struct finding *finding, size_t number)
{
    static const char *const styles[] = {DIM, YELLOW, RED, BOLD_RED};
    terminal_end_line(page);
    terminal_put(page, styles[finding->severity], "%zu. [%s] ", number,
                 severity_names[finding->severity]);
    terminal_put(page, BOLD, "%s", finding->title);
    terminal_end_line(page);
    terminal_gutter(page);
    put_place(page, finding);
    terminal_put(page, DIM, "  id %s%s", finding->id,
                 finding_is_earlier(finding) ? ", reported earlier" : "");
    for (size_t i = 0; finding->models.count > 1 && i < finding->models.count; i++)
        terminal_put(page, DIM, "%s%s", i ? ", " : ", found by ", finding->models.items[i]);
    terminal_end_line(page);
    put_evidence(page, finding);
    terminal_prose(page, "\n");
    terminal_prose(page, finding->body);
    if (finding->affected_path) {
        terminal_gutter(page);
        terminal_put(page, PLAIN, "It takes effect in %s:%lld", finding->affected_path,
                     (long long)finding->affected_line);
        terminal_end_line(page);
    }
    if (finding->suggestion) {
        terminal_label(page, "Suggested fix");
        terminal_code(page, RED, "- ", finding->quote, CODE_LINES_MAX);
        terminal_code(page, GREEN, "+ ", finding->suggestion, CODE_LINES_MAX);
        cleanup_free char *problem =
            finding->fix_problem ? xasprintf("Do not apply it as it is: %s.", finding->fix_problem)
                                 : NULL;
        terminal_prose(page, text_or(problem, ""));
    } else if (finding->quote) {
        terminal_label(page, "Code");
        terminal_code(page, PLAIN, "  ", finding->quote, OUTPUT_LINES_MAX);
    }
    if (finding->reproducer) {
        terminal_label(page, "Reproducer");
        terminal_code(page, PLAIN, "  ", finding->reproducer, CODE_LINES_MAX);
        put_runs(page, finding);
    }
}

static const char *why_set_aside(const struct finding *finding)
{
    bool by_evidence =
        finding->evidence == EVIDENCE_REFUTED || finding_group(finding) == GROUP_PREEXISTING;
    return by_evidence ? evidence_names[finding->evidence] : standing_names[finding->standing];
}

static void put_findings(struct terminal *page, const struct report *report)
{
    size_t number = 0;
    list_each (finding, &report->findings)
        if (finding_is_open(finding))
            put_finding(page, finding, ++number);
    bool headed = false;
    list_each (finding, &report->findings) {
        if (finding_is_open(finding) || finding_group(finding) == GROUP_MERGED)
            continue;
        if (!headed)
            terminal_heading(page, "Not counted against this change");
        headed = true;
        terminal_put(page, DIM, "  %-12s ", why_set_aside(finding));
        put_place(page, finding);
        terminal_put(page, PLAIN, "  %s", finding->title);
        terminal_end_line(page);
        if ((finding->standing == STANDING_DROPPED || finding->standing == STANDING_OUTDATED) &&
            finding->reason)
            terminal_prose(page, finding->reason);
    }
}

static void put_files(struct terminal *page, const struct report *report, bool gaps)
{
    size_t count = 0;
    list_each (file, &report->files) {
        if (file->reviewed || file_is_gap(file) != gaps || ++count > LISTED_MAX)
            continue;
        if (count == 1)
            terminal_heading(page, gaps ? "Not reviewed" : "Left out");
        terminal_put(page, gaps ? YELLOW : DIM, "  - %s", file->path);
        terminal_put(page, DIM, " (%s)", text_or(file->reason, "no reason given"));
        terminal_end_line(page);
    }
    if (count > LISTED_MAX) {
        terminal_put(page, DIM, "  and %zu more, which the JSON report lists", count - LISTED_MAX);
        terminal_end_line(page);
    }
    if (gaps && report_has_large_file(report))
        terminal_prose(page, LARGE_FILE_ADVICE);
}

static void put_network(struct terminal *page, const struct report *report)
{
    size_t count = 0;
    list_each (record, &report->network) {
        if (record->allowed || ++count > LISTED_MAX)
            continue;
        if (count == 1)
            terminal_heading(page, "Network refusals");
        terminal_put(page, PLAIN, "  - %s:%lld (%s)", record->host, (long long)record->port,
                     text_or(record->reason, "refused"));
        terminal_end_line(page);
        cleanup_free char *remedy = network_remedy(record);
        terminal_prose(page, remedy);
    }
    if (count > LISTED_MAX) {
        terminal_put(page, DIM, "  and %zu more, which the JSON report lists", count - LISTED_MAX);
        terminal_end_line(page);
    }
}

static void put_cost(struct terminal *page, const struct report *report)
{
    if (report->sandbox.vmm) {
        terminal_put(page, DIM, "Sandbox: %s on %s, image %s", report->sandbox.vmm,
                     text_or(report->sandbox.accel, "?"), text_or(report->sandbox.image, "?"));
        if (report->sandbox.check)
            terminal_put(page, DIM, ", isolation verified (%.12s)", report->sandbox.check);
        terminal_end_line(page);
    }
    list_each (usage, &report->usage.models) {
        terminal_put(page, DIM,
                     "Model: %s, %lld request%s, %lld tokens in (%lld cached), %lld out, ",
                     usage->model, (long long)usage->requests, text_plural((size_t)usage->requests),
                     (long long)usage->input_tokens, (long long)usage->cached_tokens,
                     (long long)usage->output_tokens);
        if (isnan(usage->cost_usd))
            terminal_put(page, DIM, "cost unknown");
        else
            terminal_put(page, DIM, "$%.*f", usage->cost_usd > 0 && usage->cost_usd < 0.1 ? 4 : 2,
                         usage->cost_usd);
        terminal_end_line(page);
    }
}

/* The verdict comes last, so that it is still on the screen when the command ends. */
static void put_verdict(struct terminal *page, const struct outcome *outcome)
{
    static const char *const styles[] = {BOLD_RED, YELLOW, YELLOW, BOLD};
    const struct report *report = outcome->report;
    size_t open = outcome->open_findings;
    size_t broken = outcome->broken_checks;
    size_t reviewed = 0;
    list_each (file, &report->files)
        reviewed += file->reviewed;

    terminal_put(page, styles[outcome->status], "Review %s:", report_status_names[outcome->status]);
    if (outcome->verdict == VERDICT_CLEAN)
        terminal_put(page, GREEN, " no findings,");
    else if (outcome->verdict == VERDICT_INCONCLUSIVE && outcome->status == STATUS_COMPLETE)
        terminal_put(page, YELLOW, " inconclusive,");
    if (open > 0)
        terminal_put(page, BOLD, " %zu finding%s,", open, text_plural(open));
    if (broken > 0)
        terminal_put(page, RED, " %zu failing check%s,", broken, text_plural(broken));
    terminal_put(page, PLAIN, " %zu of %zu file%s reviewed", reviewed, report->files.count,
                 text_plural(report->files.count));
    if (report->base && report->head)
        terminal_put(page, DIM, " (%.*s..%.*s)", SHORT_ID, report->base, SHORT_ID, report->head);
    terminal_end_line(page);
    const char *merge = merge_in_words(report->merge.state);
    if (merge && report->merge.target) {
        cleanup_free char *line =
            xasprintf("The change was %s %.*s.", merge, SHORT_ID, report->merge.target);
        terminal_prose(page, line);
    }
    terminal_prose(page, text_or(outcome->reason, ""));
    terminal_prose(page, outcome->is_only_read ? ONLY_READ : "");
    cleanup_strings struct strings remarks = {0};
    report_test_remarks(&remarks, report);
    list_each (remark, &remarks)
        terminal_prose(page, *remark);
    list_each (caveat, &outcome->caveats) {
        cleanup_free char *line = xasprintf("Caveat: %s", *caveat);
        terminal_prose(page, line);
    }
}

char *render_text(const struct outcome *outcome, bool colour)
{
    const struct report *report = outcome->report;
    struct terminal page = {.text = {.max = 8 * REPORT_FILE_MAX}, .colour = colour};
    if (!text_is_blank(report->summary)) {
        terminal_heading(&page, "Summary");
        terminal_prose(&page, report->summary);
    }
    put_findings(&page, report);
    environment_put_text(&page, report);
    checks_put_text(&page, report);
    dependencies_put_text(&page, report);
    put_files(&page, report, true);
    put_files(&page, report, false);
    put_network(&page, report);
    if (report->notes.count > 0)
        terminal_heading(&page, "Notes");
    list_each (note, &report->notes)
        terminal_prose(&page, *note);
    terminal_end_line(&page);
    put_cost(&page, report);
    put_verdict(&page, outcome);
    return buf_take(&page.text);
}
