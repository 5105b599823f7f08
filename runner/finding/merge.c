#include "runner/finding/merge.h"

#include "base/text.h"
#include "runner/finding/identity.h"

#include <string.h>

static bool share_a_model(const struct finding *a, const struct finding *b)
{
    list_each (model, &a->models)
        if (strings_contain(&b->models, *model))
            return true;
    return false;
}

/* If one model reports two titles on the same lines, it means two faults. */
static bool are_same_fault(const struct finding *a, const struct finding *b)
{
    if (!finding_is_pending(a) || !finding_is_pending(b) || !findings_overlap(a, b))
        return false;
    return strcmp(a->title, b->title) == 0 || (!share_a_model(a, b) && findings_agree(a, b));
}

int finding_strength(const struct finding *finding)
{
    return 4 * (int)finding->evidence + 2 * finding->fix_verified +
           (finding->standing == STANDING_INLINE);
}

void finding_merge_into(const struct finding_list *findings, struct finding *primary,
                        struct finding *other)
{
    list_each (model, &other->models)
        strings_add_once(&primary->models, *model);
    primary->severity = LARGER(primary->severity, other->severity);
    list_each (finding, findings)
        if (finding == other || text_equal(finding->duplicate_of, other->id))
            replace_text(&finding->duplicate_of, xstrdup(primary->id));
    finding_set_standing(other, STANDING_MERGED, "the same fault as %s", primary->id);
}

static struct finding *primary_of(const struct finding_list *findings, struct finding *finding)
{
    struct finding *primary = finding_with_id(findings, finding->duplicate_of);
    return primary ? primary : finding;
}

static void remove_identical(struct finding_list *findings)
{
    for (size_t i = findings->count; i-- > 0;) {
        struct finding *finding = &findings->items[i];
        const struct finding *primary = primary_of(findings, finding);
        if (primary == finding || strcmp(primary->title, finding->title) != 0 ||
            strcmp(primary->body, finding->body) != 0)
            continue;
        finding_free(finding);
        list_remove(findings, finding);
    }
}

void findings_merge(struct finding_list *findings)
{
    list_each (first, findings) {
        for (struct finding *second = first + 1; second < findings->items + findings->count;
             second++) {
            if (!are_same_fault(first, second))
                continue;
            bool second_leads = finding_strength(second) > finding_strength(first);
            finding_merge_into(findings, second_leads ? second : first,
                               second_leads ? first : second);
        }
    }
    remove_identical(findings);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    const int orders[] = {
        finding_is_open(b) - finding_is_open(a),
        (int)b->severity - (int)a->severity,
        finding_is_folded(a) - finding_is_folded(b),
        (int)b->evidence - (int)a->evidence,
        strcmp(a->path, b->path),
        (a->line > b->line) - (a->line < b->line),
        strcmp(a->title, b->title),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return strcmp(a->id, b->id);
}

void findings_rank(struct finding_list *findings, int64_t max_comments)
{
    list_sort(findings, compare_findings);
    int64_t comments = 0;
    list_each (finding, findings)
        if (finding->standing == STANDING_INLINE && ++comments > max_comments)
            finding_set_standing(finding, STANDING_SUMMARY, "past review.max_comments (%lld)",
                                 (long long)max_comments);
}

void findings_drop_mild(struct finding_list *findings, enum severity least)
{
    list_each (finding, findings)
        if (finding_is_pending(finding) && finding->severity < least)
            finding_set_standing(finding, STANDING_DROPPED, "below review.min_severity (%s)",
                                 severity_names[least]);
}
