#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_WAIT_MS MINUTE_MS

enum { REMOVE_OPEN_FOLDERS_MAX = 32 };

void fd_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

int fd_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

int fd_set_nonblocking(int fd, struct error *err)
{
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0 || fcntl(fd, F_SETFL, flags | O_NONBLOCK) < 0)
        return error_set(err, errno, "make a descriptor non-blocking");
    return 0;
}

int fd_write_all(int fd, const void *bytes, size_t length, struct deadline deadline,
                 struct error *err)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EAGAIN && errno != EINTR)
            return error_set(err, errno, "write");
        else if (wait_for_fd(fd, POLLOUT, deadline, err) < 0)
            return -1;
    }
    return 0;
}

/* Returns the byte count, 0 at the end of the stream, or -1. */
static ssize_t read_some(int fd, void *bytes, size_t length, struct deadline deadline,
                         struct error *err)
{
    for (;;) {
        if (wait_for_fd(fd, POLLIN, deadline, err) < 0)
            return -1;
        ssize_t got = read(fd, bytes, length);
        if (got >= 0)
            return got;
        if (errno != EAGAIN && errno != EINTR)
            return error_set(err, errno, "read");
    }
}

int fd_read_exact(int fd, void *bytes, size_t length, struct deadline deadline, struct error *err)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = read_some(fd, (char *)bytes + done, length - done, deadline, err);
        if (got < 0)
            return -1;
        if (got == 0)
            return error_set(err, EPIPE, "the stream ended early");
        done += (size_t)got;
    }
    return 0;
}

int fd_read_all(struct buf *out, int fd, struct deadline deadline, struct error *err)
{
    while (!out->overflowed) {
        char chunk[32 * KIB];
        ssize_t got = read_some(fd, chunk, sizeof chunk, deadline, err);
        if (got <= 0)
            return (int)got;
        buf_add(out, chunk, (size_t)got);
    }
    return error_set(err, EFBIG, "more than the limit of %zu bytes", out->max);
}

int file_read(struct buf *out, const char *path, struct error *err)
{
    /* Without O_NONBLOCK, opening a FIFO would wait with no deadline. */
    cleanup_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return error_set(err, errno, "open %s", path);
    if (fd_read_all(out, fd, deadline_in(FILE_WAIT_MS), err) < 0)
        return error_wrap(err, "%s", path);
    return 0;
}

static int open_and_write(const char *path, int flags, const void *bytes, size_t length,
                          struct error *err)
{
    cleanup_fd int fd = open(path, flags | O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_set(err, errno, "open");
    return fd_write_all(fd, bytes, length, deadline_in(FILE_WAIT_MS), err);
}

static int replace_file(const char *path, const void *bytes, size_t length, struct error *err)
{
    uint32_t nonce;
    if (random_bytes(&nonce, sizeof nonce, err) < 0)
        return -1;
    cleanup_free char *draft = xasprintf("%s.%08x.tmp", path, nonce);
    int result = open_and_write(draft, O_EXCL, bytes, length, err);
    if (result == 0 && rename(draft, path) < 0)
        result = error_set(err, errno, "rename");
    if (result < 0)
        unlink(draft);
    return result;
}

int file_write(const char *path, const void *bytes, size_t length, struct error *err)
{
    struct stat st;
    bool in_place = lstat(path, &st) == 0 && !S_ISREG(st.st_mode);
    int result = in_place ? open_and_write(path, O_TRUNC, bytes, length, err)
                          : replace_file(path, bytes, length, err);
    return result < 0 ? error_wrap(err, "%s", path) : 0;
}

int file_append(const char *path, const void *bytes, size_t length, struct error *err)
{
    if (open_and_write(path, O_APPEND, bytes, length, err) < 0)
        return error_wrap(err, "%s", path);
    return 0;
}

int folder_make(const char *path, struct error *err)
{
    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        cleanup_free char *prefix = xstrndup(path, end);
        if (mkdir(prefix, 0700) < 0 && errno != EEXIST)
            return error_set(err, errno, "create the folder %s", prefix);
    }
    return 0;
}

void folder_make_parents(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        cleanup_free char *parent = xstrndup(path, (size_t)(slash - path));
        mkdir(parent, 0755);
    }
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *position)
{
    (void)st, (void)type, (void)position;
    return remove(path) < 0 && errno != ENOENT ? -1 : 0;
}

int folder_remove(const char *path, struct error *err)
{
    if (nftw(path, remove_entry, REMOVE_OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) < 0 &&
        errno != ENOENT)
        return error_set(err, errno, "remove %s", path);
    return 0;
}

int random_bytes(void *bytes, size_t length, struct error *err)
{
    if (getrandom(bytes, length, 0) != (ssize_t)length)
        return error_set(err, errno, "read random bytes");
    return 0;
}
