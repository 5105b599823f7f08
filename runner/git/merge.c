#include "runner/git/merge.h"

#include "base/task.h"
#include "base/text.h"

#define MERGE_MS MINUTE_MS

/* The merge is written among the change's objects, which are never cached. `*out` stays empty after
 * a conflict. */
static int write_merge(struct object_id *out, const struct repository *repository,
                       struct error *err)
{
    const struct store *store = &repository->change;
    struct worker_spec spec = {.repository = store->path,
                               .readable = &store->readable,
                               .writable = store->path,
                               .memory_max = PACK_MEMORY_MAX};
    CLEANUP(worker_stop_at) struct worker *worker = NULL;
    CLEANUP(call_free) struct call call = call_new();
    put_text(&call.fields, repository->target.hex);
    put_text(&call.fields, repository->commit[TREE_DIFF_HEAD].hex);
    put_text(&call.fields, repository->commit[TREE_DIFF_BASE].hex);
    struct deadline deadline = deadline_earlier(repository->deadline, deadline_in(MERGE_MS));
    if (worker_start(&worker, &spec, err) < 0 ||
        call_send(&call, worker, REQUEST_MERGE, deadline, err) < 0 || call_item(&call, err) < 0)
        return -1;
    *out = take_optional_id(&call.reply);
    return call_finish(&call, err);
}

static int try_merge(struct repository *repository, struct error *err)
{
    struct checked_tree base;
    struct checked_tree head;
    struct object_id merge;
    if (repository_check(&base, repository, repository->target.hex, err) < 0 ||
        write_merge(&merge, repository, err) < 0)
        return -1;
    if (!*merge.hex)
        return 0;
    if (repository_check(&head, repository, merge.hex, err) < 0)
        return -1;
    /* The worker has read the change, so it must not be able to pass it off as trusted code. */
    if (text_equal(merge.hex, repository->default_tip.hex) ||
        text_equal(merge.hex, repository->unpushed_default_tip.hex))
        return call_malformed(err);
    repository->commit[TREE_BASE] = repository->target;
    repository->commit[TREE_HEAD] = merge;
    repository->merge_state = MERGE_TESTED;
    repository->entry_count = LARGER(head.entry_count, base.entry_count);
    repository->has_submodules |= head.has_submodules || base.has_submodules;
    return 0;
}

int merge_into_target(struct repository *repository, struct error *err)
{
    const char *merge_base = repository->commit[TREE_DIFF_BASE].hex;
    if (text_equal(merge_base, repository->target.hex) ||
        text_equal(merge_base, repository->commit[TREE_DIFF_HEAD].hex))
        return 0;
    repository->merge_state = MERGE_CONFLICT;
    if (try_merge(repository, err) == 0)
        return 0;
    if (cancelled() || deadline_passed(repository->deadline))
        return error_wrap(err, "merge the change into its target");
    (void)repository_add_remedy(repository, err);
    *list_add(&repository->caveats) = xasprintf(
        "The change could not be merged into its target, so it was tested alone: %s. A rebase "
        "makes the merge unnecessary.",
        err->message);
    return 0;
}
