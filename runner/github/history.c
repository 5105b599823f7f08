/* What the board means: for the next review, and for the report that comes of it. */
#include "base/text.h"
#include "runner/github/pull_comments.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ID_PREFIX_MIN = 6, REPLIES_MAX = 50 };

struct finding *board_dismissal_target(const struct board *board, int64_t thread_id,
                                       const char *argument)
{
    const struct finding_list *findings = &board->state.verdict.findings;
    const char *own = board_finding_at(board, thread_id);
    if (own)
        return findings_find(findings, own);
    argument += *argument == '`';
    size_t length = strspn(argument, "0123456789abcdefABCDEF");
    struct finding *found = NULL;
    list_each (finding, findings) {
        if (length < ID_PREFIX_MIN || strncasecmp(finding->id, argument, length) != 0)
            continue;
        if (found)
            return NULL;
        found = finding;
    }
    return found;
}

static int is_from_writer(struct board *board, const struct remark *remark, bool *out,
                          struct error *err)
{
    return github_may_write(board->github, board->target->repository, remark->author, out, err);
}

int board_apply_dismissals(struct board *board, struct error *err)
{
    list_each (remark, &board->remarks) {
        const char *argument = NULL;
        if (command_parse(remark->text, &argument) != COMMAND_DISMISS)
            continue;
        struct finding *finding = board_dismissal_target(board, remark->thread_id, argument);
        if (!finding || finding->state == FINDING_DISMISSED)
            continue;
        bool allowed = false;
        if (is_from_writer(board, remark, &allowed, err) < 0)
            return -1;
        if (allowed)
            finding->state = FINDING_DISMISSED;
    }
    return 0;
}

int board_history(struct board *board, struct review_history *out, int64_t *replies_through,
                  struct error *err)
{
    list_each (finding, &board->state.verdict.findings)
        findings_add_earlier(&out->findings, finding);
    list_each (finding, &out->findings)
        finding->disposition = DISPOSITION_DUPLICATE; /* each review judges anew what is outdated */
    list_each (id, &board->state.patch_ids)
        strings_add(&out->patch_ids, *id);
    *replies_through = 0;
    list_each (remark, &board->remarks) {
        const char *argument = NULL;
        if (remark->id <= board->state.replies_through || out->replies.count == REPLIES_MAX ||
            command_parse(remark->text, &argument) != COMMAND_NONE)
            continue;
        bool allowed = false;
        if (is_from_writer(board, remark, &allowed, err) < 0)
            return -1;
        if (!allowed)
            continue;
        *list_add(&out->replies) =
            (struct reply){xstrdup(board_finding_at(board, remark->thread_id)),
                           xstrdup(remark->author), xstrdup(remark->text)};
        *replies_through = LARGER(*replies_through, remark->id);
    }
    return 0;
}

void history_free(struct review_history *history)
{
    finding_list_free(&history->findings);
    strings_free(&history->patch_ids);
    list_each (reply, &history->replies) {
        free(reply->finding_id);
        free(reply->author);
        free(reply->text);
    }
    free(history->replies.items);
    *history = (struct review_history){0};
}

void board_reconcile(const struct board *board, struct report *report)
{
    const struct finding_list *earlier = &board->state.verdict.findings;
    list_each (finding, &report->findings) {
        const struct finding *known = findings_find(earlier, finding->id);
        if (!finding_is_posted(finding) || (!known && !board_thread_of(board, finding->id)))
            continue;
        finding_make_earlier(finding);
        /* Only a maintainer dismisses, never a report. */
        if (known && (known->state == FINDING_DISMISSED || finding->state == FINDING_DISMISSED))
            finding->state = known->state;
    }
    list_each (known, earlier)
        if (!findings_find(&report->findings, known->id))
            findings_add_earlier(&report->findings, known);
}
