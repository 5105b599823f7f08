#include "runner/git/change.h"

#include "base/text.h"
#include "runner/git/internal.h"

#include <errno.h>
#include <stdlib.h>

#define RENAME_SEARCH_MS (30 * SECOND_MS)

enum { SUBMODULE_FILES_SHOWN_MAX = 1000 };

/* Two commits to compare, and what the result may hold. */
struct comparison {
    const char *commits[SIDE_COUNT];
    const char *prefix; /* for each path */
    size_t files_max;
};

static struct file_version take_version(struct message *item, const char *prefix)
{
    const char *path = take_text(item);
    struct file_version version = {.blob = take_optional_id(item)};
    version.mode = (uint32_t)take_number(item, UINT16_MAX);
    item->malformed |= !*path != !*version.blob.hex;
    version.path = *path ? xasprintf("%s%s", prefix, path) : NULL;
    return version;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const struct changed_file *)a)->path, ((const struct changed_file *)b)->path);
}

/* Prepares for change_find. The keys are git's bytes, which need not be UTF-8. */
static void index_files(struct change *change)
{
    list_sort(change, compare_files);
    json_decref(change->by_old_path);
    change->by_old_path = json_object();
    list_each (file, change) {
        const char *old_path = file->version[SIDE_BASE].path;
        if (old_path && !text_equal(old_path, file->path))
            json_object_set_new_nocheck(change->by_old_path, old_path,
                                        json_integer(file - change->items));
    }
}

static int receive_list(struct change *out, const struct repository *repository,
                        const struct comparison *comparison, bool only_identical, struct error *err)
{
    cleanup_query struct query query = query_new();
    put_text(&query.call.fields, comparison->commits[SIDE_HEAD]);
    put_text(&query.call.fields, comparison->commits[SIDE_BASE]);
    put_number(&query.call.fields, only_identical);
    if (query_send(&query, repository, REQUEST_LIST_CHANGE, only_identical ? 0 : RENAME_SEARCH_MS,
                   err) < 0)
        return -1;
    int more;
    for (size_t bytes = 0; (more = call_next_item(&query.call, err)) > 0;) {
        struct changed_file *file = list_add(out);
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            file->version[side] = take_version(&query.call.reply, comparison->prefix);
            bytes += strlen(text_or(file->version[side].path, ""));
        }
        const char *path = text_or(file->version[SIDE_HEAD].path, file->version[SIDE_BASE].path);
        if (!path)
            return call_malformed(err);
        file->path = text_repair(path, strlen(path));
        if (out->count > comparison->files_max || bytes > 2 * CHANGED_PATHS_BYTES_MAX)
            return error_set_plain(err, EFBIG, "more than %zu files changed",
                                   comparison->files_max);
    }
    return more;
}

/* If the search for files that were both renamed and edited runs out of time or memory, it is
 * repeated for identical files only. The others then show as a deletion and an addition. */
static int compare(struct change *out, const struct repository *repository,
                   const struct comparison *comparison, struct error *err)
{
    int result = receive_list(out, repository, comparison, false, err);
    if (result < 0 && (err->code == ETIMEDOUT || err->code == ENOMEM || err->code == EIO)) {
        change_free(out);
        result = receive_list(out, repository, comparison, true, err);
    }
    if (result < 0) {
        change_free(out);
        error_prepend(err, "list the changed files");
        return repository_add_remedy(repository, err);
    }
    index_files(out);
    return 0;
}

static int add_submodule_change(struct change *out, const struct repository *repository,
                                const struct submodule *submodule, enum tree head_tree,
                                enum tree base_tree, struct error *err)
{
    const char *head = submodule->commit[head_tree].hex;
    const char *base = submodule->commit[base_tree].hex;
    struct changed_file *bump = change_find(out, submodule->path);
    if (!bump || !*head || !*base)
        return 0;
    cleanup_free char *prefix = xasprintf("%s/", submodule->path);
    struct comparison comparison = {
        {[SIDE_HEAD] = head, [SIDE_BASE] = base}, prefix, SUBMODULE_FILES_SHOWN_MAX};
    struct change inner = {0};
    if (compare(&inner, repository, &comparison, err) < 0) {
        bump->problem = xstrdup(err->message);
        return err->code == ECANCELED ? -1 : 0;
    }
    bump->is_inside_listed = true;
    list_each (file, &inner)
        *list_add(out) = *file;
    free(inner.items);
    json_decref(inner.by_old_path);
    index_files(out);
    return 0;
}

static struct comparison comparison_of(const struct repository *repository, enum tree head,
                                       enum tree base)
{
    return (struct comparison){
        {[SIDE_HEAD] = repository->commit[head].hex, [SIDE_BASE] = repository->commit[base].hex},
        "",
        CHANGED_FILES_MAX};
}

static int list_with_submodules(struct change *out, const struct repository *repository,
                                enum tree head, enum tree base, struct error *err)
{
    struct comparison comparison = comparison_of(repository, head, base);
    if (compare(out, repository, &comparison, err) < 0)
        return -1;
    list_each (submodule, &repository->submodules)
        if (add_submodule_change(out, repository, submodule, head, base, err) < 0)
            return -1;
    return 0;
}

/* The file of `incoming` that has this path on the diff's head, or NULL. */
static const struct changed_file *incoming_from(const struct change *change, const char *path)
{
    const struct changed_file *file = path ? change_find(change->incoming, path) : NULL;
    return file && text_equal(file->version[SIDE_BASE].path, path) ? file : NULL;
}

/* The target may have changed far more than the change has. So the slow search for files that were
 * both renamed and edited runs only if one of the change's files is missing from the merge. */
static int list_incoming(struct change *change, const struct repository *repository,
                         struct error *err)
{
    struct comparison comparison = comparison_of(repository, TREE_HEAD, TREE_DIFF_HEAD);
    change->incoming = xcalloc(1, sizeof *change->incoming);
    if (receive_list(change->incoming, repository, &comparison, true, err) < 0)
        return -1;
    index_files(change->incoming);
    list_each (file, change) {
        const struct changed_file *merged = incoming_from(change, file->version[SIDE_HEAD].path);
        if (merged && !merged->version[SIDE_HEAD].path) {
            change_free(change->incoming);
            return compare(change->incoming, repository, &comparison, err);
        }
    }
    return 0;
}

int change_list(struct change *out, const struct repository *repository, struct error *err)
{
    if (list_with_submodules(out, repository, TREE_DIFF_HEAD, TREE_DIFF_BASE, err) < 0)
        return -1;
    if (repository->merge_state != MERGE_TESTED)
        return 0;
    if (list_incoming(out, repository, err) < 0)
        return error_wrap(err, "compare the head with its merge, which a rebase makes unnecessary");
    list_each (file, out) {
        const struct changed_file *merged = incoming_from(out, file->version[SIDE_HEAD].path);
        if (merged && merged->version[SIDE_HEAD].path)
            file->merged_path = xstrdup(merged->path);
    }
    CLEANUP(change_free) struct change tested = {0};
    if (list_with_submodules(&tested, repository, TREE_HEAD, TREE_BASE, err) < 0)
        return -1;
    bool is_same = tested.count == out->count;
    for (size_t i = 0; is_same && i < tested.count; i++)
        is_same = changed_files_equal(&tested.items[i], &out->items[i]);
    if (!is_same) {
        out->tested = xcalloc(1, sizeof *out->tested);
        *out->tested = tested;
        tested = (struct change){0};
    }
    return 0;
}

const struct change *change_as_tested(const struct change *change)
{
    return change->tested ? change->tested : change;
}

static int check_earlier(const struct repository *repository, const char *commit, struct error *err)
{
    struct checked_tree checked;
    if (!object_id_is_valid(commit))
        return error_set(err, ENOENT, "the earlier commit %.40s", text_or(commit, ""));
    return repository_check(&checked, repository, commit, err);
}

int change_list_between(struct change *out, const struct repository *repository, const char *base,
                        const char *head, struct error *err)
{
    struct comparison comparison = {
        {[SIDE_HEAD] = head, [SIDE_BASE] = base}, "", CHANGED_FILES_MAX};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        /* Today's commits were checked when the repository was opened. */
        const char *commit = comparison.commits[side];
        if (!text_equal(commit, repository->commit[TREE_DIFF_HEAD].hex) &&
            !text_equal(commit, repository->commit[TREE_DIFF_BASE].hex) &&
            check_earlier(repository, commit, err) < 0)
            return -1;
    }
    return compare(out, repository, &comparison, err);
}

int change_list_since(struct change *out, const struct repository *repository, const char *commit,
                      enum side side, struct error *err)
{
    return change_list_between(out, repository, commit, repository->commit[diff_tree_of(side)].hex,
                               err);
}

struct changed_file *change_find(const struct change *change, const char *path)
{
    if (!change || change->count == 0)
        return NULL;
    cleanup_free char *wanted = xstrdup(path);
    struct changed_file key = {.path = wanted};
    struct changed_file *found =
        bsearch(&key, change->items, change->count, sizeof key, compare_files);
    if (found)
        return found;
    const json_t *index = json_object_get(change->by_old_path, path);
    return index ? &change->items[json_integer_value(index)] : NULL;
}

bool changed_files_equal(const struct changed_file *a, const struct changed_file *b)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (!text_equal(a->version[side].path, b->version[side].path) ||
            !text_equal(a->version[side].blob.hex, b->version[side].blob.hex) ||
            a->version[side].mode != b->version[side].mode)
            return false;
    return true;
}

bool change_covers(const struct changed_file *file, enum side side, int64_t first, int64_t last)
{
    list_each (hunk, &file->hunks)
        if (first >= hunk->start[side] && last < hunk->start[side] + hunk->lines[side])
            return true;
    return false;
}

void change_free(struct change *change)
{
    list_each (file, change) {
        for (enum side side = 0; side < SIDE_COUNT; side++)
            free(file->version[side].path);
        free(file->path);
        free(file->merged_path);
        free(file->problem);
        free(file->heading);
        free(file->patch);
        free(file->hunks.items);
    }
    free(change->items);
    json_decref(change->by_old_path);
    struct change *lists[] = {change->incoming, change->tested};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (lists[i])
            change_free(lists[i]);
        free(lists[i]);
    }
    *change = (struct change){0};
}
