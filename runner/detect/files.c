#include "runner/detect/files.h"

#include "base/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Lock files are the large ones. */
#define FILE_MAX (16 * MIB)
#define ALL_FILES_MAX (256 * MIB)
#define DETECTION_MS (20 * SECOND_MS)

void tree_files_open(struct tree_files *out, const struct detect_tree *tree)
{
    *out = (struct tree_files){
        .tree = tree, .bytes_left = ALL_FILES_MAX, .deadline = deadline_in(DETECTION_MS)};
    list_each (path, tree->paths)
        *list_add(&out->paths) = *path;
    list_sort(&out->paths, text_compare_at);
}

void tree_files_close(struct tree_files *files)
{
    free(files->paths.items);
}

static char *join_path(const char *dir, const char *name)
{
    return xasprintf("%s%s%s", dir, *dir ? "/" : "", name);
}

static size_t first_not_before(const struct tree_files *files, const char *path)
{
    size_t low = 0;
    for (size_t high = files->paths.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(files->paths.items[middle], path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool matches(const char *glob, const char *path)
{
    if (!text_starts_with(glob, "**/"))
        return fnmatch(glob, path, FNM_PATHNAME) == 0;
    const char *slash = strrchr(path, '/');
    return fnmatch(glob + strlen("**/"), slash ? slash + 1 : path, 0) == 0;
}

void tree_files_find(const struct tree_files *files, const char *dir, const char *glob, size_t max,
                     struct strings *out)
{
    glob += text_starts_with(glob, "./") ? 2 : 0;
    /* Only the paths that start with the glob's plain beginning are tried. */
    size_t plain = strcspn(glob, "*?[");
    cleanup_free char *beginning = xstrndup(glob, plain);
    cleanup_free char *prefix = join_path(dir, beginning);
    size_t prefix_length = strlen(prefix);
    if (deadline_passed(files->deadline))
        return;
    for (size_t i = first_not_before(files, prefix); i < files->paths.count && max > 0; i++) {
        const char *path = files->paths.items[i];
        if (strncmp(path, prefix, prefix_length) != 0 || (!glob[plain] && path[prefix_length]))
            return;
        if (matches(glob + plain, path + prefix_length)) {
            strings_add(out, path + prefix_length - plain);
            max--;
        }
    }
}

char *tree_files_read(struct tree_files *files, const char *dir, const char *name)
{
    cleanup_free char *path = join_path(dir, name);
    cleanup_buf struct buf bytes = {.max = SMALLER(FILE_MAX, files->bytes_left)};
    if (!files->tree->read(files->tree->context, path, &bytes) || bytes.overflowed)
        return NULL;
    files->bytes_left -= bytes.length;
    cleanup_buf struct buf text = {.max = 3 * FILE_MAX};
    text_decode(&text, buf_text(&bytes), bytes.length);
    size_t kept = 0;
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] != '\r')
            text.data[kept++] = text.data[i];
        else if (text.data[i + 1] != '\n')
            text.data[kept++] = '\n';
    buf_truncate(&text, kept);
    return buf_take(&text);
}
