/* The report for a terminal or a workflow's log.
 *
 * Untrusted text is escaped, and every line that holds some starts with a word or a gutter of ours,
 * so that none can pass for a workflow command or for our own verdict. */
#include "base/text.h"
#include "base/log.h"
#include "runner/report/render.h"

#include <math.h>
#include <string.h>

#define GUTTER "  │ "
#define PLAIN ""
#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define BOLD_RED "\033[1;31m"
#define RESET "\033[0m"

enum {
    PROSE_WIDTH = 96,
    LINE_BYTES_MAX = 2000,
    CODE_LINES_MAX = 30,
    OUTPUT_LINES_MAX = 10,
    LISTED_MAX = 20,
    SHORT_ID = 8,
};

struct page {
    struct buf text;
    bool colour;
};

static void put_bytes(struct page *page, const char *style, const char *text, size_t length)
{
    bool styled = page->colour && *style && length > 0;
    buf_add_text(&page->text, styled ? style : "");
    log_escape(&page->text, text, length);
    buf_add_text(&page->text, styled ? RESET : "");
}

PRINTF_LIKE(3, 4) static void put(struct page *page, const char *style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    cleanup_free char *text = xvasprintf(format, arguments);
    va_end(arguments);
    put_bytes(page, style, text, strlen(text));
}

static void end_line(struct page *page)
{
    struct buf *text = &page->text;
    while (text->length > 0 && text->data[text->length - 1] == ' ')
        buf_truncate(text, text->length - 1);
    buf_add_char(text, '\n');
}

static void put_heading(struct page *page, const char *heading)
{
    end_line(page);
    put(page, BOLD, "%s", heading);
    end_line(page);
}

static void put_gutter(struct page *page)
{
    put(page, DIM, "%s", GUTTER);
}

static size_t line_length(const char *line)
{
    size_t length = strcspn(line, "\n");
    return length - (length > 0 && line[length - 1] == '\r');
}

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return end + (*end == '\n');
}

/* How much of a line fits, broken at a space. A word that is too long stays whole. */
static size_t fitting(const char *line, size_t length)
{
    if (length <= PROSE_WIDTH)
        return length;
    const char *space = memrchr(line + 1, ' ', PROSE_WIDTH);
    if (!space)
        space = memchr(line + PROSE_WIDTH, ' ', length - PROSE_WIDTH);
    return space ? (size_t)(space - line) : length;
}

static void put_prose(struct page *page, const char *text)
{
    cleanup_free char *hidden = secret_hide(text);
    for (const char *line = hidden; *line; line = next_line(line)) {
        const char *at = line;
        const char *end = line + line_length(line);
        do {
            size_t length = fitting(at, (size_t)(end - at));
            put_gutter(page);
            put_bytes(page, PLAIN, at, length);
            end_line(page);
            at += length + (at + length < end);
        } while (at < end);
    }
}

/* Of too many lines, the first and the last are shown. */
static void put_code(struct page *page, const char *style, const char *marker, const char *text,
                     size_t lines_max)
{
    cleanup_free char *hidden = secret_hide(text_or(text, ""));
    size_t count = 0;
    for (const char *line = hidden; *line; line = next_line(line))
        count++;
    size_t skip_from = count > lines_max + 1 ? lines_max / 2 : count;
    size_t number = 0;
    for (const char *line = hidden; *line; line = next_line(line), number++) {
        if (number >= skip_from && number < count - lines_max / 2) {
            if (number == skip_from) {
                put(page, DIM, "%s  … %zu more lines", GUTTER, count - lines_max);
                end_line(page);
            }
            continue;
        }
        size_t shown = utf8_prefix(line, line_length(line), LINE_BYTES_MAX);
        put_gutter(page);
        put(page, style, "%s%.*s%s", marker, (int)shown, line,
            shown < line_length(line) ? "…" : "");
        end_line(page);
    }
}

static void put_label(struct page *page, const char *label)
{
    put_gutter(page);
    end_line(page);
    put_gutter(page);
    put(page, DIM, "%s", label);
    end_line(page);
}

static void put_place(struct page *page, const struct finding *finding)
{
    put(page, PLAIN, "%s:%lld", finding->path, (long long)finding->start_line);
    if (finding->line > finding->start_line)
        put(page, PLAIN, "-%lld", (long long)finding->line);
    if (finding->side == SIDE_BASE)
        put(page, DIM, " (on the base)");
}

static void put_evidence(struct page *page, const struct finding *finding)
{
    static const char *const meanings[] = {
        [EVIDENCE_REFUTED] = "refuted: its script passes on the head",
        [EVIDENCE_UNVERIFIED] = "unverified: no replay shows it",
        [EVIDENCE_PREEXISTING] = "preexisting: it fails on the base too",
        [EVIDENCE_DEMONSTRATED] = "demonstrated: fails on the head, in code that the base lacks",
        [EVIDENCE_REGRESSION] = "regression: passes on the base, fails on the head",
    };
    put_gutter(page);
    put(page, finding->evidence >= EVIDENCE_DEMONSTRATED ? GREEN : YELLOW, "%s%s",
        meanings[finding->evidence], finding->fix_verified ? "; the suggested fix passes" : "");
    end_line(page);
}

/* One run of each kind: its repeat adds nothing. */
static void put_runs(struct page *page, const struct finding *finding)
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
        put_label(page, label);
        put_code(page, PLAIN, "  ", run->output, OUTPUT_LINES_MAX);
    }
}

static void put_finding(struct page *page, const struct finding *finding, size_t number)
{
    static const char *const styles[] = {DIM, YELLOW, RED, BOLD_RED};
    end_line(page);
    put(page, styles[finding->severity], "%zu. [%s] ", number, severity_names[finding->severity]);
    put(page, BOLD, "%s", finding->title);
    end_line(page);
    put_gutter(page);
    put_place(page, finding);
    put(page, DIM, "  id %s%s", finding->id, finding->earlier ? ", reported earlier" : "");
    for (size_t i = 0; finding->models.count > 1 && i < finding->models.count; i++)
        put(page, DIM, "%s%s", i ? ", " : ", found by ", finding->models.items[i]);
    end_line(page);
    put_evidence(page, finding);
    put_prose(page, "\n");
    put_prose(page, finding->body);
    if (finding->suggestion) {
        put_label(page, "Suggested fix");
        put_code(page, RED, "- ", finding->quote, CODE_LINES_MAX);
        put_code(page, GREEN, "+ ", finding->suggestion, CODE_LINES_MAX);
    } else if (finding->quote) {
        put_label(page, "Code");
        put_code(page, PLAIN, "  ", finding->quote, OUTPUT_LINES_MAX);
    }
    if (finding->reproducer) {
        put_label(page, "Reproducer");
        put_code(page, PLAIN, "  ", finding->reproducer, CODE_LINES_MAX);
        put_runs(page, finding);
    }
}

static const char *why_set_aside(const struct finding *finding)
{
    if (finding->state != FINDING_OPEN)
        return finding_state_names[finding->state];
    if (finding->evidence == EVIDENCE_REFUTED || finding->evidence == EVIDENCE_PREEXISTING)
        return evidence_names[finding->evidence];
    return disposition_names[finding->disposition];
}

static void put_findings(struct page *page, const struct report *report)
{
    size_t number = 0;
    list_each (finding, &report->findings)
        if (finding_is_open(finding))
            put_finding(page, finding, ++number);
    bool headed = false;
    list_each (finding, &report->findings) {
        if (finding_is_open(finding) || finding->duplicate_of)
            continue;
        if (!headed)
            put_heading(page, "Not counted against this change");
        headed = true;
        put(page, DIM, "  %-12s ", why_set_aside(finding));
        put_place(page, finding);
        put(page, PLAIN, "  %s", finding->title);
        end_line(page);
        if (finding->disposition == DISPOSITION_DROPPED && finding->reason)
            put_prose(page, finding->reason);
    }
}

static void put_checks(struct page *page, const struct report *report)
{
    if (report->checks.count > 0)
        put_heading(page, "Checks");
    list_each (check, &report->checks) {
        bool broken = check_is_broken_by_change(check);
        if (check->head_exit == 0)
            put(page, GREEN, "  passed  ");
        else if (check->head_exit == NO_VALUE)
            put(page, YELLOW, "  not run ");
        else
            put(page, broken ? RED : YELLOW, "  failed  ");
        put(page, PLAIN, "%s", check->name);
        if (check->head_exit > 0)
            put(page, DIM, " (exit %lld; %s)", (long long)check->head_exit,
                !broken                 ? "it fails on the base too"
                : check->base_exit == 0 ? "broken by this change"
                                        : "it could not run on the base");
        end_line(page);
        if (broken || check->head_exit == NO_VALUE)
            put_code(page, PLAIN, "", check->output, OUTPUT_LINES_MAX);
    }
}

static void put_files(struct page *page, const struct report *report, bool gaps)
{
    size_t count = 0;
    list_each (file, &report->files) {
        if (file->reviewed || file_is_gap(file) != gaps || ++count > LISTED_MAX)
            continue;
        if (count == 1)
            put_heading(page, gaps ? "Not reviewed" : "Left out");
        put(page, gaps ? YELLOW : DIM, "  - %s", file->path);
        put(page, DIM, " (%s)", text_or(file->reason, "no reason given"));
        end_line(page);
    }
    if (count > LISTED_MAX) {
        put(page, DIM, "  and %zu more, which the JSON report lists", count - LISTED_MAX);
        end_line(page);
    }
}

static void put_network(struct page *page, const struct report *report)
{
    size_t count = 0;
    list_each (record, &report->network) {
        if (record->allowed || ++count > LISTED_MAX)
            continue;
        if (count == 1)
            put_heading(page, "Network refusals");
        put(page, PLAIN, "  - %s:%lld (%s)", record->host, (long long)record->port,
            text_or(record->reason, "refused"));
        end_line(page);
        cleanup_free char *remedy = network_remedy(record);
        put_prose(page, remedy);
    }
    if (count > LISTED_MAX) {
        put(page, DIM, "  and %zu more, which the JSON report lists", count - LISTED_MAX);
        end_line(page);
    }
}

static void put_receipt(struct page *page, const struct report *report)
{
    if (report->sandbox.vmm) {
        put(page, DIM, "Sandbox: %s on %s, image %s", report->sandbox.vmm,
            text_or(report->sandbox.accel, "?"), text_or(report->sandbox.image, "?"));
        if (report->sandbox.check)
            put(page, DIM, ", walls checked (%.12s)", report->sandbox.check);
        end_line(page);
    }
    list_each (usage, &report->usage.models) {
        put(page, DIM, "Model: %s, %lld request%s, %lld tokens in (%lld cached), %lld out, ",
            usage->model, (long long)usage->requests, text_plural((size_t)usage->requests),
            (long long)usage->input_tokens, (long long)usage->cached_tokens,
            (long long)usage->output_tokens);
        if (isnan(usage->cost_usd))
            put(page, DIM, "cost unknown");
        else
            put(page, DIM, "$%.*f", usage->cost_usd > 0 && usage->cost_usd < 0.1 ? 4 : 2,
                usage->cost_usd);
        end_line(page);
    }
}

/* Last, where the eye rests when the command ends. */
static void put_verdict(struct page *page, const struct report *report)
{
    static const char *const styles[] = {BOLD_RED, YELLOW, YELLOW, BOLD};
    size_t open = report_open_findings(report);
    size_t reviewed = 0;
    size_t broken = 0;
    list_each (file, &report->files)
        reviewed += file->reviewed;
    list_each (check, &report->checks)
        broken += check_is_broken_by_change(check);

    put(page, styles[report->status], "Review %s:", report_status_names[report->status]);
    if (open > 0)
        put(page, BOLD, " %zu finding%s,", open, text_plural(open));
    else if (report->status == STATUS_COMPLETE)
        put(page, GREEN, " no findings,");
    if (broken > 0)
        put(page, RED, " %zu failing check%s,", broken, text_plural(broken));
    put(page, PLAIN, " %zu of %zu file%s reviewed", reviewed, report->files.count,
        text_plural(report->files.count));
    if (report->base && report->head)
        put(page, DIM, " (%.*s..%.*s)", SHORT_ID, report->base, SHORT_ID, report->head);
    end_line(page);
    put_prose(page, text_or(report->reason, ""));
}

char *render_text(const struct report *report, bool colour)
{
    struct page page = {.text = {.max = 8 * REPORT_FILE_MAX}, .colour = colour};
    if (!text_is_blank(report->summary)) {
        put_heading(&page, "Summary");
        put_prose(&page, report->summary);
    }
    put_findings(&page, report);
    put_checks(&page, report);
    put_files(&page, report, true);
    put_files(&page, report, false);
    put_network(&page, report);
    if (report->notes.count > 0)
        put_heading(&page, "Notes");
    list_each (note, &report->notes)
        put_prose(&page, *note);
    end_line(&page);
    put_receipt(&page, report);
    put_verdict(&page, report);
    return buf_take(&page.text);
}
