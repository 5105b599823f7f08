#include "sandbox/vm/entries.h"

#include "base/io.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct usage {
    char *path;
    int64_t used_ns;
    uint64_t bytes;
};

static int latest_first(const void *a, const void *b)
{
    int64_t first = ((const struct usage *)a)->used_ns;
    int64_t second = ((const struct usage *)b)->used_ns;
    return (first < second) - (first > second);
}

static struct usage usage_of(const char *folder, const char *name)
{
    struct usage usage = {.path = xasprintf("%s/%s", folder, name)};
    cleanup_fd int fd = open(usage.path, O_RDONLY | O_CLOEXEC);
    cleanup_strings struct strings files = {0};
    struct error ignored;
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0 || cache_list(&files, usage.path, &ignored) < 0)
        return usage;
    usage.used_ns = st.st_mtim.tv_sec * 1000000000 + st.st_mtim.tv_nsec;
    list_each (file, &files)
        if (fstatat(fd, *file, &st, 0) == 0)
            usage.bytes += (uint64_t)st.st_blocks * S_BLKSIZE;
    return usage;
}

int entries_prune(uint64_t *freed, const char *kind, struct entry_limits limits, struct error *err)
{
    cleanup_free char *folder = NULL;
    cleanup_strings struct strings names = {0};
    if (cache_folder(&folder, kind, err) < 0 || cache_list(&names, folder, err) < 0)
        return -1;
    LIST_OF(struct usage) all = {0};
    list_each (name, &names)
        *list_add(&all) = usage_of(folder, *name);
    list_sort(&all, latest_first);
    int result = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < all.count; i++) {
        bytes += all.items[i].bytes;
        bool fits = i < limits.count && bytes <= limits.bytes &&
                    all.items[i].used_ns / 1000000000 >= limits.used_since;
        if (!fits && result == 0) {
            result = folder_remove(all.items[i].path, err);
            *freed += all.items[i].bytes;
        }
        free(all.items[i].path);
    }
    free(all.items);
    return result;
}

int entry_publish(const char *path, const struct workdir *workdir,
                  int (*write)(const char *draft, const void *context, struct error *),
                  const void *context, struct error *err)
{
    cleanup_free char *draft = xasprintf("%s/entry-XXXXXX", workdir->path);
    if (!mkdtemp(draft))
        return error_set(err, errno, "create %s", draft);
    int result = write(draft, context, err);
    if (result == 0 && rename(draft, path) < 0)
        result = error_set(err, errno, "rename to %s", path);
    struct error removal;
    if (result < 0 && folder_remove(draft, &removal) < 0)
        log_warning("%s", removal.message);
    return result;
}
