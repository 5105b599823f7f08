#include "runner/project/detect/jailed/folder.h"

#include "base/text.h"
#include "runner/project/detect/protocol.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define ALL_FILES_MAX (256 * MIB)

void tree_files_open(struct tree_files *out, const struct detect_tree *source,
                     struct strings *unreadable)
{
    *out = (struct tree_files){.source = source,
                               .texts = keep_json(json_object()),
                               .documents = keep_json(json_object()),
                               .bytes_left = ALL_FILES_MAX,
                               .unreadable = unreadable};
    list_each (path, source->paths)
        if (utf8_is_valid(*path, strlen(*path)))
            *list_add(&out->paths) = *path;
    list_sort(&out->paths, text_compare_at);
}

const char *folder_path(struct folder folder, const char *relative)
{
    if (!relative || *relative == '/')
        return NULL;
    cleanup_buf struct buf path = {.max = 4 * KIB};
    cleanup_free char *copy = xstrdup(relative);
    buf_add_text(&path, folder.dir);
    for (char *rest = copy, *name; (name = strsep(&rest, "/"));) {
        const char *slash = strrchr(buf_text(&path), '/');
        if (path.overflowed || (text_equal(name, "..") && !path.length))
            return NULL;
        if (text_equal(name, ".."))
            buf_truncate(&path, slash ? (size_t)(slash - path.data) : 0);
        else if (*name && !text_equal(name, "."))
            buf_printf(&path, "%s%s", path.length ? "/" : "", name);
    }
    return path.overflowed ? NULL : keep_text(buf_take(&path));
}

struct folder folder_of(struct folder folder, const char *file)
{
    return (struct folder){folder.files,
                           text_or(folder_path(folder, formatted("%s/..", file)), "")};
}

const char *folder_up(struct folder folder)
{
    return *folder.dir ? match_replace(folder.dir, "[^/]+", "..") : ".";
}

struct folder folder_nearest(struct folder folder, const char *globs)
{
    while (*folder.dir && !folder_has(folder, globs))
        folder = folder_of(folder, ".");
    return folder;
}

static size_t lower_bound(const struct tree_files *files, const char *path)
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

/* Only the paths that start with a glob's plain beginning are tried. */
static void add_found(struct strings *out, struct folder folder, const char *globs, size_t max)
{
    const struct tree_files *files = folder.files;
    cleanup_free char *copy = xstrdup(globs);
    for (char *rest = copy, *glob; (glob = strsep(&rest, " "));) {
        size_t plain = strcspn(glob, "*?[");
        cleanup_free char *prefix =
            xasprintf("%s%s%.*s", folder.dir, *folder.dir ? "/" : "", (int)plain, glob);
        size_t length = strlen(prefix);
        for (size_t i = lower_bound(files, prefix); i < files->paths.count && out->count < max;
             i++) {
            const char *path = files->paths.items[i];
            if (strncmp(path, prefix, length) != 0 || (!glob[plain] && path[length]))
                break;
            if (matches(glob + plain, path + length))
                strings_add(out, path + length - plain);
        }
    }
}

struct strings *folder_find(struct folder folder, const char *globs)
{
    struct strings *found = texts_new();
    add_found(found, folder, globs, FOUND_MAX);
    return found;
}

bool folder_has(struct folder folder, const char *globs)
{
    cleanup_strings struct strings found = {0};
    add_found(&found, folder, globs, 1);
    return found.count > 0;
}

static void note_unreadable(struct tree_files *files, const char *path, const struct error *err)
{
    if (files->unreadable->count < UNREADABLE_FILES_MAX)
        texts_add(files->unreadable, formatted("%s: %s", path, err->message));
}

static int read_text(json_t **out, struct tree_files *files, const char *path, struct error *err)
{
    cleanup_buf struct buf bytes = {.max = SMALLER(DETECT_FILE_MAX, files->bytes_left)};
    int result = files->source->read(files->source->context, path, &bytes, err);
    if (result < 0 && err->code == ENOENT)
        return error_set(err, 0, "it is a link to no file of the repository");
    if (result < 0 && err->code != EFBIG)
        return -1;
    if (result < 0 || bytes.overflowed)
        return error_set(err, 0, "it is past the limit of %zu MiB for one file, or %zu MiB for all",
                         DETECT_FILE_MAX / MIB, ALL_FILES_MAX / MIB);
    files->bytes_left -= bytes.length;
    /* pip takes what PowerShell's `>` writes, which is UTF-16 with a byte order mark. */
    bool is_wide = text_starts_with(buf_text(&bytes), "\xff\xfe");
    cleanup_buf struct buf decoded = {.max = DECODED_GROWTH * DETECT_FILE_MAX};
    text_decode_from(&decoded, buf_text(&bytes), bytes.length, is_wide ? "UTF-16" : "UTF-8");
    const char *text = buf_text(&decoded);
    *out = json_text(strchr(text, '\r') ? match_replace(text, "\\r\\n?", "\n") : text);
    return 0;
}

/* The path from the root, or NULL if the tree has no such file. */
static const char *existing_path(struct folder folder, const char *name)
{
    const struct tree_files *files = folder.files;
    const char *path = folder_path(folder, name);
    size_t at = path ? lower_bound(files, path) : files->paths.count;
    return at < files->paths.count && text_equal(files->paths.items[at], path) ? path : NULL;
}

const char *folder_read(struct folder folder, const char *name)
{
    struct tree_files *files = folder.files;
    const char *path = existing_path(folder, name);
    if (!path)
        return NULL;
    if (!json_object_get(files->texts, path)) {
        json_t *text = json_null();
        struct error err;
        if (read_text(&text, files, path, &err) < 0)
            note_unreadable(files, path, &err);
        json_object_set_new(files->texts, path, text);
    }
    return json_string_value(json_object_get(files->texts, path));
}

/* The file is asked for even if it was read before, so that the runner knows which one to blame for
 * a crash (client.c). */
const json_t *folder_parse(struct folder folder, const char *name, enum format format)
{
    struct tree_files *files = folder.files;
    const char *path = existing_path(folder, name);
    if (!path)
        return NULL;
    if (!json_object_get(files->documents, path)) {
        cleanup_json json_t *text = NULL;
        json_t *document = json_null();
        struct error err;
        if (read_text(&text, files, path, &err) < 0 ||
            format_parse(&document, format, json_string_value(text), &err) < 0)
            note_unreadable(files, path, &err);
        json_object_set_new(files->documents, path, document);
    }
    return json_object_get(files->documents, path);
}

struct strings *folder_search(struct folder folder, const char *globs, const char *pattern)
{
    struct strings *names = texts_new();
    struct strings *found = texts_new();
    add_found(names, folder, globs, SEARCHED_MAX);
    list_each (name, names)
        texts_merge(found, match_all(folder_read(folder, *name), pattern));
    return found;
}

const char *folder_match(struct folder folder, const char *globs, const char *pattern)
{
    struct strings *names = texts_new();
    const char *found = NULL;
    add_found(names, folder, globs, SEARCHED_MAX);
    for (size_t i = 0; i < names->count && !found; i++)
        found = match_first(folder_read(folder, names->items[i]), pattern);
    return found;
}
