#include "runner/github/pull.h"

#include "base/io.h"
#include "base/text.h"
#include "runner/finding/reconcile.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int pull_open(struct pull *out, struct github *github, const struct target *target,
              const char *workflow, struct error *err)
{
    *out = (struct pull){
        .github = github, .target = target, .workflow = text_or(workflow, DEFAULT_WORKFLOW)};
    if (!marker_word_is_valid(out->workflow))
        return error_set(err, 0, "the id `%s` must be 1 to %d letters, digits, `.`, `_` or `-`",
                         workflow, MARKER_WORD_MAX);
    uint64_t number = 0;
    if (random_bytes(&number, sizeof number, err) < 0)
        return -1;
    snprintf(out->run, sizeof out->run, "%016" PRIx64, number);
    return 0;
}

void pull_close(struct pull *pull)
{
    comments_free(&pull->comments);
}

char *pull_path(const struct pull *pull, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    cleanup_free char *rest = xvasprintf(format, arguments);
    va_end(arguments);
    return xasprintf("/repos/%s%s", pull->target->repository, rest);
}

json_t *pull_comment_urls(const struct pull *pull)
{
    json_t *urls = json_object();
    list_each (thread, &pull->comments.threads)
        json_object_set_new(urls, thread->finding_id,
                            json_sprintf("%s/%s/pull/%" PRId64 "#discussion_r%" PRId64,
                                         pull->github->server_url, pull->target->repository,
                                         pull->target->pr, thread->id));
    return urls;
}

int pull_is_from_writer(struct pull *pull, const struct user_comment *comment, bool *out,
                        struct error *err)
{
    return github_may_write(pull->github, pull->target->repository, comment->author, out, err);
}

static int apply_dismissals(struct pull *pull, struct error *err)
{
    list_each (comment, &pull->comments.user_comments) {
        const char *argument = NULL;
        if (command_parse(comment->text, &argument) != COMMAND_DISMISS)
            continue;
        struct finding *finding =
            comments_dismissal_target(&pull->comments, comment->thread_id, argument);
        if (!finding || finding->standing == STANDING_DISMISSED)
            continue;
        bool allowed = false;
        if (pull_is_from_writer(pull, comment, &allowed, err) < 0)
            return -1;
        if (!allowed)
            continue;
        finding_dismiss(finding);
        replace_text(&finding->dismissed_by, xstrdup(comment->author));
    }
    return 0;
}

/* Both lists come oldest first, so a thread is known before its replies. */
static bool take_comment(void *context, json_t *comment)
{
    struct pull *pull = context;
    bool is_inline = json_text_at(comment, "path");
    cleanup_marker struct marker marker = {0};
    if (!github_is_ours(pull->github, comment) ||
        !marker_read(&marker, json_text_at(comment, "body"))) {
        comments_add_users(&pull->comments, comment);
        return true;
    }
    int64_t asked_in = 0;
    if (strcmp(marker.workflow, pull->workflow) != 0)
        return true;
    if (marker.kind == MARKER_SUMMARY && !is_inline)
        comments_add_summary(&pull->comments, comment, &marker);
    else if (marker.kind == MARKER_FINDING && is_inline)
        comments_add_thread(&pull->comments, comment, &marker);
    else if (marker.kind == MARKER_ANSWER && is_inline == (pull->target->command.thread_id != 0) &&
             text_to_integer(&asked_in, marker.key, 1, INT64_MAX) &&
             asked_in == pull->target->command.comment_id)
        pull->comments.answer_id = json_integer_at(comment, "id", 0);
    return true;
}

int pull_load_comments(struct pull *pull, struct error *err)
{
    CLEANUP(pull_close)
    struct pull fresh = {
        .github = pull->github, .target = pull->target, .workflow = pull->workflow};
    memcpy(fresh.run, pull->run, sizeof fresh.run);
    cleanup_free char *conversation =
        pull_path(pull, "/issues/%" PRId64 "/comments", pull->target->pr);
    cleanup_free char *inlines = pull_path(pull, "/pulls/%" PRId64 "/comments", pull->target->pr);
    if (github_login(pull->github, err) < 0 ||
        github_each(pull->github, conversation, take_comment, &fresh, err) < 0 ||
        github_each(pull->github, inlines, take_comment, &fresh, err) < 0 ||
        apply_dismissals(&fresh, err) < 0)
        return error_wrap(err, "read the pull request's comments");
    struct pull old = *pull;
    *pull = fresh;
    fresh = old;
    return 0;
}
