#include "runner/github/resolve.h"

#include "base/log.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { THREAD_PAGES_MAX = 200, MUTATIONS_PER_REQUEST = 20 };

static const char threads_query[] =
    "query($owner: String!, $name: String!, $number: Int!, $after: String) {"
    " repository(owner: $owner, name: $name) { pullRequest(number: $number) {"
    " reviewThreads(first: 100, after: $after) { pageInfo { hasNextPage endCursor }"
    " nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } } } } } }";

struct thread_change {
    const struct thread *thread;
    bool resolves;    /* or else reopens */
    char *node_id;    /* GraphQL's id of the thread; NULL until it is found */
    bool is_finished; /* the thread is as it should be */
};

struct thread_changes {
    struct thread_change *items;
    size_t count;
};

static void changes_free(struct thread_changes *changes)
{
    list_each (change, changes)
        free(change->node_id);
    free(changes->items);
}

static void list_changes(struct thread_changes *out, const struct pull *pull,
                         const struct report *report)
{
    const struct pull_comments *comments = &pull->comments;
    list_each (thread, &comments->threads) {
        const struct finding *finding =
            posted_finding_with_id(&report->findings, thread->finding_id);
        if (!finding)
            continue;
        bool is_closed = thread_standing(finding->standing) != STANDING_POSTED;
        bool was_resolved = strings_contain(&comments->state.resolved, finding->id) ||
                            strings_contain(&pull->resolved, finding->id);
        if (was_resolved ? finding_is_open(finding) : is_closed)
            *list_add(out) = (struct thread_change){.thread = thread, .resolves = is_closed};
    }
}

/* Returns whether it is the thread of one of the changes. */
static bool match_node(const struct thread_changes *changes, const json_t *node)
{
    const json_t *first = json_array_get(json_at(node, "comments.nodes"), 0);
    /* The id of the first comment in REST, as a string or a number. */
    int64_t id = json_integer_at(first, "fullDatabaseId", 0);
    if (!id &&
        !text_to_integer(&id, text_or(json_text_at(first, "fullDatabaseId"), ""), 1, INT64_MAX))
        return false;
    list_each (change, changes) {
        if (change->thread->id != id || change->node_id)
            continue;
        change->node_id = xstrdup(json_text_at(node, "id"));
        change->is_finished = json_true_at(node, "isResolved") == change->resolves;
        return true;
    }
    return false;
}

static int find_nodes(struct pull *pull, const struct thread_changes *changes, struct error *err)
{
    const char *repository = pull->target->repository;
    size_t owner = strcspn(repository, "/");
    cleanup_json json_t *variables =
        json_pack("{ss% ss sI}", "owner", repository, owner, "name", repository + owner + 1,
                  "number", (json_int_t)pull->target->pr);
    size_t found = 0;
    for (int page = 0; page < THREAD_PAGES_MAX && found < changes->count; page++) {
        cleanup_json json_t *data = NULL;
        if (github_graphql(pull->github, threads_query, variables, &data, err) < 0)
            return -1;
        const json_t *threads = json_at(data, "repository.pullRequest.reviewThreads");
        const json_t *nodes = json_at(threads, "nodes");
        for (size_t i = 0; i < json_array_size(nodes); i++)
            found += match_node(changes, json_array_get(nodes, i));
        if (!json_true_at(threads, "pageInfo.hasNextPage"))
            break;
        json_set_text(variables, "after", json_text_at(threads, "pageInfo.endCursor"));
    }
    return 0;
}

/* Makes all of the batch's changes in one request. It sends no `resolutionReason`, which Enterprise
 * Server may not know. */
static int send_batch(struct pull *pull, const struct thread_changes *batch, struct error *err)
{
    cleanup_buf struct buf parameters = {.max = 4 * KIB};
    cleanup_buf struct buf fields = {.max = 4 * KIB};
    cleanup_json json_t *variables = json_object();
    list_each (change, batch) {
        if (!change->node_id || change->is_finished)
            continue;
        cleanup_free char *name = xasprintf("t%zu", json_object_size(variables));
        json_set_text(variables, name, change->node_id);
        buf_printf(&parameters, "%s$%s: ID!", parameters.length ? ", " : "", name);
        buf_printf(&fields, " %s: %s(input: {threadId: $%s}) { thread { isResolved } }", name,
                   change->resolves ? "resolveReviewThread" : "unresolveReviewThread", name);
    }
    if (!fields.length)
        return 0;
    cleanup_free char *document =
        xasprintf("mutation(%s) {%s }", buf_text(&parameters), buf_text(&fields));
    pull->has_edited_threads = true;
    if (github_graphql(pull->github, document, variables, NULL, err) < 0)
        return -1;
    list_each (change, batch)
        change->is_finished = change->node_id != NULL;
    return 0;
}

static void remember(struct pull *pull, const struct thread_changes *changes)
{
    struct comment_state *state = &pull->comments.state;
    cleanup_strings struct strings reopened = {0};
    struct strings resolved = {0};
    list_each (change, changes)
        if (change->is_finished)
            strings_add(change->resolves ? &resolved : &reopened, change->thread->finding_id);
    list_each (id, &pull->resolved)
        if (!strings_contain(&reopened, *id))
            strings_add_once(&resolved, *id);
    strings_free(&pull->resolved);
    strings_add_all(&pull->resolved, &resolved);
    list_each (id, &state->resolved)
        if (!strings_contain(&reopened, *id))
            strings_add_once(&resolved, *id);
    strings_free(&state->resolved);
    state->resolved = resolved;
}

void resolve_threads(struct pull *pull, const struct report *report)
{
    if (!pull->features.resolve_threads)
        return;
    CLEANUP(changes_free) struct thread_changes changes = {0};
    list_changes(&changes, pull, report);
    struct error err;
    int result = find_nodes(pull, &changes, &err);
    for (size_t at = 0; at < changes.count && result == 0; at += MUTATIONS_PER_REQUEST) {
        struct thread_changes batch = {changes.items + at,
                                       SMALLER(changes.count - at, MUTATIONS_PER_REQUEST)};
        result = send_batch(pull, &batch, &err);
    }
    remember(pull, &changes);
    if (result < 0)
        log_warning("could not resolve a thread%s: %s",
                    err.kind == ERROR_FORBIDDEN ? ", which needs `contents: write`" : "",
                    err.message);
}
