#include "runner/workbench/source.h"

#include "base/text.h"
#include "runner/finding/follow.h"
#include "runner/git/attributes.h"

#include <ctype.h>
#include <string.h>

static int read_text(const struct source *source, const struct changed_file *file, const char *path,
                     enum side side, enum tree tree, struct buf *out, struct error *err)
{
    if (file)
        return change_read_text(file, side, source->repository, out, err);
    cleanup_buf struct buf raw = {.max = CHANGED_FILE_MAX};
    if (repository_read_file(source->repository, tree, path, &raw, err) < 0)
        return -1;
    attributes_decode(out, source->repository, path, &raw);
    return 0;
}

int source_read(const struct source *source, const char *path, enum side side, struct buf *out,
                struct error *err)
{
    return read_text(source, change_find(source->change, path), path, side, diff_tree_of(side), out,
                     err);
}

int source_read_tested(const struct source *source, const char *path, enum side side,
                       struct buf *out, struct error *err)
{
    const struct changed_file *file = change_find(change_as_tested(source->change), path);
    return read_text(source, file, path, side, tree_of(side), out, err);
}

const char *source_diff_path(const struct source *source, const char *path)
{
    const struct changed_file *file = change_find(source->change->incoming, path);
    return file ? text_or(file->version[SIDE_BASE].path, path) : path;
}

/* `incoming` is shared between threads, so its patch is loaded into a copy. */
char *source_incoming_patch(const struct source *source, const char *path)
{
    const struct changed_file *incoming = change_find(source->change->incoming, path);
    if (!incoming)
        return xstrdup("");
    CLEANUP(change_free) struct change copy = {0};
    struct changed_file *file = list_add(&copy);
    file->path = xstrdup(incoming->path);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        file->version[side] = incoming->version[side];
        file->version[side].path = xstrdup(incoming->version[side].path);
    }
    struct error ignored;
    return change_load_patch(file, source->repository, &ignored) == 0 && file->kind == PATCH_TEXT
               ? TAKE(file->patch)
               : NULL;
}

static bool renumber(const struct source *source, const char *path, enum side from,
                     int64_t *first_line, int64_t *last_line)
{
    cleanup_free char *patch = source_incoming_patch(source, path);
    return patch && patch_renumber(patch, from, first_line, last_line);
}

const char *source_to_tested(const struct source *source, const char *path, int64_t *first_line,
                             int64_t *last_line)
{
    const struct changed_file *file = change_find(source->change->incoming, path);
    if (!file)
        return path;
    return renumber(source, path, SIDE_BASE, first_line, last_line) ? file->version[SIDE_HEAD].path
                                                                    : NULL;
}

int64_t source_line_in_diff(const struct source *source, const char *path, int64_t line)
{
    int64_t last = line;
    return renumber(source, path, SIDE_HEAD, &line, &last) ? line : 0;
}

void source_set_commits(const struct source *source, struct finding *finding)
{
    const struct repository *repository = source->repository;
    bool is_merged = repository_merge_state(repository) == MERGE_TESTED;
    replace_text(&finding->commit,
                 xstrdup(repository_commit(repository, diff_tree_of(finding->side))));
    replace_text(&finding->merged_into, is_merged ? xstrdup(repository_target(repository)) : NULL);
}

enum proximity source_proximity(const struct source *source, const struct finding *finding)
{
    const struct changed_file *file = change_find(source->change, finding->path);
    if (!file)
        return PROXIMITY_NONE;
    /* With no patch to check, assume that the lines are as close as when they were reported. */
    if (file->kind != PATCH_TEXT)
        return LARGER(finding->proximity, PROXIMITY_FILE);
    return patch_touches(file->patch, finding->side, finding->start_line, finding->line)
               ? PROXIMITY_DIFF
               : PROXIMITY_FILE;
}

static bool is_name_character(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '-' || letter == '.';
}

static bool names_path(const char *text, const char *path)
{
    for (const char *at = text; (at = strstr(at, path)); at++) {
        /* A bare word, such as `new` or `test`, is a file only where it is written as one. */
        bool looks_like_file = strpbrk(path, "./") || (at > text && at[-1] == '/');
        if (looks_like_file && (at == text || !is_name_character(at[-1])) &&
            !is_name_character(at[strlen(path)]))
            return true;
    }
    return false;
}

bool source_added_file_named_in(const struct source *source, const char *text)
{
    list_each (file, change_as_tested(source->change)) {
        const char *old_path = file->version[SIDE_BASE].path;
        if (file->version[SIDE_HEAD].path && !text_equal(old_path, file->version[SIDE_HEAD].path) &&
            names_path(text, file->path))
            return true;
    }
    return false;
}
