/* From the trigger of an Actions run to its target. */
#include "base/text.h"
#include "runner/github/target.h"
#include "runner/render/markdown.h"

#include <inttypes.h>
#include <string.h>

#define EVENT_FILE_MAX (32 * MIB)
#define BRANCH_PREFIX "refs/heads/"
#define NO_COMMIT "0000000000000000000000000000000000000000"

enum { LAG_CHECKS_MAX = 10 };

struct event {
    struct target *target;
    struct github *github;
    const char *name;
    const json_t *payload;
    const char *base; /* the operator's, or NULL */
};

PRINTF_LIKE(2, 3) static int skip(struct target *target, const char *format, ...)
{
    replace_text(&target->skip, FORMAT_ARGUMENTS(format));
    return 0;
}

static int parse_number(int64_t *out, const char *text, struct error *err)
{
    if (!text_to_integer(out, text + (*text == '#'), 1, INT32_MAX))
        return error_set(err, 0, "`%s` is not a pull request; give OWNER/REPO#N, or N in Actions",
                         text);
    return 0;
}

static int from_name(struct target *target, struct github *github, const char *name,
                     struct error *err)
{
    size_t length = strcspn(name, "#");
    target->repository = xstrndup(name, length);
    if (!is_repository_name(target->repository) || !name[length])
        return error_set(err, 0, "`%s` is not a pull request; give OWNER/REPO#N", name);
    if (parse_number(&target->pr, name + length, err) < 0)
        return -1;
    return target_read_pull(target, github, err);
}

/* A pull request that a person asked for is reviewed even as a draft. */
static int read_wanted_pull(const struct event *event, struct error *err)
{
    if (target_read_pull(event->target, event->github, err) < 0)
        return -1;
    return event->target->closed ? skip(event->target, "the pull request is closed") : 0;
}

static int read_pushed_pull(const struct event *event, const char *pushed, struct error *err)
{
    struct target *target = event->target;
    /* The pull request can lag a moment behind the push that started this run. */
    for (int check = 0;; check++) {
        if (read_wanted_pull(event, err) < 0)
            return -1;
        if (check == LAG_CHECKS_MAX || text_equal(target->head_id, pushed) ||
            !text_equal(target->head_id, json_text_at(event->payload, "before")))
            break;
        if (sleep_ms(event->github->pace_ms, err) < 0)
            return -1;
    }
    if (target->draft && !target->skip)
        return skip(target, "the pull request is a draft");
    if (!text_equal(target->head_id, pushed) && !target->skip)
        return skip(target, "the head has moved from %.7s to %.7s since this run was triggered",
                    text_or(pushed, "nothing"), target->head_id);
    return 0;
}

static int from_pull_request(const struct event *event, struct error *err)
{
    struct target *target = event->target;
    const json_t *pull = json_at(event->payload, "pull_request");
    int64_t number = json_integer_at(pull, "number", json_integer_at(event->payload, "number", 0));
    if (number <= 0)
        return error_set(err, 0, "the %s event names no pull request", event->name);
    if (target->pr && target->pr != number)
        return read_wanted_pull(event, err);
    target->pr = number;
    if (text_equal(json_text_at(pull, "state"), "closed"))
        return skip(target, "the pull request is closed");
    if (json_true_at(pull, "draft"))
        return skip(target, "the pull request is a draft");
    if (read_pushed_pull(event, json_text_at(pull, "head.sha"), err) < 0)
        return -1;
    target->from_outsider |= pull_is_from_outsider(pull);
    target->gets_no_key = target->from_outsider;
    return 0;
}

/* Under a person's token our own answers come from no bot, and must not be answered in turn. */
static bool is_persons_reply(const json_t *comment)
{
    const char *body = json_text_at(comment, "body");
    return json_integer_at(comment, "in_reply_to_id", 0) && !text_is_blank(body) &&
           !text_equal(json_text_at(comment, "user.type"), "Bot") &&
           !text_starts_with(body, MARKER_OPENING);
}

static int from_comment(const struct event *event, struct error *err)
{
    struct target *target = event->target;
    const json_t *comment = json_at(event->payload, "comment");
    bool in_thread = strcmp(event->name, "issue_comment") != 0;
    if (!in_thread && !json_is_object(json_at(event->payload, "issue.pull_request")))
        return skip(target, "the comment is not on a pull request");
    target->pr =
        json_integer_at(event->payload, in_thread ? "pull_request.number" : "issue.number", 0);
    const char *argument = NULL;
    enum command_kind kind = command_parse(json_text_at(comment, "body"), &argument);
    if (kind == COMMAND_NONE && in_thread && is_persons_reply(comment))
        kind = COMMAND_REPLY;
    if (kind == COMMAND_NONE || !text_equal(json_text_at(event->payload, "action"), "created"))
        return skip(target, "the comment is not a new `/glovebox` command, nor a person's reply");

    if (in_thread && (kind == COMMAND_PAUSE || kind == COMMAND_RESUME))
        kind = COMMAND_HELP;

    const char *author = json_text_at(comment, "user.login");
    bool may_write = false;
    if (author && github_may_write(event->github, target->repository, author, &may_write, err) < 0)
        return -1;
    if (!may_write)
        return skip(target, "%scommands need write permission, which %s does not have",
                    kind == COMMAND_REPLY ? "replies and " : "", text_or(author, "the author"));
    int64_t id = json_integer_at(comment, "id", 0);
    target->command =
        (struct slash_command){kind, xstrdup(argument), xstrdup(author), id,
                               in_thread ? json_integer_at(comment, "in_reply_to_id", id) : 0};
    target->is_automatic = kind == COMMAND_RESUME;
    target->gets_no_key =
        in_thread && pull_is_from_outsider(json_at(event->payload, "pull_request"));
    return read_wanted_pull(event, err);
}

struct pull_search {
    const char *branch;
    const char *base;
    int64_t found;
};

/* A branch can have several pull requests: the one into the wanted base wins. */
static bool consider_pull(void *context, json_t *pull)
{
    struct pull_search *search = context;
    if (text_equal(json_text_at(pull, "head.ref"), search->branch) &&
        (!search->found || text_equal(json_text_at(pull, "base.ref"), search->base)))
        search->found = json_integer_at(pull, "number", 0);
    return true;
}

static int find_pull(const struct event *event, const char *branch, const char *base,
                     struct error *err)
{
    const char *repository = event->target->repository;
    cleanup_free char *head =
        xasprintf("%.*s:%s", (int)strcspn(repository, "/"), repository, branch);
    cleanup_free char *escaped = text_percent_encode(head, "-_.");
    cleanup_free char *path = xasprintf("/repos/%s/pulls?state=open&head=%s", repository, escaped);
    struct pull_search search = {branch, base, 0};
    if (github_each(event->github, path, consider_pull, &search, err) < 0)
        return error_wrap(err, "look for the pull request of %s", branch);
    event->target->pr = search.found;
    return 0;
}

static int choose_base(const struct event *event)
{
    struct target *target = event->target;
    const char *before = json_text_at(event->payload, "before");
    if (is_commit_id(event->base))
        target->base_id = xstrdup(event->base);
    else if (event->base)
        target->base_ref = xstrdup(event->base);
    else if (!text_equal(target->head_ref, target->default_ref))
        target->base_ref = xstrdup(target->default_ref);
    else if (!is_commit_id(before) || text_equal(before, NO_COMMIT))
        return skip(target, "the default branch has no base; set the input `pr` or `base`");
    else
        target->base_id = xstrdup(before);
    if (!target->base_ref)
        target->base_ref = xstrdup(target->default_ref);
    return 0;
}

static int from_branch(const struct event *event, struct error *err)
{
    struct target *target = event->target;
    const char *ref =
        text_or(text_from_environment("GITHUB_REF"), json_text_at(event->payload, "ref"));
    const char *head =
        text_or(text_from_environment("GITHUB_SHA"), json_text_at(event->payload, "after"));
    const char *default_branch = json_text_at(event->payload, "repository.default_branch");
    if (json_true_at(event->payload, "deleted"))
        return skip(target, "the branch was deleted");
    if (!ref || !default_branch)
        return error_set(err, 0, "the %s event names no branch; set the input `pr`", event->name);

    const char *branch = branch_of_ref(ref);
    if (branch && find_pull(event, branch, text_or(event->base, default_branch), err) < 0)
        return -1;
    if (target->pr)
        return strcmp(event->name, "push") == 0 ? read_pushed_pull(event, head, err)
                                                : read_wanted_pull(event, err);
    target->is_public = text_equal(json_text_at(event->payload, "repository.visibility"), "public");
    target->head_branch = xstrdup(branch);
    target->head_ref = xstrdup(ref);
    target->head_id = is_commit_id(head) ? xstrdup(head) : NULL;
    target->default_ref = xasprintf(BRANCH_PREFIX "%s", default_branch);
    return choose_base(event);
}

/* The base is the target branch's tip. The event's `base_sha` is the entry ahead, beside which a
 * break that both have would pass for an old one. */
static int from_merge_group(const struct event *event, struct error *err)
{
    struct target *target = event->target;
    const char *head = json_text_at(event->payload, "merge_group.head_sha");
    const char *head_ref = json_text_at(event->payload, "merge_group.head_ref");
    const char *base_ref = json_text_at(event->payload, "merge_group.base_ref");
    const char *default_branch = json_text_at(event->payload, "repository.default_branch");
    if (text_equal(json_text_at(event->payload, "action"), "destroyed"))
        return skip(target, "the commit has left the merge queue");
    if (!is_commit_id(head) || !branch_of_ref(head_ref) || !branch_of_ref(base_ref) ||
        !default_branch)
        return error_set(err, 0, "the merge_group event names no commit and branch");
    target->is_queued = true;
    target->is_public = text_equal(json_text_at(event->payload, "repository.visibility"), "public");
    target->head_ref = xstrdup(head_ref);
    target->head_id = xstrdup(head);
    target->base_ref = xstrdup(base_ref);
    target->default_ref = xasprintf(BRANCH_PREFIX "%s", default_branch);
    return 0;
}

/* A workflow_dispatch event's inputs `pr` and `base` are used if the workflow does not pass them
 * on. */
static int read_dispatch_inputs(struct event *event, struct error *err)
{
    const char *pr = json_text_at(event->payload, "inputs.pr");
    const char *base = json_text_at(event->payload, "inputs.base");
    if (!event->base && !text_is_blank(base))
        event->base = base;
    if (event->target->pr)
        return 0;
    event->target->pr = json_integer_at(event->payload, "inputs.pr", 0);
    return text_is_blank(pr) ? 0 : parse_number(&event->target->pr, pr, err);
}

static int from_event(struct event *event, struct error *err)
{
    const char *name = event->name;
    if (text_equal(name, "issue_comment") || text_equal(name, "pull_request_review_comment"))
        return from_comment(event, err);
    bool dispatched = text_equal(name, "workflow_dispatch");
    event->target->is_automatic = !dispatched;
    if (text_equal(name, "pull_request") || text_equal(name, "pull_request_target"))
        return from_pull_request(event, err);
    if (dispatched && read_dispatch_inputs(event, err) < 0)
        return -1;
    if (event->target->pr)
        return read_wanted_pull(event, err);
    if (dispatched || text_equal(name, "push"))
        return from_branch(event, err);
    if (text_equal(name, "merge_group"))
        return from_merge_group(event, err);
    return skip(event->target, "a %s event names no change; set the input `pr`", name);
}

int target_from_event(struct target *out, struct github *github, const char *name,
                      const json_t *payload, const char *base, struct error *err)
{
    out->from_event = true;
    out->repository = xstrdup(text_or(text_from_environment("GITHUB_REPOSITORY"),
                                      json_text_at(payload, "repository.full_name")));
    if (!is_repository_name(out->repository))
        return error_set(err, 0, "GITHUB_REPOSITORY is not of the form OWNER/REPO");
    if (!github->token)
        return error_set(err, 0, "GITHUB_TOKEN is not set; pass it as the input `github-token`");
    if (from_event(&(struct event){out, github, name, payload, base}, err) < 0)
        return -1;
    if (text_equal(text_from_environment("GITHUB_ACTOR"), "dependabot[bot]"))
        out->from_outsider = out->gets_no_key = true;
    return 0;
}

int target_resolve(struct target *out, struct github *github, const char *pr, const char *base,
                   struct error *err)
{
    if (pr && strchr(pr, '/'))
        return from_name(out, github, pr, err);
    if (pr && parse_number(&out->pr, pr, err) < 0)
        return -1;
    const char *name = text_from_environment("GITHUB_EVENT_NAME");
    const char *path = text_from_environment("GITHUB_EVENT_PATH");
    if (!name || !path)
        return error_set(err, 0,
                         "this is not a GitHub Actions run (no GITHUB_EVENT_NAME and "
                         "GITHUB_EVENT_PATH); name a pull request with --pr OWNER/REPO#N");
    cleanup_json json_t *payload = NULL;
    if (json_read_file(&payload, path, EVENT_FILE_MAX, err) < 0)
        return error_wrap(err, "read the event in GITHUB_EVENT_PATH");
    return target_from_event(out, github, name, payload, base, err);
}

char *event_default_ref(void)
{
    const char *path = text_from_environment("GITHUB_EVENT_PATH");
    cleanup_json json_t *payload = NULL;
    struct error ignored;
    if (!path || json_read_file(&payload, path, EVENT_FILE_MAX, &ignored) < 0)
        return NULL;
    const char *branch = json_text_at(payload, "repository.default_branch");
    return branch ? xasprintf(BRANCH_PREFIX "%s", branch) : NULL;
}
