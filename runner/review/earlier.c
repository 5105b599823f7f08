#include "runner/review/earlier.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/finding/identity.h"
#include "runner/report/settle.h"
#include "runner/review/tools/report_finding.h"
#include "runner/workbench/proof.h"

#include <stdlib.h>

#define CODE_CHANGED "its code has changed"
/* With no code in common, only near-identical words or the same script make two findings one. */
#define MOVED_FAULT_LIKENESS 0.6

enum { MOVE_CANDIDATES_MAX = 200 };

static bool locate_in(const struct review *review, struct finding *finding, const char *path)
{
    cleanup_quoted struct quoted quoted = {0};
    struct error ignored;
    cleanup_free char *quote = xstrdup(finding->quote);
    cleanup_free char *where = xstrdup(path);
    return claims_locate(finding, &quoted, review->repository, &review->change, where, quote,
                         &ignored) == 0;
}

static bool follow_code(const struct review *review, struct finding *finding)
{
    if (!finding->quote)
        return change_find(&review->change, finding->path) != NULL;
    if (locate_in(review, finding, finding->path))
        return true;
    if (change_find(&review->change, finding->path))
        return false;
    /* A file that this change added and then renamed shows no rename against the base. */
    size_t tried = 0;
    list_each (file, &review->change)
        if (!file->version[SIDE_BASE].path && tried++ < MOVE_CANDIDATES_MAX &&
            locate_in(review, finding, file->path))
            return true;
    return false;
}

void earlier_load(struct review *review)
{
    if (!review->job->history)
        return;
    list_each (posted, &review->job->history->findings) {
        struct finding *finding = list_add(&review->earlier);
        record_copy(&finding_type, finding, posted);
        finding->earlier = true;
        if (follow_code(review, finding))
            settle_disposition(finding, DISPOSITION_DUPLICATE, "posted before");
        else
            settle_disposition(finding,
                               finding->state == FINDING_OPEN ? DISPOSITION_DROPPED
                                                              : DISPOSITION_DUPLICATE,
                               CODE_CHANGED);
    }
}

static bool was_shown(const struct finding *finding)
{
    return finding->reproducer && finding->evidence >= EVIDENCE_PREEXISTING;
}

int earlier_replay(struct review *review, struct error *err)
{
    list_each (finding, &review->earlier) {
        if (!was_shown(finding) || finding->state == FINDING_DISMISSED)
            continue;
        if (deadline_passed(budget_deadline(review->budget)))
            break;
        log_info("replaying the earlier finding: %s", finding->title);
        CLEANUP(network_log_free) struct network_log network = {0};
        enum run_outcome outcome;
        if (proof_replay_side(review->workbench, finding, SIDE_HEAD, &outcome, &network, err) < 0)
            return -1;
        if (outcome == RUN_PASSES || outcome == RUN_SHOWS) {
            finding->state = outcome == RUN_PASSES ? FINDING_FIXED : FINDING_OPEN;
            finding->disposition = DISPOSITION_DUPLICATE;
        }
    }
    return 0;
}

/* How likely `fresh` is to repeat `old`; below 0 if it does not. */
static double repetition(const struct finding *old, const struct finding *fresh)
{
    if (!settle_is_pending(fresh) || (fresh->distinct && !text_equal(old->title, fresh->title)))
        return -1;
    /* One script passes and the other fails on the same head, so they are about different things.
     */
    if (old->state == FINDING_FIXED && was_shown(fresh))
        return -1;
    bool overlaps = !text_equal(old->reason, CODE_CHANGED) && findings_overlap(old, fresh);
    if (overlaps || findings_quote_alike(old, fresh))
        return findings_differ(old, fresh) ? -1 : findings_likeness(old, fresh) + 0.1 * overlaps;
    bool code_moved = text_equal(old->reason, CODE_CHANGED) && text_equal(old->path, fresh->path);
    return code_moved && findings_likeness(old, fresh) >= MOVED_FAULT_LIKENESS ? 0 : -1;
}

/* The new finding has today's lines and evidence; the old one has the id, and what became of it. */
static void take_over(const struct finding_list *findings, struct finding *fresh,
                      struct finding *old)
{
    finding_change_id(findings, fresh, xstrdup(old->id));
    if (fresh->evidence < old->evidence) {
        struct finding weaker = *fresh;
        *fresh = *old;
        *old = weaker;
    } else {
        fresh->earlier = true;
        fresh->state = old->state;
    }
    settle_disposition(fresh, DISPOSITION_DUPLICATE, "posted before");
    finding_free(old);
}

/* Joins the closest pair, so that of two faults on one line the new one is not taken for the old.
 */
static bool join_closest(const struct finding_list *findings, struct finding_list *earlier)
{
    struct finding *best_old = NULL;
    struct finding *best_fresh = NULL;
    double best = -1;
    list_each (old, earlier) {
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
    take_over(findings, best_fresh, best_old);
    *best_old = earlier->items[--earlier->count];
    return true;
}

void earlier_join(struct finding_list *findings, struct finding_list *earlier)
{
    while (join_closest(findings, earlier))
        continue;
    list_each (old, earlier)
        *list_add(findings) = *old;
    free(earlier->items);
    *earlier = (struct finding_list){0};
}
