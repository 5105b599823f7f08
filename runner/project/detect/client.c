/* The runner's side of glovebox-detect. */
#include "base/io.h"
#include "runner/project/detect/protocol.h"
#include "runner/project/detect/select.h"
#include "sandbox/jail/jail.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#define PROGRAM "glovebox-detect"
#define MEMORY_MAX (2048 * MIB)

static int send_file(int fd, const struct detect_tree *tree, const char *path,
                     struct deadline deadline, struct error *err)
{
    cleanup_buf struct buf content = {.max = DETECT_FILE_MAX};
    int result = tree->read(tree->context, path, &content, err);
    if (result == 0 && !content.overflowed)
        return detect_send(fd, DETECT_CONTENT, buf_text(&content), content.length, deadline, err);
    if (result < 0 && err->code != ENOENT && err->code != EFBIG)
        return -1;
    bool is_missing = result < 0 && err->code == ENOENT;
    return detect_send(fd, is_missing ? DETECT_MISSING : DETECT_TOO_LARGE, "", 0, deadline, err);
}

static int converse(struct detection *out, int fd, const struct detect_tree *tree,
                    struct error *err)
{
    struct deadline deadline = deadline_in(3 * DETECT_MS);
    cleanup_buf struct buf message = {.max = DETECT_MESSAGE_MAX};
    list_each (path, tree->paths)
        if (message.length + strlen(*path) < message.max)
            buf_add(&message, *path, strlen(*path) + 1);
    if (detect_send(fd, DETECT_PATHS, buf_text(&message), message.length, deadline, err) < 0)
        return -1;
    while (!deadline_passed(deadline)) {
        uint32_t kind = 0;
        buf_truncate(&message, 0);
        if (detect_receive(&kind, &message, fd, deadline, err) < 0)
            return -1;
        if (kind != DETECT_READ)
            return detection_parse(out, buf_text(&message), message.length, err);
        if (send_file(fd, tree, buf_text(&message), deadline, err) < 0)
            return -1;
    }
    return error_set(err, ETIMEDOUT, "read the manifests");
}

int detect(struct detection *out, const struct detect_tree *tree, struct error *err)
{
    *out = (struct detection){0};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set(err, errno, "create a socket for " PROGRAM);
    cleanup_fd int ours = ends[0];
    cleanup_fd int its = ends[1];
    cleanup_free char *program = NULL;
    if (program_find_helper(&program, PROGRAM, err) < 0 || fd_set_nonblocking(ours, err) < 0)
        return -1;

    int fds[] = {its, PROCESS_LOG, PROCESS_LOG};
    struct process_spec spec = {
        .argv = (const char *const[]){program, NULL}, .fds = fds, .fd_count = COUNT_OF(fds)};
    /* The packer's role is the one that grants nothing. */
    struct jail jail = {
        .role = JAIL_PACKER, .file_size_max = PROCESS_LOG_MAX, .memory_max = MEMORY_MAX};
    cleanup_process struct process process = {0};
    if (jail_spawn(&process, &jail, &spec, err) < 0)
        return -1;
    fd_close(&its);
    if (converse(out, ours, tree, err) == 0) {
        detection_select(out, NULL);
        return 0;
    }
    /* If it has gone, how it ended says more than the closed socket. */
    if (err->code == EPIPE || err->code == ECONNRESET)
        (void)!process_succeed(&process, "it", deadline_in(SECOND_MS), err);
    return error_wrap(err, PROGRAM);
}
