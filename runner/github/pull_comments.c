#include "runner/github/pull_comments.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/finding/reconcile.h"
#include "runner/github/command.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { USER_TEXT_MAX = 4000, ID_PREFIX_MIN = 6 };

enum standing thread_standing(enum standing standing)
{
    return standing == STANDING_FIXED || standing == STANDING_DISMISSED ? standing
                                                                        : STANDING_POSTED;
}

struct thread *comments_thread_of(const struct pull_comments *comments, const char *finding_id)
{
    list_each (thread, &comments->threads)
        if (strcmp(thread->finding_id, finding_id) == 0)
            return thread;
    return NULL;
}

const char *comments_finding_at(const struct pull_comments *comments, int64_t thread_id)
{
    list_each (thread, &comments->threads)
        if (thread->id == thread_id)
            return thread->finding_id;
    return NULL;
}

struct finding *comments_dismissal_target(const struct pull_comments *comments, int64_t thread_id,
                                          const char *argument)
{
    const struct finding_list *findings = &comments->state.last_report.findings;
    const char *own = comments_finding_at(comments, thread_id);
    if (own)
        return posted_finding_with_id(findings, own);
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

/* A comment that was edited in a browser comes back with CRLF. */
static char *body_of(const json_t *comment)
{
    return text_replace(text_or(json_text_at(comment, "body"), ""), "\r", "");
}

void comments_add_summary(struct pull_comments *comments, const json_t *comment,
                          struct marker *marker)
{
    if (comments->summary_id) {
        *list_add(&comments->duplicate_summaries) =
            (struct duplicate_summary){json_integer_at(comment, "id", 0), body_of(comment)};
        return;
    }
    comments->summary_id = json_integer_at(comment, "id", 0);
    comments->summary_node = xstrdup(json_text_at(comment, "node_id"));
    comments->summary_run = TAKE(marker->key);
    comments->summary_body = body_of(comment);
    struct error problem;
    if (state_from_json(&comments->state, marker->data, &problem) < 0)
        log_warning("the summary's state is damaged or from a newer Glovebox, so it starts anew");
}

/* The summary has the newer lines and state, and the comment may have the fuller texts. */
static void complete_from_comment(struct finding *known, struct finding *posted)
{
    if (strlen(posted->body) > strlen(known->body))
        replace_text(&known->body, TAKE(posted->body));
    if (!known->quote)
        known->quote = TAKE(posted->quote);
    if (!known->suggestion)
        known->suggestion = TAKE(posted->suggestion);
    if (!known->reproducer) {
        known->reproducer = TAKE(posted->reproducer);
        replace_text(&known->expect, TAKE(posted->expect));
    }
    if (posted->standing == STANDING_DISMISSED)
        finding_dismiss(known);
    if (!known->dismissed_by)
        known->dismissed_by = TAKE(posted->dismissed_by);
    known->proximity = LARGER(known->proximity, posted->proximity);
}

void comments_add_thread(struct pull_comments *comments, const json_t *comment,
                         const struct marker *marker)
{
    cleanup_finding struct finding posted = {0};
    struct error ignored;
    bool readable = record_from_json(&finding_type, &posted, marker->data, &ignored) == 0 &&
                    strcmp(posted.id, marker->key) == 0;
    /* Older state does not say so, but only lines of the diff can have a comment. */
    posted.proximity = PROXIMITY_DIFF;
    struct finding *known =
        posted_finding_with_id(&comments->state.last_report.findings, marker->key);
    /* A second comment with the id may be about another fault on the same lines. */
    readable &= !comments_thread_of(comments, marker->key) || posted.standing == STANDING_DISMISSED;
    *list_add(&comments->threads) =
        (struct thread){.id = json_integer_at(comment, "id", 0),
                        .finding_id = xstrdup(marker->key),
                        .body = body_of(comment),
                        .shown = thread_standing(posted.standing),
                        .posted_by = xstrdup(json_text_at(marker->data, "posted_by")),
                        .was_known = known != NULL};
    if (readable && known)
        complete_from_comment(known, &posted);
    else if (readable)
        state_add_finding(&comments->state, &posted);
}

static struct user_comment user_comment_of(const json_t *comment, const char *author,
                                           const char *text)
{
    return (struct user_comment){json_integer_at(comment, "id", 0), xstrdup(author),
                                 text_excerpt(text, strlen(text), USER_TEXT_MAX),
                                 json_integer_at(comment, "in_reply_to_id", 0)};
}

static void user_comment_free(struct user_comment *comment)
{
    free(comment->author);
    free(comment->text);
}

void comments_add_answer(struct pull_comments *comments, const json_t *comment)
{
    const char *after_marker = text_next_line(json_text_at(comment, "body"));
    if (comments_finding_at(comments, json_integer_at(comment, "in_reply_to_id", 0)))
        *list_add(&comments->thread_messages) = user_comment_of(comment, NULL, after_marker);
}

void comments_add_user_comment(struct pull_comments *comments, const json_t *comment)
{
    int64_t thread_id = json_integer_at(comment, "in_reply_to_id", 0);
    const char *author = json_text_at(comment, "user.login");
    const char *text = json_text_at(comment, "body");
    if (!author || !text || text_equal(json_text_at(comment, "user.type"), "Bot"))
        return;
    const char *argument = NULL;
    enum command_kind command = command_parse(text, &argument);
    bool sets_pause =
        (command == COMMAND_PAUSE || command == COMMAND_RESUME) && !json_text_at(comment, "path");
    bool is_in_our_thread = comments_finding_at(comments, thread_id);
    if (command == COMMAND_DISMISS || sets_pause || (command == COMMAND_NONE && is_in_our_thread))
        *list_add(&comments->user_comments) = user_comment_of(comment, author, text);
    if ((command == COMMAND_NONE || command == COMMAND_ASK) && is_in_our_thread)
        *list_add(&comments->thread_messages) = user_comment_of(comment, author, text);
}

static void thread_free(struct thread *thread)
{
    free(thread->finding_id);
    free(thread->body);
    free(thread->posted_by);
}

void comments_remove_thread(struct pull_comments *comments, struct thread *thread)
{
    thread_free(thread);
    list_remove(&comments->threads, thread);
}

void comments_forget_duplicates(struct pull_comments *comments)
{
    list_each (duplicate, &comments->duplicate_summaries)
        free(duplicate->body);
    free(TAKE(comments->duplicate_summaries.items));
    comments->duplicate_summaries.count = 0;
}

void comments_free(struct pull_comments *comments)
{
    free(comments->summary_node);
    free(comments->summary_run);
    comments_forget_duplicates(comments);
    free(comments->summary_body);
    total_cost_free(&comments->answer_cost);
    state_free(&comments->state);
    list_free(&comments->threads, thread_free);
    list_free(&comments->user_comments, user_comment_free);
    list_free(&comments->thread_messages, user_comment_free);
    *comments = (struct pull_comments){0};
}
