#include "runner/github/merge_queue.h"

#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A queue builds at most its first 100 entries, so one page has every entry with a commit. */
static const char query[] =
    "query($owner: String!, $name: String!, $branch: String!) {"
    " repository(owner: $owner, name: $name) { mergeQueue(branch: $branch) {"
    " entries(first: 100) { nodes { position headCommit { oid }"
    " pullRequest { number headRefOid isCrossRepository author { login } } } } } } }";

enum { LAG_CHECKS_MAX = 10 };

static const json_t *entry_with_commit(const json_t *entries, const char *commit)
{
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (text_equal(json_text_at(json_array_get(entries, i), "headCommit.oid"), commit))
            return json_array_get(entries, i);
    return NULL;
}

/* Adds the entries up to `last`. If a position is missing, the entry is included. */
static int take_entries(struct queued_pulls *out, const json_t *entries, const json_t *last,
                        struct error *err)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        if (json_integer_at(entry, "position", 0) > json_integer_at(last, "position", INT64_MAX))
            continue;
        const json_t *pull = json_at(entry, "pullRequest");
        const char *head = json_text_at(pull, "headRefOid");
        if (!is_commit_id(head))
            return error_set(err, 0,
                             "GitHub does not say which pull request is in the merge queue; give "
                             "the job `pull-requests: read`");
        /* GraphQL may leave out a bot's suffix. */
        const char *const dependabot[] = {"dependabot", "dependabot[bot]", NULL};
        *list_add(out) = (struct queued_pull){
            json_integer_at(pull, "number", 0), xstrdup(head),
            !json_is_false(json_at(pull, "isCrossRepository")) ||
                text_index(dependabot, json_text_at(pull, "author.login")) >= 0};
    }
    return 0;
}

int merge_queue_read(struct queued_pulls *out, struct github *github, const struct target *target,
                     struct error *err)
{
    size_t owner = strcspn(target->repository, "/");
    cleanup_json json_t *variables = json_pack("{ss% ss so}", "owner", target->repository, owner,
                                               "name", target->repository + owner + 1, "branch",
                                               json_text(branch_of_ref(target->base_ref)));
    /* The queue can lag a moment behind its own event. */
    for (int check = 0; check < LAG_CHECKS_MAX; check++) {
        cleanup_json json_t *data = NULL;
        if ((check && sleep_ms(github->pace_ms, err) < 0) ||
            github_graphql(github, query, variables, &data, err) < 0)
            return error_wrap(err, "read the merge queue");
        const json_t *entries = json_at(data, "repository.mergeQueue.entries.nodes");
        const json_t *last = entry_with_commit(entries, target->head_id);
        if (last)
            return take_entries(out, entries, last, err);
    }
    return error_set_plain(err, ESTALE, "the commit %.7s is no longer in the merge queue",
                           target->head_id);
}

void queued_pulls_free(struct queued_pulls *pulls)
{
    list_each (pull, pulls)
        free(pull->head_id);
    free(pulls->items);
    *pulls = (struct queued_pulls){0};
}
