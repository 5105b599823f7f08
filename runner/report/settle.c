#include "runner/report/settle.h"

#include "base/text.h"
#include "runner/finding/identity.h"

#include <stdlib.h>
#include <string.h>

#define SUMMARY_MAX (6 * KIB)

void settle_disposition(struct finding *finding, enum disposition disposition, const char *format,
                        ...)
{
    va_list arguments;
    va_start(arguments, format);
    replace_text(&finding->reason, xvasprintf(format, arguments));
    va_end(arguments);
    finding->disposition = disposition;
}

bool settle_is_pending(const struct finding *finding)
{
    return finding->disposition == DISPOSITION_INLINE ||
           finding->disposition == DISPOSITION_SUMMARY;
}

static bool share_a_model(const struct finding *a, const struct finding *b)
{
    list_each (model, &a->models)
        if (strings_contain(&b->models, *model))
            return true;
    return false;
}

/* One model that reports two titles on one line means two faults. */
static bool may_be_one(const struct finding *a, const struct finding *b)
{
    if (!settle_is_pending(a) || !settle_is_pending(b) || !findings_overlap(a, b))
        return false;
    return strcmp(a->title, b->title) == 0 || (!share_a_model(a, b) && !findings_differ(a, b));
}

static int strength(const struct finding *finding)
{
    return 4 * (int)finding->evidence + 2 * finding->fix_verified +
           (finding->disposition == DISPOSITION_INLINE);
}

static void absorb(const struct finding_list *findings, struct finding *speaker,
                   struct finding *other)
{
    list_each (model, &other->models)
        if (!strings_contain(&speaker->models, *model))
            strings_add(&speaker->models, *model);
    speaker->severity = LARGER(speaker->severity, other->severity);
    list_each (finding, findings)
        if (finding == other || text_equal(finding->duplicate_of, other->id))
            replace_text(&finding->duplicate_of, xstrdup(speaker->id));
    settle_disposition(other, DISPOSITION_DUPLICATE, "the same fault as %s", speaker->id);
}

struct pairing {
    struct finding *first;
    struct finding *second;
    double likeness;
};

static int compare_pairings(const void *left, const void *right)
{
    const struct pairing *a = left;
    const struct pairing *b = right;
    if (a->likeness != b->likeness)
        return a->likeness > b->likeness ? -1 : 1;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return (a->second > b->second) - (a->second < b->second);
}

static struct finding *speaker_of(const struct finding_list *findings, struct finding *finding)
{
    struct finding *speaker = finding_with_id(findings, finding->duplicate_of);
    return speaker ? speaker : finding;
}

static void remove_echoes(struct finding_list *findings)
{
    for (size_t i = findings->count; i-- > 0;) {
        struct finding *finding = &findings->items[i];
        const struct finding *speaker = speaker_of(findings, finding);
        if (speaker == finding || strcmp(speaker->title, finding->title) != 0 ||
            strcmp(speaker->body, finding->body) != 0)
            continue;
        finding_free(finding);
        memmove(finding, finding + 1, (--findings->count - i) * sizeof *finding);
    }
}

void settle_duplicates(struct finding_list *findings)
{
    /* The closest pairs go first, so that two faults on one line each find their own twin. */
    LIST_OF(struct pairing) pairings = {0};
    list_each (first, findings)
        for (struct finding *second = first + 1; second < findings->items + findings->count;
             second++)
            if (may_be_one(first, second))
                *list_add(&pairings) =
                    (struct pairing){first, second, findings_likeness(first, second)};
    list_sort(&pairings, compare_pairings);
    list_each (pairing, &pairings) {
        struct finding *a = speaker_of(findings, pairing->first);
        struct finding *b = speaker_of(findings, pairing->second);
        if (a == b || !may_be_one(a, b))
            continue;
        bool second_speaks = strength(b) > strength(a);
        absorb(findings, second_speaks ? b : a, second_speaks ? a : b);
    }
    free(pairings.items);
    remove_echoes(findings);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    const int orders[] = {
        finding_is_open(b) - finding_is_open(a),   (int)b->severity - (int)a->severity,
        (int)b->evidence - (int)a->evidence,       strcmp(a->path, b->path),
        (a->line > b->line) - (a->line < b->line), strcmp(a->title, b->title),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return strcmp(a->id, b->id);
}

void settle_order(struct finding_list *findings, int64_t max_comments)
{
    list_sort(findings, compare_findings);
    int64_t comments = 0;
    list_each (finding, findings)
        if (finding->disposition == DISPOSITION_INLINE && ++comments > max_comments)
            settle_disposition(finding, DISPOSITION_SUMMARY, "past review.max_comments (%lld)",
                               (long long)max_comments);
}

void settle_summary(struct report *report, const char *text)
{
    cleanup_buf struct buf summary = {.max = 2 * SUMMARY_MAX};
    buf_add_text(&summary, text_or(report->summary, ""));
    while (!text_is_blank(text)) {
        const char *end = strstr(text, "\n\n");
        size_t length = end ? (size_t)(end - text) : strlen(text);
        cleanup_free char *paragraph = xstrndup(text, utf8_prefix(text, length, SUMMARY_MAX));
        if (summary.length < SUMMARY_MAX - 2 && !strstr(buf_text(&summary), paragraph))
            buf_printf(&summary, "%s%s", summary.length ? "\n\n" : "", paragraph);
        text += length + strspn(text + length, "\n");
    }
    if (summary.length)
        replace_text(&report->summary, buf_take(&summary));
}

void settle_coverage(struct report *report)
{
    cleanup_strings struct strings reasons = {0};
    cleanup_buf struct buf why = {.max = KIB};
    size_t gaps = 0;
    list_each (file, &report->files) {
        const char *reason = text_or(file->reason, LEFT_OUT_ERROR);
        if (!file_is_gap(file) || strcmp(reason, LEFT_OUT_NO_MODEL) == 0)
            continue;
        gaps++;
        if (!why.overflowed && !strings_contain(&reasons, reason)) {
            strings_add(&reasons, reason);
            buf_printf(&why, "%s%s", why.length ? ", " : "", reason);
        }
    }
    if (gaps)
        report_degrade(report, STATUS_PARTIAL, "%zu of %zu changed files not reviewed (%s)", gaps,
                       report->files.count, buf_text(&why));
}
