#include "base/workdir.h"

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

enum { CREATE_ATTEMPTS = 16 };

DEFINE_CLEANUP(DIR, closedir)

/* Returns a descriptor that holds the folder's lock, or -1 if another process does. */
static int try_lock(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0)
        fd_close(&fd);
    return fd;
}

static void remove_or_warn(const char *path)
{
    struct error err;
    if (folder_remove(path, &err) < 0)
        log_warning("%s", err.message);
}

static void sweep_leftovers(const char *runs)
{
    CLEANUP(closedir_at) DIR *folder = opendir(runs);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!text_starts_with(entry->d_name, "run-"))
            continue;
        cleanup_free char *path = xasprintf("%s/%s", runs, entry->d_name);
        cleanup_fd int lock = try_lock(path);
        if (lock >= 0)
            remove_or_warn(path);
    }
}

int workdir_open(struct workdir *out, struct error *err)
{
    cleanup_free char *runs = NULL;
    if (cache_folder(&runs, "runs", err) < 0)
        return -1;
    sweep_leftovers(runs);

    /* Another run's sweep can take a new folder before we lock it. */
    for (int attempt = 0; attempt < CREATE_ATTEMPTS; attempt++) {
        cleanup_free char *path = xasprintf("%s/run-XXXXXX", runs);
        if (!mkdtemp(path))
            return error_set(err, errno, "cannot create a folder in %s (" CACHE_REMEDY ")", runs);
        cleanup_fd int lock = try_lock(path);
        cleanup_fd int still_there = open(path, O_PATH | O_CLOEXEC);
        if (lock >= 0 && still_there >= 0) {
            *out = (struct workdir){.path = TAKE(path), .lock_fd = fd_take(&lock)};
            return 0;
        }
    }
    return error_set(err, 0, "cannot lock a folder in %s; " CACHE_REMEDY " and lock files in",
                     runs);
}

void workdir_close(struct workdir *workdir)
{
    if (!workdir->path)
        return;
    remove_or_warn(workdir->path);
    fd_close(&workdir->lock_fd);
    replace_text(&workdir->path, NULL);
}
