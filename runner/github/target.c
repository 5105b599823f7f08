#include "runner/github/target.h"

#include "base/text.h"
#include "runner/common/pattern.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Of an owner or a repository. Dots alone would walk up a URL. */
#define NAME "(?!\\.+(?:/|$))[\\w.-]{1,100}"

enum { COMMIT_ID_LENGTH = 40 };

bool is_repository_name(const char *text)
{
    return text && pattern_occurs("^" NAME "/" NAME "\\z", text);
}

bool is_commit_id(const char *text)
{
    return text_is_hex(text) && strlen(text) == COMMIT_ID_LENGTH;
}

const char *branch_of_ref(const char *ref)
{
    return ref && text_starts_with(ref, "refs/heads/") ? ref + strlen("refs/heads/") : NULL;
}

static bool pull_is_from_fork(const json_t *pull)
{
    /* The head has no repository once its fork is deleted. */
    const char *home = json_text_at(pull, "head.repo.full_name");
    return !home || !text_equal(home, json_text_at(pull, "base.repo.full_name"));
}

bool pull_is_from_outsider(const json_t *pull)
{
    return pull_is_from_fork(pull) ||
           text_equal(json_text_at(pull, "user.login"), "dependabot[bot]");
}

static int fill_from_pull(struct target *target, const json_t *pull, struct error *err)
{
    const char *repository = json_text_at(pull, "base.repo.full_name");
    const char *head = json_text_at(pull, "head.sha");
    const char *base = json_text_at(pull, "base.sha");
    const char *base_branch = json_text_at(pull, "base.ref");
    const char *default_branch = json_text_at(pull, "base.repo.default_branch");
    if (!is_repository_name(repository) || !is_commit_id(head) || !is_commit_id(base) ||
        !base_branch || !default_branch)
        return error_set(err, 0, "the reply is not a pull request; check GITHUB_API_URL");

    target->draft = json_true_at(pull, "draft");
    target->closed = text_equal(json_text_at(pull, "state"), "closed");
    target->is_public = text_equal(json_text_at(pull, "base.repo.visibility"), "public");
    target->from_fork = pull_is_from_fork(pull);
    target->from_outsider = pull_is_from_outsider(pull);
    replace_text(&target->repository, xstrdup(repository));
    replace_text(&target->title, xstrdup(text_or(json_text_at(pull, "title"), "")));
    replace_text(&target->description, xstrdup(text_or(json_text_at(pull, "body"), "")));
    replace_text(&target->author, xstrdup(json_text_at(pull, "user.login")));
    replace_text(&target->head_branch, xstrdup(json_text_at(pull, "head.ref")));
    strings_free(&target->labels);
    const json_t *labels = json_at(pull, "labels");
    for (size_t i = 0; i < json_array_size(labels); i++)
        strings_add(&target->labels, text_or(json_text_at(json_array_get(labels, i), "name"), ""));
    /* A fork's branch is not in this repository, but this ref is. */
    replace_text(&target->head_ref, xasprintf("refs/pull/%" PRId64 "/head", target->pr));
    replace_text(&target->head_id, xstrdup(head));
    replace_text(&target->base_ref, xasprintf("refs/heads/%s", base_branch));
    /* base.sha lags behind the branch, whose tip gives the true merge base. After a merge, though,
     * the tip holds the head, and only base.sha still shows the change. */
    replace_text(&target->base_id, target->closed ? xstrdup(base) : NULL);
    replace_text(&target->default_ref, xasprintf("refs/heads/%s", default_branch));
    return 0;
}

int target_read_pull(struct target *target, struct github *github, struct error *err)
{
    cleanup_free char *path = xasprintf("/repos/%s/pulls/%" PRId64, target->repository, target->pr);
    cleanup_json json_t *pull = NULL;
    if (github_call(github, "GET", path, NULL, &pull, err) == 0 &&
        fill_from_pull(target, pull, err) == 0)
        return 0;
    return error_wrap(err, "read %s#%" PRId64 "%s", target->repository, target->pr,
                      err->kind == ERROR_NOT_FOUND
                          ? " (check the number, and that GITHUB_TOKEN may see it)"
                          : "");
}

bool target_is_public(const struct target *target, const struct github *github)
{
    return target->is_public && text_equal(github->server_url, PUBLIC_SERVER);
}

void target_free(struct target *target)
{
    char *texts[] = {target->repository,    target->title,       target->description,
                     target->head_ref,      target->head_id,     target->base_ref,
                     target->base_id,       target->default_ref, target->skip,
                     target->author,        target->head_branch, target->command.argument,
                     target->command.author};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    strings_free(&target->labels);
    *target = (struct target){0};
}
