#include "runner/github/pull.h"

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/finding/reconcile.h"
#include "runner/github/dismissal.h"
#include "runner/render/markdown.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

int pull_open(struct pull *out, struct github *github, const struct target *target,
              const char *workflow, struct error *err)
{
    *out = (struct pull){.github = github,
                         .target = target,
                         .workflow = text_or(workflow, DEFAULT_WORKFLOW),
                         .features = {.check_run = true},
                         .review_urls = json_object()};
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
    json_decref(TAKE(pull->review_urls));
    target_free(&pull->now);
    free(TAKE(pull->doubtful_edit));
    free(TAKE(pull->doubtful_base));
    strings_free(&pull->resolved);
}

int pull_compare_with_now(const struct pull *pull, struct error *err)
{
    if (!text_equal(pull->now.head_id, pull->target->head_id))
        return error_set_plain(err, ESTALE, "the head moved from %.7s to %.7s during the review",
                               pull->target->head_id, pull->now.head_id);
    if (!text_equal(pull->now.base_ref, pull->target->base_ref))
        return error_set_plain(err, ESTALE,
                               "the base branch was changed during the review, so its result was "
                               "not posted; run the review again");
    return 0;
}

int pull_check_current(struct pull *pull, struct error *err)
{
    if (!pull->now.head_id || pull->now_read_at != pull->github->requests) {
        replace_text(&pull->now.repository, xstrdup(pull->target->repository));
        pull->now.pr = pull->target->pr;
        if (target_read_pull(&pull->now, pull->github, err) < 0)
            return -1;
        pull->now_read_at = pull->github->requests;
    }
    return pull_compare_with_now(pull, err);
}

char *pull_path(const struct pull *pull, const char *format, ...)
{
    cleanup_free char *rest = FORMAT_ARGUMENTS(format);
    return xasprintf("/repos/%s%s", pull->target->repository, rest);
}

char *pull_repository_url(const struct pull *pull)
{
    return xasprintf("%s/%s", pull->github->server_url, pull->target->repository);
}

json_t *pull_comment_urls(const struct pull *pull)
{
    json_t *urls = json_copy(pull->review_urls);
    list_each (thread, &pull->comments.threads)
        json_object_set_new(urls, thread->finding_id,
                            json_sprintf("%s/%s/pull/%" PRId64 "#discussion_r%" PRId64,
                                         pull->github->server_url, pull->target->repository,
                                         pull->target->pr, thread->id));
    return urls;
}

char *pull_replay_command(const struct pull *pull, const struct report *report)
{
    const struct github *github = pull->github;
    struct buf command = {.max = 2 * KIB};
    if (!text_equal(github->server_url, PUBLIC_SERVER))
        buf_printf(&command, "GITHUB_SERVER_URL=%s ", github->server_url);
    buf_printf(&command, "glovebox replay --pr %s#%" PRId64, pull->target->repository,
               pull->target->pr);
    if (!text_equal(pull->workflow, DEFAULT_WORKFLOW))
        buf_printf(&command, " --id=%s", pull->workflow);
    if (!text_equal(github->login, ACTIONS_BOT_LOGIN))
        buf_printf(&command, " --author '%s'", github->login);
    if (report->environment.automatic)
        buf_add_text(&command, " --auto");
    return buf_take(&command);
}

bool pull_has_author(const struct pull *pull, const char *login)
{
    return login && pull->target->author && strcasecmp(login, pull->target->author) == 0;
}

int pull_is_from_writer(struct pull *pull, const struct user_comment *comment, bool *out,
                        struct error *err)
{
    return github_may_write(pull->github, pull->target->repository, comment->author, out, err);
}

static struct finding *finding_to_dismiss(const struct pull *pull, const char *login,
                                          int64_t thread_id, const char *argument)
{
    struct finding *finding = comments_dismissal_target(&pull->comments, thread_id, argument);
    /* A dismissal by the pull request's author earns no green tick, so one by another maintainer
     * replaces it. */
    bool is_settled =
        finding && finding->standing == STANDING_DISMISSED && finding->dismissed_by &&
        (!pull_has_author(pull, finding->dismissed_by) || pull_has_author(pull, login));
    return is_settled ? NULL : finding;
}

static void dismiss(struct finding *finding, const char *login)
{
    if (!finding)
        return;
    finding_dismiss(finding);
    replace_text(&finding->dismissed_by, xstrdup(login));
}

/* A withdrawal counts as a dismissal by the maintainer whose reply led to it. */
static void apply_withdrawal(struct pull *pull, int64_t thread_id, const char *login)
{
    list_each (thread, &pull->comments.threads)
        thread->is_withdrawn |= thread->id == thread_id;
    struct finding *finding = finding_to_dismiss(pull, login, thread_id, "");
    dismiss(finding, login);
    if (finding)
        finding_set_standing(finding, STANDING_DISMISSED, "withdrawn after a maintainer's reply");
}

static int apply_dismissals(struct pull *pull, struct error *err)
{
    list_each (comment, &pull->comments.user_comments) {
        const char *argument = NULL;
        if (command_parse(comment->text, &argument) != COMMAND_DISMISS)
            continue;
        struct finding *finding =
            finding_to_dismiss(pull, comment->author, comment->thread_id, argument);
        bool allowed = false;
        if (finding && pull_is_from_writer(pull, comment, &allowed, err) < 0)
            return -1;
        if (allowed)
            dismiss(finding, comment->author);
    }
    /* The list may not yet show the comment that started this run. */
    const struct slash_command *own = &pull->target->command;
    if (own->kind == COMMAND_DISMISS)
        dismiss(finding_to_dismiss(pull, own->author, own->thread_id, own->argument), own->author);
    if (pull->has_withdrawn)
        apply_withdrawal(pull, own->thread_id, own->author);
    dismissal_update_caveat(&pull->comments.state.last_report, pull);
    return 0;
}

static void apply_pause_command(struct comment_state *state, enum command_kind command,
                                int64_t comment_id)
{
    if ((command != COMMAND_PAUSE && command != COMMAND_RESUME) ||
        comment_id <= state->pause_comment)
        return;
    state->paused = command == COMMAND_PAUSE;
    state->pause_comment = comment_id;
}

/* The newest `pause` or `resume` by a maintainer applies. The ids of conversation comments and of
 * inline comments cannot be compared, so these commands count only in the conversation. */
static int apply_pause(struct pull *pull, struct error *err)
{
    struct comment_state *state = &pull->comments.state;
    /* The list may not yet show the comment that started this run. */
    apply_pause_command(state, pull->target->command.kind, pull->target->command.comment_id);
    for (size_t i = pull->comments.user_comments.count; i-- > 0;) {
        const struct user_comment *comment = &pull->comments.user_comments.items[i];
        const char *argument = NULL;
        enum command_kind command = command_parse(comment->text, &argument);
        if ((command != COMMAND_PAUSE && command != COMMAND_RESUME) ||
            comment->id <= state->pause_comment)
            continue;
        bool allowed = false;
        if (pull_is_from_writer(pull, comment, &allowed, err) < 0)
            return -1;
        if (allowed)
            apply_pause_command(state, command, comment->id);
    }
    return 0;
}

static void take_answer(struct pull *pull, const json_t *comment, const struct marker *marker)
{
    const struct slash_command *command = &pull->target->command;
    CLEANUP(total_cost_free) struct total_cost spent = {0};
    struct error has_none;
    (void)!record_from_json(&total_cost_type, &spent, marker->data, &has_none);
    comments_add_answer(&pull->comments, comment);
    const char *withdrawn_for = json_text_at(marker->data, "withdrawn_for");
    if (withdrawn_for)
        apply_withdrawal(pull, json_integer_at(comment, "in_reply_to_id", 0), withdrawn_for);
    bool is_inline = json_text_at(comment, "path");
    int64_t asked_in = 0;
    if (is_inline == (command->thread_id != 0) &&
        text_to_integer(&asked_in, marker->key, 1, INT64_MAX) && asked_in == command->comment_id) {
        pull->comments.answer_id = json_integer_at(comment, "id", 0);
        /* A job that is run again writes its answer anew, which must not undo this. */
        pull->has_withdrawn |= withdrawn_for != NULL;
        total_cost_add(&pull->comments.answer_cost, &spent);
    } else {
        total_cost_add(&pull->comments.other_answers_cost, &spent);
    }
}

struct listing {
    struct pull *pull;
    bool saw_other_bot;    /* with a marker like ours */
    json_t *summary;       /* one that this run knows better than a list, which can lag; or NULL */
    bool replaces_summary; /* even if the list has it */
    bool saw_summary;
};

/* Both lists come oldest first, so a thread is known before its replies. */
static bool take_comment(void *context, json_t *comment)
{
    struct listing *listing = context;
    struct pull *pull = listing->pull;
    bool is_inline = json_text_at(comment, "path");
    if (!is_inline && json_equal(json_at(comment, "id"), json_at(listing->summary, "id"))) {
        listing->saw_summary = true;
        comment = listing->replaces_summary ? listing->summary : comment;
    }
    const char *body = json_text_at(comment, "body");
    cleanup_marker struct marker marker = {0};
    if (!github_is_ours(pull->github, comment) || !marker_read(&marker, body)) {
        listing->saw_other_bot |= text_equal(json_text_at(comment, "user.type"), "Bot") &&
                                  text_starts_with(text_or(body, ""), MARKER_OPENING);
        comments_add_user_comment(&pull->comments, comment);
        return true;
    }
    if (strcmp(marker.workflow, pull->workflow) != 0)
        return true;
    if (marker.kind == MARKER_SUMMARY && !is_inline)
        comments_add_summary(&pull->comments, comment, &marker);
    else if (marker.kind == MARKER_FINDING && is_inline)
        comments_add_thread(&pull->comments, comment, &marker);
    else if (marker.kind == MARKER_ANSWER)
        take_answer(pull, comment, &marker);
    return true;
}

static int list_comments(struct listing *listing, const char *folder,
                         bool (*visit)(void *, json_t *), struct error *err)
{
    struct pull *pull = listing->pull;
    cleanup_free char *path = pull_path(pull, "/%s/%" PRId64 "/comments", folder, pull->target->pr);
    return github_each(pull->github, path, visit, listing, err);
}

static int load_once(struct listing *listing, struct error *err)
{
    struct pull *pull = listing->pull;
    CLEANUP(comments_free) struct pull_comments old = pull->comments;
    pull->comments = (struct pull_comments){0};
    listing->saw_summary = false;
    int result = list_comments(listing, "issues", take_comment, err);
    if (listing->summary && !listing->saw_summary)
        take_comment(listing, listing->summary);
    if (result == 0 && list_comments(listing, "pulls", take_comment, err) == 0 &&
        apply_dismissals(pull, err) == 0 && apply_pause(pull, err) == 0)
        return 0;
    struct pull_comments partial = pull->comments;
    pull->comments = old;
    old = partial;
    return -1;
}

/* Posts a comment to see who its author is, and deletes it. If that fails, it is left as a second
 * summary, which a later run removes. */
static int learn_login_by_posting(struct pull *pull, struct error *err)
{
    cleanup_free char *marker = marker_write(
        &(struct marker){MARKER_SUMMARY, (char *)pull->workflow, pull->run, NULL}, SIZE_MAX);
    cleanup_json json_t *request =
        json_pack("{ss+}", "body", marker, "\n\nGlovebox is finding out which account it uses.");
    cleanup_free char *path = pull_path(pull, "/issues/%" PRId64 "/comments", pull->target->pr);
    struct creation probe = {0};
    if (github_create(pull->github, path, path, request, &probe, err) < 0)
        return err->kind == ERROR_FORBIDDEN ? 0 : -1; /* a read-only token posts no duplicates */
    pull_delete_comment(pull, "issues", probe.id);
    return 0;
}

int pull_load_comments_with(struct pull *pull, const char *body, struct error *err)
{
    const struct pull_comments *old = &pull->comments;
    /* The list may not yet show the summary that this run has just created. */
    const char *known = !body && text_equal(old->summary_run, pull->run) ? old->summary_body : body;
    cleanup_json json_t *summary =
        known && old->summary_id
            ? json_pack("{sI so so s{so}}", "id", (json_int_t)old->summary_id, "node_id",
                        json_text(old->summary_node), "body", json_text(known), "user", "login",
                        json_text(pull->github->login))
            : NULL;
    struct listing listing = {.pull = pull, .summary = summary, .replaces_summary = body != NULL};
    int result = github_login(pull->github, err) < 0 ? -1 : load_once(&listing, err);
    if (result == 0 && pull->github->login_is_guess && listing.saw_other_bot && pull->writes)
        result = learn_login_by_posting(pull, err) < 0 ? -1 : load_once(&listing, err);
    pull->has_loaded |= result == 0;
    return result < 0 ? error_wrap(err, "read the pull request's comments") : 0;
}

int pull_load_comments(struct pull *pull, struct error *err)
{
    return pull_load_comments_with(pull, NULL, err);
}

static bool take_new_thread(void *context, json_t *comment)
{
    struct pull *pull = ((struct listing *)context)->pull;
    cleanup_marker struct marker marker = {0};
    if (github_is_ours(pull->github, comment) &&
        marker_read(&marker, json_text_at(comment, "body")) && marker.kind == MARKER_FINDING &&
        strcmp(marker.workflow, pull->workflow) == 0 &&
        !comments_finding_at(&pull->comments, json_integer_at(comment, "id", 0)))
        comments_add_thread(&pull->comments, comment, &marker);
    return true;
}

int pull_load_new_threads(struct pull *pull, struct error *err)
{
    if (list_comments(&(struct listing){.pull = pull}, "pulls", take_new_thread, err) < 0)
        return error_wrap(err, "read the pull request's comments");
    return 0;
}

bool pull_delete_comment(struct pull *pull, const char *folder, int64_t id)
{
    cleanup_free char *path = pull_path(pull, "/%s/comments/%" PRId64, folder, id);
    struct error problem;
    if (github_call(pull->github, "DELETE", path, NULL, NULL, &problem) == 0 ||
        problem.kind == ERROR_NOT_FOUND)
        return true;
    log_warning("%s", problem.message);
    return false;
}
