#include "sandbox/image/cache.h"

#include "base/io.h"
#include "base/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

#define LOCK_WAIT_MS (120 * MINUTE_MS)

enum { LOCK_PAUSE_MS = 5 };

int cache_lock(int *out, const char *name, const char *waiting, struct error *err)
{
    cleanup_free char *folder = NULL;
    if (cache_folder(&folder, "locks", err) < 0)
        return -1;
    cleanup_free char *path = xasprintf("%s/%s", folder, name);
    cleanup_fd int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_set(err, errno, "open %s", path);
    for (struct deadline deadline = deadline_in(LOCK_WAIT_MS); flock(fd, LOCK_EX | LOCK_NB) < 0;) {
        if (errno != EWOULDBLOCK || deadline_passed(deadline))
            return error_set(err, errno, "lock %s", path);
        if (waiting)
            log_info("%s", TAKE(waiting));
        if (sleep_ms(LOCK_PAUSE_MS, err) < 0)
            return -1;
    }
    *out = fd_take(&fd);
    return 0;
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
