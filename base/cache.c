#include "base/cache.h"

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>

enum { LOCK_PAUSE_MS = 5 };

int cache_folder(char **out, const char *name, struct error *err)
{
    const char *chosen = text_from_environment("GLOVEBOX_CACHE");
    const char *xdg = text_from_environment("XDG_CACHE_HOME");
    const char *home = text_from_environment("HOME");
    if (!chosen && !xdg && !home)
        return error_set(err, 0, "there is no cache folder, as HOME is not set; " CACHE_REMEDY);
    cleanup_free char *path = chosen ? xasprintf("%s/%s", chosen, name)
                              : xdg  ? xasprintf("%s/glovebox/%s", xdg, name)
                                     : xasprintf("%s/.cache/glovebox/%s", home, name);
    if (folder_make(path, err) < 0)
        return error_set(err, 0, "%s; " CACHE_REMEDY, err->message);
    *out = realpath(path, NULL);
    return *out ? 0 : error_set(err, errno, "resolve %s", path);
}

int cache_lock(int *out, const char *name, const char *waiting, struct error *err)
{
    return cache_lock_until(out, name, waiting, deadline_in(CACHE_LOCK_WAIT_MS), err);
}

int cache_lock_until(int *out, const char *name, const char *waiting, struct deadline deadline,
                     struct error *err)
{
    cleanup_free char *folder = NULL;
    if (cache_folder(&folder, "locks", err) < 0)
        return -1;
    cleanup_free char *path = xasprintf("%s/%s", folder, name);
    cleanup_fd int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_set(err, errno, "open %s", path);
    while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK || deadline_passed(deadline))
            return error_set(err, errno == EWOULDBLOCK ? ETIMEDOUT : errno, "lock %s", path);
        if (waiting)
            log_info("%s", TAKE(waiting));
        if (sleep_ms(LOCK_PAUSE_MS, err) < 0)
            return -1;
    }
    *out = fd_take(&fd);
    return 0;
}

int cache_lock_entry(int *out, const char *kind, const char *key, const char *waiting,
                     struct deadline deadline, struct error *err)
{
    /* Keys share 4,096 locks, so that lock files do not pile up. */
    cleanup_free char *name = xasprintf("%s-%.3s", kind, key);
    return cache_lock_until(out, name, waiting, deadline, err);
}

uint64_t cache_free_bytes(const char *path)
{
    struct statvfs disk;
    if (statvfs(path, &disk) < 0 || disk.f_blocks == 0)
        return UINT64_MAX;
    return (uint64_t)disk.f_bavail * disk.f_frsize;
}

int cache_explain_space(struct error *err)
{
    cleanup_free char *runs = NULL;
    struct error was = *err;
    struct error ignored;
    if (was.code == ECANCELED || was.kind != ERROR_GENERAL ||
        strstr(was.message, CACHE_SPACE_REMEDY) || cache_folder(&runs, "runs", &ignored) < 0)
        return -1;
    uint64_t bytes = cache_free_bytes(runs);
    if (bytes >= CACHE_SCARCE_BYTES && (was.code != ENOSPC || bytes == UINT64_MAX))
        return -1;
    return error_set_plain(
        err, was.code,
        "%s; the runner's disk that holds %s has only %ju MiB free; " CACHE_SPACE_REMEDY,
        was.message, runs, (uintmax_t)(bytes / MIB));
}

int cache_list(struct strings *names, const char *folder, struct error *err)
{
    cleanup_free struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return error_set(err, errno, "list %s", folder);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            strings_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    return 0;
}
