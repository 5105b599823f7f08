#include "runner/pull/history.h"

#include "base/text.h"
#include "runner/finding/reconcile.h"
#include "runner/github/dismissal.h"

#include <stdlib.h>

enum { REPLIES_MAX = 50 };

int history_load(struct review_history *out, int64_t *replies_through, struct pull *pull,
                 struct error *err)
{
    list_each (finding, &pull->comments.state.last_report.findings)
        record_copy(&finding_type, list_add(&out->findings), finding);
    strings_add_all(&out->patch_ids, &pull->comments.state.patch_ids);
    out->reviewed[SIDE_HEAD] = xstrdup(pull->comments.state.reviewed_head);
    out->reviewed[SIDE_BASE] = xstrdup(pull->comments.state.reviewed_base);
    const struct report *last = &pull->comments.state.last_report;
    out->was_complete = last->status == STATUS_COMPLETE && !pull->comments.state.progress &&
                        text_equal(last->head, out->reviewed[SIDE_HEAD]);
    *replies_through = 0;
    list_each (comment, &pull->comments.user_comments) {
        const char *argument = NULL;
        if (comment->id <= pull->comments.state.replies_through ||
            out->replies.count == REPLIES_MAX ||
            command_parse(comment->text, &argument) != COMMAND_NONE)
            continue;
        bool allowed = false;
        if (pull_is_from_writer(pull, comment, &allowed, err) < 0)
            return -1;
        if (!allowed)
            continue;
        *list_add(&out->replies) =
            (struct reply){xstrdup(comments_finding_at(&pull->comments, comment->thread_id)),
                           xstrdup(comment->author), xstrdup(comment->text),
                           pull_has_author(pull, comment->author)};
        *replies_through = LARGER(*replies_through, comment->id);
    }
    return 0;
}

void history_free(struct review_history *history)
{
    finding_list_free(&history->findings);
    strings_free(&history->patch_ids);
    free(history->reviewed[SIDE_HEAD]);
    free(history->reviewed[SIDE_BASE]);
    list_each (reply, &history->replies) {
        free(reply->finding_id);
        free(reply->author);
        free(reply->text);
    }
    free(history->replies.items);
    *history = (struct review_history){0};
}

void history_note_dismissals(struct report *report, const struct pull *pull)
{
    /* Only the comments can say who dismissed a finding. */
    list_each (finding, &report->findings) {
        const struct finding *old =
            finding_with_id(&pull->comments.state.last_report.findings, finding->id);
        replace_text(&finding->dismissed_by, xstrdup(old ? old->dismissed_by : NULL));
    }
    dismissal_update_caveat(report, pull);
}

static bool was_posted_by_this_run(const struct report *report, const struct pull *pull,
                                   const struct finding *old)
{
    const struct finding *own = posted_finding_with_id(&report->findings, old->id);
    const struct thread *thread = comments_thread_of(&pull->comments, old->id);
    return own && finding_is_pending(own) && old->standing != STANDING_DISMISSED &&
           (thread ? text_equal(thread->posted_by, pull->run) : text_equal(own->title, old->title));
}

/* A finding that this run has posted is still new, and no repeat of an earlier one. Until it has
 * tried to post them all, only a comment can show that it has. */
static void reconcile_with_others(struct report *report, const struct pull *pull, bool has_tried)
{
    struct finding_list others = {0}; /* shallow copies */
    list_each (old, &pull->comments.state.last_report.findings)
        if (!was_posted_by_this_run(report, pull, old) ||
            !(has_tried || comments_thread_of(&pull->comments, old->id)))
            *list_add(&others) = *old;
    findings_reconcile(&report->findings, &others);
    free(others.items);
    history_note_dismissals(report, pull);
}

/* Only the comments can say what an earlier review wrote. */
static void recall_description(struct report *report, const struct comment_state *state)
{
    record_free(&description_type, &report->earlier_summary);
    report->earlier_summary = (struct description){0};
    if (text_is_blank(report->summary) || report_unchanged_files(report))
        record_copy(&description_type, &report->earlier_summary, &state->description);
}

void history_reconcile_again(struct report *report, const struct pull *pull)
{
    reconcile_with_others(report, pull, true);
}

void history_reconcile(struct report *report, const struct pull *pull)
{
    const struct pull_comments *comments = &pull->comments;
    const struct finding_list *earlier = &comments->state.last_report.findings;
    /* Of a comment whose marker cannot be read, only the id is known. */
    list_each (finding, &report->findings)
        if (comments_thread_of(comments, finding->id) && !finding_with_id(earlier, finding->id))
            finding_mark_posted(finding);
    reconcile_with_others(report, pull, false);
    recall_description(report, &comments->state);

    /* `replies_through` must be the id of a real comment. Otherwise a forged report could give a
     * high id, and so mark future replies as read. */
    bool is_a_reply = false;
    list_each (comment, &comments->user_comments)
        is_a_reply |= comment->id == report->replies_through;
    if (!is_a_reply)
        report->replies_through = 0;
}
