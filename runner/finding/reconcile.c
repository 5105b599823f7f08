#include "runner/finding/reconcile.h"

#include "base/text.h"
#include "runner/finding/identity.h"

#include <stdlib.h>

/* Where its code is gone, only nearly the same words, title or script point to an earlier fault. */
#define MOVED_FAULT_LIKENESS 0.6

static void keep_open(struct finding *finding, const struct recheck *recheck)
{
    finding_set_standing(finding, STANDING_POSTED, "posted before");
    if (!recheck->lines || text_equal(recheck->lines, finding->quote))
        return;
    /* The suggestion was for the old text. */
    if (finding->quote) {
        replace_text(&finding->suggestion, NULL);
        finding->committable = finding->fix_verified = false;
    }
    replace_text(&finding->quote, xstrdup(recheck->lines));
}

void finding_rejudge(struct finding *finding, const struct recheck *recheck)
{
    finding->code = recheck->code;
    if (finding->standing == STANDING_DISMISSED)
        return;
    bool was_open = finding->standing == STANDING_POSTED;
    bool changed = recheck->code != CODE_SAME || recheck->left_change;
    bool base_has_it = recheck->left_change && recheck->base == REPLAY_SHOWS;
    /* Only its script or a model reopens a closed finding. Its text may well come back as a twin.
     */
    if (recheck->head == REPLAY_SHOWS ? !base_has_it : was_open && !changed) {
        keep_open(finding, recheck);
        /* The script may pass only because the program now stops before it reaches the fault. */
        finding->needs_confirmation = recheck->head == REPLAY_PASSES;
    } else if (recheck->head == REPLAY_PASSES) {
        finding_set_standing(finding, STANDING_FIXED, "its reproducer now passes");
    } else if (was_open) {
        finding_set_standing(finding, STANDING_OUTDATED,
                             recheck->code == CODE_SAME ? "its lines have left the change"
                                                        : "its code has changed");
    }
}

void finding_confirm_fixed(struct finding *finding, const char *reason)
{
    if (finding->needs_confirmation)
        finding_set_standing(finding, STANDING_FIXED, "its reproducer now passes; %s", reason);
    finding->needs_confirmation = false;
}

void finding_dismiss(struct finding *finding)
{
    if (finding->standing != STANDING_DISMISSED)
        finding_set_standing(finding, STANDING_DISMISSED, "dismissed by a maintainer");
}

void finding_mark_posted(struct finding *finding)
{
    if (finding_is_pending(finding))
        finding->standing = STANDING_POSTED;
}

/* Whether taking `fresh` for `old` could hide nothing that a maintainer has not seen. */
static bool may_inherit(const struct finding *old, const struct finding *fresh)
{
    if (old->standing == STANDING_DISMISSED)
        return fresh->severity <= old->severity && fresh->evidence <= old->evidence;
    /* The old script passes, so what another script or none shows now is something else. */
    if (old->standing == STANDING_FIXED)
        return fresh->reproducer && text_equal(old->reproducer, fresh->reproducer);
    return old->evidence != EVIDENCE_PREEXISTING || fresh->evidence <= EVIDENCE_PREEXISTING;
}

static bool on_same_code(const struct finding *old, const struct finding *fresh)
{
    if (text_equal(old->id, fresh->id) || (old->code != CODE_GONE && findings_overlap(old, fresh)))
        return true;
    /* While the old lines stand, the same text elsewhere is a twin with a fault of its own. And a
     * dismissal never goes to lines that the diff did not lead to. */
    if (old->code == CODE_SAME || old->side != fresh->side || old->standing == STANDING_DISMISSED)
        return false;
    return findings_quote_alike(old, fresh) ||
           (text_equal(old->path, fresh->path) &&
            findings_likeness(old, fresh) >= MOVED_FAULT_LIKENESS);
}

/* How likely `fresh` is to repeat `old`; below 0 if it does not. */
static double repetition(const struct finding *old, const struct finding *fresh)
{
    if (!finding_is_pending(fresh) || !may_inherit(old, fresh) || !on_same_code(old, fresh) ||
        (fresh->distinct && !text_equal(old->title, fresh->title)))
        return -1;
    bool is_retitled = text_equal(old->id, fresh->id) && text_equal(old->body, fresh->body);
    return is_retitled || findings_agree(old, fresh) ? findings_likeness(old, fresh) : -1;
}

const struct finding *finding_repeated_by(const struct finding_list *earlier,
                                          const struct finding *fresh)
{
    list_each (old, earlier)
        if (repetition(old, fresh) >= 0)
            return old;
    return NULL;
}

/* The new finding has today's lines. The old one has the id, any dismissal, and perhaps the better
 * evidence. */
static void take_over(const struct finding_list *findings, struct finding *fresh,
                      const struct finding *old)
{
    finding_change_id(findings, fresh, xstrdup(old->id));
    fresh->severity = LARGER(fresh->severity, old->severity);
    if (fresh->evidence < old->evidence && old->standing != STANDING_OUTDATED) {
        enum severity severity = fresh->severity;
        finding_free(fresh);
        record_copy(&finding_type, fresh, old);
        fresh->severity = severity;
        fresh->needs_confirmation = false;
    }
    if (old->standing == STANDING_DISMISSED)
        finding_dismiss(fresh);
    else
        finding_set_standing(fresh, STANDING_POSTED, "posted before");
}

static struct finding *entry_for(const struct finding_list *findings, const struct finding *old)
{
    list_each (finding, findings)
        if (finding_is_earlier(finding) && text_equal(finding->id, old->id))
            return finding;
    return NULL;
}

/* The closest pair goes first, so that of two faults on one line each finds its own match. */
static bool join_closest(const struct finding_list *findings, const struct finding_list *earlier)
{
    const struct finding *best_old = NULL;
    struct finding *best_fresh = NULL;
    double best = -1;
    list_each (old, earlier) {
        if (entry_for(findings, old))
            continue;
        list_each (fresh, findings) {
            double score = repetition(old, fresh);
            if (score > best) {
                best = score;
                best_old = old;
                best_fresh = fresh;
            }
        }
    }
    if (!best_old)
        return false;
    list_each (other, findings)
        if (other != best_fresh && text_equal(other->id, best_old->id))
            finding_change_id(findings, other, finding_new_id(other, findings, earlier));
    take_over(findings, best_fresh, best_old);
    return true;
}

void findings_reconcile(struct finding_list *findings, const struct finding_list *earlier)
{
    list_each (finding, findings) {
        const struct finding *old = finding_with_id(earlier, finding->id);
        if (finding_is_earlier(finding) && old && old->standing == STANDING_DISMISSED)
            finding_dismiss(finding);
        else if (finding->standing == STANDING_DISMISSED)
            finding_set_standing(finding, old ? old->standing : STANDING_POSTED, "posted before");
    }
    while (join_closest(findings, earlier))
        continue;
    list_each (old, earlier) {
        if (entry_for(findings, old))
            continue;
        struct finding *other = finding_with_id(findings, old->id);
        if (other)
            finding_change_id(findings, other, finding_new_id(other, findings, earlier));
        record_copy(&finding_type, list_add(findings), old);
    }
}
