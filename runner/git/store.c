#include "base/io.h"
#include "runner/git/internal.h"

#include <errno.h>
#include <stdlib.h>

#define SHALLOW_FILE_MAX (16 * MIB)

int store_create(struct store *out, const struct repository *repository, const char *name,
                 struct error *err)
{
    store_free(out);
    out->path = xasprintf("%s/%s", repository->folder, name);
    strings_add(&out->readable, out->path);
    if (folder_remove(out->path, err) < 0)
        return -1;
    static const char *const folders[] = {"objects/info", "objects/pack", "refs"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        cleanup_free char *path = xasprintf("%s/%s", out->path, folders[i]);
        if (folder_make(path, err) < 0)
            return -1;
    }
    return store_write(out, "HEAD", "ref: refs/heads/none\n", err);
}

int store_write(const struct store *store, const char *name, const char *text, struct error *err)
{
    cleanup_free char *path = xasprintf("%s/%s", store->path, name);
    return file_append(path, text, strlen(text), err);
}

int store_borrow(struct store *store, const char *objects, struct error *err)
{
    if (strings_contain(&store->readable, objects))
        return 0;
    strings_add(&store->readable, objects);
    cleanup_free char *line = xasprintf("%s\n", objects);
    return store_write(store, "objects/info/alternates", line, err);
}

int store_borrow_all(struct store *store, const struct store *lender, struct error *err)
{
    cleanup_free char *objects = xasprintf("%s/objects", lender->path);
    for (size_t i = 0; i < lender->readable.count; i++)
        if (store_borrow(store, i ? lender->readable.items[i] : objects, err) < 0)
            return -1;
    return 0;
}

int store_copy_shallow(const char *to_folder, const char *from_folder, struct error *err)
{
    cleanup_free char *from = xasprintf("%s/shallow", from_folder);
    cleanup_free char *to = xasprintf("%s/shallow", to_folder);
    cleanup_buf struct buf content = {.max = SHALLOW_FILE_MAX};
    if (file_read(&content, from, err) < 0)
        return err->code == ENOENT ? 0 : -1;
    return file_write(to, content.data, content.length, err);
}

void store_free(struct store *store)
{
    free(store->path);
    strings_free(&store->readable);
    *store = (struct store){0};
}
