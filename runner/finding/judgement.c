#include "runner/finding/judgement.h"

#include "base/text.h"
#include "runner/finding/identity.h"
#include "runner/finding/merge.h"
#include "runner/finding/reconcile.h"

/* A model that refuses a finding as a repeat has said nothing against the fault, unless it refuses
 * the other finding too. */
static bool refutes(const struct judgement *judgement, const struct judgements *all)
{
    if (judgement->keep || !judgement->same_as)
        return !judgement->keep;
    list_each (other, all)
        if (text_equal(other->id, judgement->same_as))
            return !other->keep && !other->same_as;
    return false;
}

static void drop_or_raise(struct finding *finding, const struct judgement *judgement,
                          const struct judgements *all)
{
    if (!finding_is_pending(finding)) {
        if (!judgement->keep && !judgement->same_as)
            finding_confirm_fixed(finding, judgement->reason);
    } else if (refutes(judgement, all)) {
        finding_set_standing(finding, STANDING_DROPPED, "%s", judgement->reason);
    } else if (judgement->severity != SEVERITY_NONE) {
        finding->severity = LARGER(finding->severity, judgement->severity);
    }
}

static enum evidence judged_evidence(const struct finding *finding,
                                     const struct judgement *judgement)
{
    return judgement->has_stubs ? evidence_with_stubs(finding->evidence) : finding->evidence;
}

/* A proved finding on other code gets no second comment, but stays open until its own script
 * passes. If it were merged, a fix of the other fault would close it. */
static void spare_comment(struct finding *finding, const struct finding *other)
{
    if (finding->standing == STANDING_INLINE && finding->severity <= other->severity)
        finding_set_standing(finding, STANDING_SUMMARY,
                             "the second opinion takes it for the same fault as %s", other->id);
}

static void join_new(const struct finding_list *findings, struct finding *fresh,
                     struct finding *known)
{
    bool fresh_leads = finding_strength(fresh) > finding_strength(known);
    struct finding *primary = fresh_leads ? fresh : known;
    struct finding *other = fresh_leads ? known : fresh;
    if (finding_is_open(other) && !finding_is_open(primary))
        return;
    if (!finding_is_proved(other) || findings_overlap(primary, other))
        finding_merge_into(findings, primary, other);
    else if (primary->standing == STANDING_INLINE)
        spare_comment(other, primary);
}

static void join_earlier(struct finding_list *findings, struct finding *fresh, struct finding *old,
                         const struct judgement *judgement, enum severity fail_on)
{
    bool is_proved = finding_is_proved(fresh);
    /* Maintainers would judge it, and might dismiss it, by a comment that tells of less. */
    if (!finding_may_repeat(old, fresh) || (is_proved && fresh->severity > old->severity))
        return;
    bool same_code = finding_is_on_code_of(old, fresh);
    bool replaces = false;
    if (old->standing == STANDING_DISMISSED) {
        if (same_code && (!is_proved || (old->code == CODE_SAME && fresh->severity < fail_on)))
            finding_merge_into(findings, old, fresh);
    } else if (old->standing == STANDING_OUTDATED) {
        replaces = same_code;
    } else if (old->standing == STANDING_POSTED &&
               (finding_is_open(old) || !finding_is_open(fresh))) {
        if (is_proved && !same_code)
            spare_comment(fresh, old);
        else if (is_proved && (fresh->evidence > old->evidence || old->needs_confirmation))
            replaces = true;
        else
            finding_merge_into(findings, old, fresh);
    }
    if (replaces) {
        fresh->evidence = judged_evidence(fresh, judgement);
        finding_replace_earlier(findings, fresh, old);
    }
}

static void join(struct finding_list *findings, struct finding *fresh,
                 const struct judgement *judgement, enum severity fail_on)
{
    struct finding *known = finding_with_id(findings, judgement->same_as);
    if (known && known->duplicate_of)
        known = finding_with_id(findings, known->duplicate_of);
    if (!known || known == fresh)
        return;
    if (finding_is_pending(known))
        join_new(findings, fresh, known);
    else if (finding_is_earlier(known))
        join_earlier(findings, fresh, known, judgement, fail_on);
}

/* Publishing matches the findings with the earlier ones again, and a dismissal covers what is no
 * graver and no better proved. */
static bool falls_under_dismissal(const struct finding_list *findings,
                                  const struct finding *finding)
{
    list_each (old, findings)
        if (old->standing == STANDING_DISMISSED &&
            finding_repeated_by(&(struct finding_list){old, 1}, finding))
            return true;
    return false;
}

static void lower(const struct finding_list *findings, struct finding *finding,
                  const struct judgement *judgement, struct thresholds thresholds)
{
    struct finding lowered = *finding; /* a shallow copy */
    lowered.severity = SMALLER(finding->severity, judgement->severity);
    lowered.evidence = judged_evidence(finding, judgement);
    if (finding_is_proved(finding)) {
        if (finding->severity >= thresholds.min_severity)
            lowered.severity = LARGER(lowered.severity, thresholds.min_severity);
        if (finding->severity >= thresholds.fail_on)
            lowered.severity = LARGER(lowered.severity, thresholds.fail_on);
        if (falls_under_dismissal(findings, &lowered))
            return;
    }
    finding->severity = lowered.severity;
    finding->evidence = lowered.evidence;
}

static void fold(struct finding *finding, enum severity fail_on, const char *reason)
{
    if (!finding_is_pending(finding) || !finding_is_open(finding) || finding->folded ||
        finding->severity > SEVERITY_LOW || finding->severity >= fail_on)
        return;
    finding->folded = true;
    finding_set_standing(finding, STANDING_SUMMARY, "%s", reason);
}

static struct finding *pending_with_id(const struct finding_list *findings, const char *id)
{
    struct finding *finding = finding_with_id(findings, id);
    return finding && finding_is_pending(finding) ? finding : NULL;
}

void findings_judge(struct finding_list *findings, const struct judgements *judgements,
                    struct thresholds thresholds)
{
    /* Nothing is merged into a finding that is then dropped, and nothing is lowered before it has
     * been compared with the one that it is said to repeat. */
    struct finding *finding;
    list_each (judgement, judgements)
        if ((finding = finding_with_id(findings, judgement->id)))
            drop_or_raise(finding, judgement, judgements);
    /* The proved ones go first, as merging another can raise an earlier finding's severity. */
    for (int proved = 1; proved >= 0; proved--)
        list_each (judgement, judgements)
            if ((finding = pending_with_id(findings, judgement->id)) &&
                finding_is_proved(finding) == proved)
                join(findings, finding, judgement, thresholds.fail_on);
    list_each (judgement, judgements)
        if ((finding = pending_with_id(findings, judgement->id)))
            lower(findings, finding, judgement, thresholds);
    findings_drop_mild(findings, thresholds.min_severity);
    list_each (judgement, judgements)
        if (judgement->is_minor && (finding = finding_with_id(findings, judgement->id)))
            fold(finding, thresholds.fail_on, "the second opinion finds it minor");
    list_each (slight, findings)
        if (slight->evidence < EVIDENCE_DEMONSTRATED)
            fold(slight, thresholds.fail_on, "it is low, and no replay has fully proved it");
}
