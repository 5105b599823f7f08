#include "runner/workbench/source.h"

#include "base/text.h"
#include "runner/finding/follow.h"
#include "runner/git/attributes.h"

#include <ctype.h>
#include <string.h>

int source_read(const struct source *source, const char *path, enum side side, struct buf *out,
                struct error *err)
{
    const struct changed_file *file = change_find(source->change, path);
    if (file)
        return change_read_text(file, side, source->repository, out, err);
    cleanup_buf struct buf raw = {.max = CHANGED_FILE_MAX};
    if (repository_read_file(source->repository, tree_of(side), path, &raw, err) < 0)
        return -1;
    attributes_decode(out, source->repository, path, &raw);
    return 0;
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
    list_each (file, source->change) {
        const char *old_path = file->version[SIDE_BASE].path;
        if (file->version[SIDE_HEAD].path && !text_equal(old_path, file->version[SIDE_HEAD].path) &&
            names_path(text, file->path))
            return true;
    }
    return false;
}
