#include "runner/common/parser.h"

#include "base/io.h"
#include "base/json.h"
#include "sandbox/jail/jail.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define MEMORY_MAX (2048 * MIB)
/* The runner has its own, shorter deadline. */
#define LIFETIME_MS (10 * MINUTE_MS)

int parser_send(struct parser_link link, uint32_t kind, const char *bytes, size_t length,
                struct error *err)
{
    uint32_t header[] = {kind, (uint32_t)length};
    if (fd_write_all(link.fd, header, sizeof header, link.deadline, err) < 0)
        return -1;
    return fd_write_all(link.fd, bytes, length, link.deadline, err);
}

int parser_receive(struct parser_link link, uint32_t *kind, struct buf *out, struct error *err)
{
    uint32_t header[2];
    if (fd_read_exact(link.fd, header, sizeof header, link.deadline, err) < 0)
        return -1;
    if (header[1] > PARSER_MESSAGE_MAX)
        return error_set(err, 0, "a message has more than %zu MiB", PARSER_MESSAGE_MAX / MIB);
    cleanup_free char *bytes = xmalloc(header[1]);
    if (fd_read_exact(link.fd, bytes, header[1], link.deadline, err) < 0)
        return -1;
    *kind = header[0];
    buf_truncate(out, 0);
    buf_add(out, bytes, header[1]);
    return 0;
}

int parser_run(const char *name, parser_dialogue talk, void *context, struct deadline deadline,
               struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set(err, errno, "create a socket for %s", name);
    cleanup_fd int ours = ends[0];
    cleanup_fd int its = ends[1];
    cleanup_free char *program = NULL;
    if (program_find_helper(&program, name, err) < 0 || fd_set_nonblocking(ours, err) < 0)
        return -1;

    int fds[] = {its, PROCESS_LOG, PROCESS_LOG};
    struct process_spec spec = {
        .argv = (const char *const[]){program, NULL}, .fds = fds, .fd_count = COUNT_OF(fds)};
    /* The packer's role is the one that grants nothing. */
    struct jail jail = {
        .role = JAIL_PACKER, .file_size_max = PROCESS_LOG_MAX, .memory_max = MEMORY_MAX};
    cleanup_process struct process process = {0};
    if (jail_spawn(&process, &jail, &spec, err) < 0)
        return error_wrap(err, "%s", name);
    fd_close(&its);
    if (talk((struct parser_link){ours, deadline}, context, err) == 0)
        return 0;
    /* If it has gone, how it ended says more than the closed socket. */
    if ((err->code == EPIPE || err->code == ECONNRESET) &&
        process_succeed(&process, "it", deadline_in(SECOND_MS), err) < 0 && err->code != ECANCELED)
        err->code = EPIPE;
    return error_wrap(err, "%s", name);
}

void parser_main(int (*answer)(struct parser_link runner, struct error *err))
{
    struct error err;
    json_setup();
    int result = answer((struct parser_link){STDIN_FILENO, deadline_in(LIFETIME_MS)}, &err);
    if (result < 0)
        fprintf(stderr, "%s\n", err.message);
    /* Not exit(3): a sanitizer's last check needs calls that the jail refuses. */
    _exit(result < 0);
}
