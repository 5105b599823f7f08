#include "runner/finding/reconcile.h"

#include "base/text.h"
#include "runner/finding/identity.h"

#include <string.h>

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
    bool base_has_it = recheck->left_change && recheck->base == REPLAY_SHOWS_FAULT;
    /* Only its reproducer or a model reopens a closed finding. That its text is back proves
     * nothing, as that may be other code that looks the same. */
    if (recheck->head == REPLAY_SHOWS_FAULT ? !base_has_it : was_open && !changed) {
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

bool finding_may_repeat(const struct finding *old, const struct finding *fresh)
{
    if (old->standing == STANDING_DISMISSED)
        return fresh->severity <= old->severity && fresh->evidence <= old->evidence;
    /* The old reproducer passes, so a finding with another reproducer, or none, is a new fault. */
    if (old->standing == STANDING_FIXED)
        return fresh->reproducer && text_equal(old->reproducer, fresh->reproducer);
    return old->evidence != EVIDENCE_PREEXISTING || fresh->evidence <= EVIDENCE_PREEXISTING;
}

bool finding_is_on_code_of(const struct finding *old, const struct finding *fresh)
{
    if (text_equal(old->id, fresh->id) || (old->code != CODE_GONE && findings_overlap(old, fresh)))
        return true;
    /* While the old lines are unchanged, the same text elsewhere is a copy with a fault of its own.
     * And a dismissal applies only to the lines that the diff leads to. */
    if (old->code == CODE_SAME || old->side != fresh->side || old->standing == STANDING_DISMISSED)
        return false;
    return findings_quote_alike(old, fresh) || text_equal(old->path, fresh->path);
}

/* How likely `fresh` is to repeat `old`; below 0 if it does not. */
static int repeat_score(const struct finding *old, const struct finding *fresh)
{
    if (!finding_is_pending(fresh) || !finding_may_repeat(old, fresh) ||
        !finding_is_on_code_of(old, fresh))
        return -1;
    bool is_retitled = text_equal(old->id, fresh->id) && text_equal(old->body, fresh->body);
    return is_retitled || findings_agree(old, fresh) ? findings_likeness(old, fresh) : -1;
}

const struct finding *finding_repeated_by(const struct finding_list *earlier,
                                          const struct finding *fresh)
{
    list_each (old, earlier)
        if (repeat_score(old, fresh) >= 0)
            return old;
    return NULL;
}

/* Turns `fresh` into the entry for `old`. It gets the old id, any dismissal and the higher
 * severity. If `old` has the stronger evidence and is not outdated, its whole content replaces
 * `fresh`. */
static void combine_with_earlier(const struct finding_list *findings, struct finding *fresh,
                                 const struct finding *old)
{
    finding_change_id(findings, fresh, xstrdup(old->id));
    fresh->severity = LARGER(fresh->severity, old->severity);
    fresh->folded = old->folded && fresh->evidence <= old->evidence;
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

void finding_replace_earlier(struct finding_list *findings, struct finding *fresh,
                             struct finding *old)
{
    combine_with_earlier(findings, fresh, old);
    finding_free(old);
    list_remove(findings, old);
}

static struct finding *entry_for(const struct finding_list *findings, const struct finding *old)
{
    list_each (finding, findings)
        if (finding_is_earlier(finding) && text_equal(finding->id, old->id))
            return finding;
    return NULL;
}

/* Combines the most alike pair that is left, so that two faults on one line are not mixed up.
 * Returns false if there is none. */
static bool combine_closest_pair(const struct finding_list *findings,
                                 const struct finding_list *earlier)
{
    const struct finding *best_old = NULL;
    struct finding *best_fresh = NULL;
    int best = -1;
    list_each (old, earlier) {
        if (entry_for(findings, old))
            continue;
        list_each (fresh, findings) {
            int score = repeat_score(old, fresh);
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
    combine_with_earlier(findings, best_fresh, best_old);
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
    while (combine_closest_pair(findings, earlier))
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
