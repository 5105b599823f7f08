#include "runner/github/withdraw.h"

#include "base/text.h"
#include "runner/finding/reconcile.h"

static bool is_own(const struct pull *pull, const struct thread *thread)
{
    return text_equal(thread->posted_by, pull->run);
}

/* Deletes the thread unless it has a reply. That shifts the later ones, so callers go backwards. */
static bool withdraw(struct pull *pull, struct thread *thread)
{
    list_each (comment, &pull->comments.user_comments)
        if (comment->thread_id == thread->id)
            return false;
    if (!pull_delete_comment(pull, "pulls", thread->id))
        return false;
    pull->has_edited_threads = true;
    if (is_own(pull, thread))
        json_object_del(pull->review_urls, thread->finding_id);
    comments_remove_thread(&pull->comments, thread);
    return true;
}

/* `fresh` is the thread's finding if this run found it, or else NULL. */
static bool has_older_twin(const struct pull *pull, const struct thread *thread,
                           const struct finding *fresh)
{
    const struct pull_comments *comments = &pull->comments;
    list_each (other, &comments->threads) {
        if (other->id >= thread->id)
            continue;
        if (text_equal(other->finding_id, thread->finding_id))
            return true;
        /* Two models can quote different lines of one fault, which then has two ids. */
        struct finding *theirs =
            fresh && !is_own(pull, other)
                ? finding_with_id(&comments->state.last_report.findings, other->finding_id)
                : NULL;
        if (theirs && finding_repeated_by(&(struct finding_list){theirs, 1}, fresh))
            return true;
    }
    return false;
}

void withdraw_doubles(struct pull *pull, struct report *report)
{
    for (size_t i = pull->comments.threads.count; i-- > 0;) {
        struct thread *thread = &pull->comments.threads.items[i];
        struct finding *fresh = is_own(pull, thread)
                                    ? posted_finding_with_id(&report->findings, thread->finding_id)
                                    : NULL;
        if (has_older_twin(pull, thread, fresh) && withdraw(pull, thread) && fresh &&
            finding_is_pending(fresh))
            finding_set_standing(fresh, STANDING_SUMMARY,
                                 "another run commented on these lines at the same time");
    }
}

static bool still_stands(const struct report *report, const struct finding *posted)
{
    list_each (finding, &report->findings)
        if (finding_is_open(finding) &&
            (text_equal(finding->id, posted->id) || text_equal(finding->title, posted->title)))
            return true;
    return false;
}

void withdraw_retracted(struct pull *pull, const struct report *report)
{
    struct comment_state *state = &pull->comments.state;
    /* Another run that has begun since counts on them, and judges them itself. */
    if (!text_equal(pull->comments.summary_run, pull->run))
        return;
    for (size_t i = pull->comments.threads.count; i-- > 0;) {
        struct thread *thread = &pull->comments.threads.items[i];
        const struct finding *posted =
            finding_with_id(&state->last_report.findings, thread->finding_id);
        if (is_own(pull, thread) && posted && !still_stands(report, posted) &&
            withdraw(pull, thread))
            state_remove_finding(state, posted->id);
    }
}

void withdraw_overtaken(struct pull *pull)
{
    struct comment_state *state = &pull->comments.state;
    if (text_equal(state->last_report.head, pull->target->head_id))
        return;
    /* While the review of the current head runs, it may be about to link to one of these comments.
     */
    bool has_ended = !state->progress && text_equal(state->last_report.head, pull->now.head_id);
    for (size_t i = pull->comments.threads.count; i-- > 0;) {
        struct thread *thread = &pull->comments.threads.items[i];
        if (!is_own(pull, thread) || thread->was_known)
            continue;
        state_remove_finding(state, thread->finding_id);
        if (has_ended)
            withdraw(pull, thread);
    }
}
