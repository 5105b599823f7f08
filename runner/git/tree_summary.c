#include "base/text.h"
#include "runner/common/paths.h"
#include "runner/git/internal.h"

#include <string.h>
#include <sys/stat.h>

struct hashers {
    struct hasher *all;
    struct hasher *without_prose;
    struct hasher *names;
    struct hasher *c_sources;
};

static const char *const c_endings[] = {".c",   ".h",   ".cc",  ".cpp", ".cxx", ".hh", ".hpp",
                                        ".hxx", ".inc", ".inl", ".def", ".S",   ".a",  NULL};

/* A run that opens one file of prose depends on them all. A text file beside code is likely to be
 * its data, so it is an input like any other, and a run that opens it still outlasts a new README.
 */
static bool is_prose(const char *path)
{
    bool is_beside_code = strchr(path, '/') && !text_starts_with(path, "doc");
    return file_role_of(path) == FILE_PROSE && !(is_beside_code && text_ends_with(path, ".txt"));
}

static void add_entry(struct tree_summary *summary, const struct hashers *hashers,
                      struct message *item)
{
    struct wire_field entry = item->rest;
    const char *path = take_text(item);
    mode_t mode = (mode_t)take_number(item, UINT16_MAX);
    hasher_add(hashers->all, entry.bytes, entry.length);
    /* A submodule may hold any file. */
    if (!S_ISREG(mode) || text_index(c_endings, strrchr(path, '.')) >= 0)
        hasher_add(hashers->c_sources, entry.bytes, entry.length);
    if (!S_ISREG(mode) || !is_prose(path)) {
        hasher_add(hashers->without_prose, entry.bytes, entry.length);
        hasher_add_text(hashers->names, path);
    } else if (summary->prose.count < PROSE_PATHS_MAX) {
        strings_add(&summary->prose, path);
    } else {
        summary->prose_overflowed = true;
    }
}

int repository_summarize_tree(struct tree_summary *out, const struct repository *repository,
                              enum tree tree, struct error *err)
{
    *out = (struct tree_summary){0};
    cleanup_query struct query query = query_of_tree(repository, tree);
    if (query_send(&query, repository, REQUEST_LIST_ENTRIES, 0, err) < 0)
        return -1;
    struct hashers hashers = {hasher_new(), hasher_new(), hasher_new(), hasher_new()};
    int more;
    while ((more = call_next_item(&query.call, err)) > 0)
        add_entry(out, &hashers, &query.call.reply);
    out->all = hasher_finish(hashers.all);
    out->without_prose = hasher_finish(hashers.without_prose);
    out->names = hasher_finish(hashers.names);
    out->c_sources = hasher_finish(hashers.c_sources);
    if (more == 0)
        return 0;
    tree_summary_free(out);
    return repository_add_remedy(repository, err);
}

void tree_summary_free(struct tree_summary *summary)
{
    strings_free(&summary->prose);
    *summary = (struct tree_summary){0};
}
