/* The few requests that are allowed are spent in this order: the first linked issue, the
 * repository's latest inline comments, the permissions of those who dismissed one, and further
 * issues.
 *
 * Most dismissals need no request for a permission: the run that applied one checked it, and wrote
 * the author's name into the marker of our own comment. */
#include "runner/pull/references.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/github/links.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define REQUEST_TIMEOUT_MS (5 * SECOND_MS)
#define ISSUE_TEXT_MAX (8 * KIB)
#define REASON_MAX ((size_t)1000)

struct lookup {
    struct pull *pull;
    int requests_left;
    struct buf issues;
};

/* A new value, or NULL if the requests are spent or this one fails. */
static json_t *fetch(struct lookup *lookup, const char *path, const char *purpose)
{
    json_t *reply = NULL;
    struct error err;
    if (lookup->requests_left-- > 0 && !github_is_near_limit(lookup->pull->github) &&
        github_call(lookup->pull->github, "GET", path, NULL, &reply, &err) < 0 && !cancelled())
        log_info("going on without %s: %s", purpose, err.message);
    return reply;
}

static void add_issue(struct lookup *lookup, int64_t number)
{
    cleanup_free char *path = pull_path(lookup->pull, "/issues/%" PRId64, number);
    cleanup_json json_t *issue = fetch(lookup, path, "a linked issue, which needs `issues: read`");
    /* GitHub redirects to an issue that was moved, perhaps to a repository with fewer readers. */
    cleanup_free char *own = pull_path(lookup->pull, "%s", "");
    const char *home = text_or(json_text_at(issue, "repository_url"), own);
    if (!issue || strlen(home) < strlen(own) ||
        strcasecmp(home + strlen(home) - strlen(own), own) != 0)
        return;
    const char *body = text_or(json_text_at(issue, "body"), "");
    cleanup_free char *excerpt = text_excerpt(body, strlen(body), ISSUE_TEXT_MAX);
    buf_printf(&lookup->issues, "#%" PRId64 ": %s\n\n%s\n\n", number,
               text_or(json_text_at(issue, "title"), ""), excerpt);
}

static bool may_write(struct lookup *lookup, const char *login)
{
    struct github *github = lookup->pull->github;
    bool allowed = false;
    struct error err;
    if ((json_object_get(github->writers, login) || lookup->requests_left-- > 0) &&
        github_may_write(github, lookup->pull->target->repository, login, &allowed, &err) < 0)
        log_info("going on without a dismissal: %s", err.message);
    return allowed;
}

static bool is_reply_to(const json_t *comment, const json_t *first)
{
    return json_integer_at(comment, "in_reply_to_id", 0) == json_integer_at(first, "id", -1) &&
           json_text_at(comment, "user.login") &&
           !text_equal(json_text_at(comment, "user.type"), "Bot");
}

/* Lends the login of a maintainer who dismissed the finding, or NULL. */
static const char *find_dismisser(struct lookup *lookup, const json_t *comments,
                                  const json_t *first, const struct finding *finding)
{
    if (finding->standing == STANDING_DISMISSED && finding->dismissed_by)
        return finding->dismissed_by;
    for (size_t i = 0; i < json_array_size(comments); i++) {
        const json_t *reply = json_array_get(comments, i);
        const char *argument;
        if (is_reply_to(reply, first) &&
            command_parse(json_text_at(reply, "body"), &argument) == COMMAND_DISMISS &&
            may_write(lookup, json_text_at(reply, "user.login")))
            return json_text_at(reply, "user.login");
    }
    return NULL;
}

/* A new string: all that this one person wrote in the thread, the oldest first. */
static char *collect_reason(const json_t *comments, const json_t *first, const char *author)
{
    cleanup_buf struct buf reason = {.max = GITHUB_BODY_MAX};
    for (size_t i = json_array_size(comments); i-- > 0;) {
        const json_t *reply = json_array_get(comments, i);
        if (!is_reply_to(reply, first) || !text_equal(json_text_at(reply, "user.login"), author))
            continue;
        const char *words;
        enum command_kind command = command_parse(json_text_at(reply, "body"), &words);
        if ((command == COMMAND_NONE || command == COMMAND_DISMISS) && *words)
            buf_printf(&reason, "%s%s", reason.length ? "\n" : "", words);
    }
    return text_excerpt(buf_text(&reason), reason.length, REASON_MAX);
}

static void add_precedent(struct precedents *out, struct lookup *lookup, const json_t *comments,
                          const json_t *comment)
{
    cleanup_marker struct marker marker = {0};
    cleanup_finding struct finding finding = {0};
    struct error unreadable;
    if (!github_is_ours(lookup->pull->github, comment) ||
        !marker_read(&marker, json_text_at(comment, "body")) || marker.kind != MARKER_FINDING ||
        record_from_json(&finding_type, &finding, marker.data, &unreadable) < 0)
        return;
    const char *author = find_dismisser(lookup, comments, comment, &finding);
    if (author)
        *list_add(out) = (struct precedent){
            .title = TAKE(finding.title),
            .body = TAKE(finding.body),
            .path = TAKE(finding.path),
            .author = xstrdup(author),
            .is_by_author = pull_has_author(lookup->pull, author),
            .reason = collect_reason(comments, comment, author),
            .url = xstrdup(text_or(json_text_at(comment, "html_url"), "an earlier comment"))};
}

/* A dismissal makes us edit our comment, so in a list sorted by the last update, the comment is
 * close to the reply that dismissed it. */
static void add_precedents(struct precedents *out, struct lookup *lookup)
{
    /* Our comments are recognised by our login, which is known only if this run loaded the
     * comments. */
    if (!lookup->pull->github->login)
        return;
    cleanup_free char *path =
        pull_path(lookup->pull, "/pulls/comments?sort=updated&direction=desc&per_page=100");
    cleanup_json json_t *comments = fetch(lookup, path, "earlier dismissals");
    for (size_t i = 0; i < json_array_size(comments); i++)
        add_precedent(out, lookup, comments, json_array_get(comments, i));
}

void references_load(struct review_references *out, struct pull *pull)
{
    const struct target *target = pull->target;
    struct github *github = pull->github;
    cleanup_free char *text =
        xasprintf("%s\n%s", text_or(target->title, ""), text_or(target->description, ""));
    struct issue_links links =
        issue_links_in(text, github->server_url, target->repository, target->pr);
    struct lookup lookup = {
        pull, REFERENCE_REQUESTS_MAX, {.max = ISSUE_TEXT_MAX * 2 * LINKED_ISSUES_MAX}};
    int64_t usual_timeout_ms = github->request_timeout_ms;
    github->request_timeout_ms = REQUEST_TIMEOUT_MS;
    if (links.count)
        add_issue(&lookup, links.numbers[0]);
    add_precedents(&out->precedents, &lookup);
    for (size_t i = 1; i < links.count; i++)
        add_issue(&lookup, links.numbers[i]);
    github->request_timeout_ms = usual_timeout_ms;
    out->issues = buf_take(&lookup.issues);
}

void references_free(struct review_references *references)
{
    free(references->issues);
    list_each (precedent, &references->precedents) {
        free(precedent->title);
        free(precedent->body);
        free(precedent->path);
        free(precedent->author);
        free(precedent->reason);
        free(precedent->url);
    }
    free(references->precedents.items);
    *references = (struct review_references){0};
}
