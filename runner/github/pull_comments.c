#include "runner/github/pull_comments.h"

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/github/marker.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REMARK_TEXT_MAX = 4000 };

int board_open(struct board *out, struct github *github, const struct target *target,
               const char *workflow, struct error *err)
{
    *out = (struct board){
        .github = github, .target = target, .workflow = text_or(workflow, DEFAULT_WORKFLOW)};
    report_init(&out->state.verdict);
    if (!marker_word_is_valid(out->workflow))
        return error_set(err, 0, "the id `%s` must be 1 to %d letters, digits, `.`, `_` or `-`",
                         workflow, MARKER_WORD_MAX);
    uint64_t number = 0;
    if (random_bytes(&number, sizeof number, err) < 0)
        return -1;
    snprintf(out->run, sizeof out->run, "%016" PRIx64, number);
    return 0;
}

void board_close(struct board *board)
{
    free(board->summary_run);
    free(board->summary_body);
    state_free(&board->state);
    list_each (thread, &board->threads) {
        free(thread->finding_id);
        free(thread->body);
    }
    free(board->threads.items);
    list_each (remark, &board->remarks) {
        free(remark->author);
        free(remark->text);
    }
    free(board->remarks.items);
    *board = (struct board){0};
}

char *board_path(const struct board *board, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    cleanup_free char *rest = xvasprintf(format, arguments);
    va_end(arguments);
    return xasprintf("/repos/%s%s", board->target->repository, rest);
}

struct thread *board_thread_of(const struct board *board, const char *finding_id)
{
    list_each (thread, &board->threads)
        if (strcmp(thread->finding_id, finding_id) == 0)
            return thread;
    return NULL;
}

const char *board_finding_at(const struct board *board, int64_t thread_id)
{
    list_each (thread, &board->threads)
        if (thread->id == thread_id)
            return thread->finding_id;
    return NULL;
}

json_t *board_comment_urls(const struct board *board)
{
    json_t *urls = json_object();
    list_each (thread, &board->threads)
        json_object_set_new(urls, thread->finding_id,
                            json_sprintf("%s/%s/pull/%" PRId64 "#discussion_r%" PRId64,
                                         board->github->server_url, board->target->repository,
                                         board->target->pr, thread->id));
    return urls;
}

/* A comment that was edited in a browser comes back with CRLF. */
static char *body_of(const json_t *comment)
{
    char *body = xstrdup(text_or(json_text_at(comment, "body"), ""));
    char *to = body;
    for (const char *from = body; *from; from++)
        if (*from != '\r')
            *to++ = *from;
    *to = '\0';
    return body;
}

static void take_summary(struct board *board, const json_t *comment, struct marker *marker)
{
    if (board->summary_id) {
        board->spare_summary_id = json_integer_at(comment, "id", 0);
        return;
    }
    board->summary_id = json_integer_at(comment, "id", 0);
    board->summary_run = TAKE(marker->key);
    board->summary_body = body_of(comment);
    struct error problem;
    if (state_from_json(&board->state, marker->data, &problem) < 0) {
        log_warning("the summary's state is damaged or from a newer Glovebox, so it starts anew");
        report_init(&board->state.verdict);
    }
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
    if (posted->state == FINDING_DISMISSED)
        known->state = FINDING_DISMISSED;
}

static void take_thread(struct board *board, const json_t *comment, const struct marker *marker)
{
    cleanup_finding struct finding posted = {0};
    struct error ignored;
    bool readable = record_from_json(&finding_type, &posted, marker->data, &ignored) == 0 &&
                    strcmp(posted.id, marker->key) == 0;
    *list_add(&board->threads) = (struct thread){
        json_integer_at(comment, "id", 0), xstrdup(marker->key), body_of(comment), posted.state};
    struct finding *known = findings_find(&board->state.verdict.findings, marker->key);
    if (readable && known)
        complete_from_comment(known, &posted);
    else if (readable)
        findings_add_earlier(&board->state.verdict.findings, &posted);
}

static void take_remark(struct board *board, const json_t *comment, int64_t thread_id)
{
    const char *author = json_text_at(comment, "user.login");
    const char *text = json_text_at(comment, "body");
    if (!author || !text || text_equal(json_text_at(comment, "user.type"), "Bot"))
        return;
    const char *argument = NULL;
    enum command_kind command = command_parse(text, &argument);
    if (command == COMMAND_DISMISS ||
        (command == COMMAND_NONE && board_finding_at(board, thread_id)))
        *list_add(&board->remarks) =
            (struct remark){json_integer_at(comment, "id", 0), xstrdup(author),
                            text_excerpt(text, strlen(text), REMARK_TEXT_MAX), thread_id};
}

/* Both lists come oldest first, so a thread is known before its replies. */
static bool take_comment(void *context, json_t *comment)
{
    struct board *board = context;
    bool is_inline = json_text_at(comment, "path");
    int64_t thread_id = json_integer_at(comment, "in_reply_to_id", 0);
    cleanup_marker struct marker marker = {0};
    if (!github_is_ours(board->github, comment) ||
        !marker_read(&marker, json_text_at(comment, "body"))) {
        take_remark(board, comment, thread_id);
        return true;
    }
    int64_t asked_in = 0;
    if (strcmp(marker.workflow, board->workflow) != 0)
        return true;
    if (marker.kind == MARKER_SUMMARY && !is_inline)
        take_summary(board, comment, &marker);
    else if (marker.kind == MARKER_FINDING && is_inline)
        take_thread(board, comment, &marker);
    else if (marker.kind == MARKER_ANSWER && is_inline == (board->target->order.thread_id != 0) &&
             text_to_integer(&asked_in, marker.key, 1, INT64_MAX) &&
             asked_in == board->target->order.comment_id)
        board->answer_id = json_integer_at(comment, "id", 0);
    return true;
}

int board_load(struct board *board, struct error *err)
{
    CLEANUP(board_close)
    struct board fresh = {
        .github = board->github, .target = board->target, .workflow = board->workflow};
    memcpy(fresh.run, board->run, sizeof fresh.run);
    report_init(&fresh.state.verdict);
    cleanup_free char *conversation =
        board_path(board, "/issues/%" PRId64 "/comments", board->target->pr);
    cleanup_free char *inlines =
        board_path(board, "/pulls/%" PRId64 "/comments", board->target->pr);
    if (github_login(board->github, err) < 0 ||
        github_each(board->github, conversation, take_comment, &fresh, err) < 0 ||
        github_each(board->github, inlines, take_comment, &fresh, err) < 0 ||
        board_apply_dismissals(&fresh, err) < 0)
        return error_wrap(err, "read the pull request's comments");
    struct board old = *board;
    *board = fresh;
    fresh = old;
    return 0;
}
