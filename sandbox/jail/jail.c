#include "sandbox/jail/jail.h"

#include "base/fd_passing.h"
#include "base/io.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <unistd.h>

#define CONFINE_WAIT_MS MINUTE_MS

/* A program built with AddressSanitizer reserves terabytes, so it cannot have a memory limit. */
#if defined(__SANITIZE_ADDRESS__)
#define ADDRESS_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ADDRESS_SANITIZED
#endif
#endif

static void add_number(struct strings *argv, uint64_t number)
{
    *list_add(argv) = xasprintf("%" PRIu64, number);
}

/* Receives the seccomp notify descriptor, sent with one NUL byte. Any other byte starts an error
 * message. */
static int receive_notify_fd(int *out, struct buf *report, int report_fd, struct deadline deadline,
                             struct error *err)
{
    char byte;
    if (wait_for_fd(report_fd, POLLIN, deadline, err) < 0)
        return -1;
    ssize_t got = fd_passing_receive(report_fd, &byte, 1, out);
    if (got <= 0)
        return error_set(err, got < 0 ? errno : EPIPE, "receive the seccomp notify descriptor");
    if (byte != '\0')
        buf_add_char(report, byte);
    return 0;
}

/* glovebox-jail's end of the report socket closes when it executes the program. Any text before
 * that is the reason why it could not. */
static int read_report(int *notify_fd, int report_fd, enum jail_role role, const char *program,
                       struct error *err)
{
    struct deadline deadline = deadline_in(CONFINE_WAIT_MS);
    cleanup_buf struct buf report = {.max = sizeof err->message};
    if ((role == JAIL_FIRECRACKER &&
         receive_notify_fd(notify_fd, &report, report_fd, deadline, err) < 0) ||
        fd_read_all(&report, report_fd, deadline, err) < 0)
        return error_wrap(err, "start %s in its jail", program);
    if (report.length)
        return error_set(err, 0, "will not run %s without its jail: %s", program, report.data);
    return 0;
}

int jail_spawn_supervised(struct process *out, int *notify_fd, const struct jail *jail,
                          const struct process_spec *spec, struct error *err)
{
    size_t report_number = LARGER(spec->fd_count, STDERR_FILENO + 1);
    if (report_number >= PROCESS_FDS_MAX)
        return error_set(err, EMFILE, "start %s", spec->argv[0]);

    /* The comment at the top of main.c describes these arguments. */
    cleanup_strings struct strings argv = {0};
    if (program_find_helper(list_add(&argv), "glovebox-jail", err) < 0)
        return -1;
    add_number(&argv, report_number);
    add_number(&argv, jail->role);
    add_number(&argv, jail->file_size_max);
#ifdef ADDRESS_SANITIZED
    add_number(&argv, 0);
#else
    add_number(&argv, jail->memory_max);
#endif
    strings_add(&argv, jail->writable ? jail->writable : "");
    for (const char *const *path = jail->readable; path && *path; path++)
        strings_add(&argv, *path);
    strings_add(&argv, "--");
    for (const char *const *argument = spec->argv; *argument; argument++)
        strings_add(&argv, *argument);
    *list_add(&argv) = NULL;

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set(err, errno, "start %s", spec->argv[0]);
    cleanup_fd int report_in = ends[0];
    cleanup_fd int report_out = ends[1];
    int fds[PROCESS_FDS_MAX];
    for (size_t i = 0; i < report_number; i++)
        fds[i] = i < spec->fd_count ? spec->fds[i] : PROCESS_NULL;
    fds[report_number] = report_out;

    struct process_spec jailed = {.argv = (const char *const *)argv.items,
                                  .fds = fds,
                                  .fd_count = report_number + 1,
                                  .folder = spec->folder};
    cleanup_process struct process child = {0};
    if (process_spawn(&child, &jailed, err) < 0)
        return -1;
    fd_close(&report_out);

    if (read_report(notify_fd, report_in, jail->role, spec->argv[0], err) < 0)
        return -1;
    *out = child;
    child = (struct process){0};
    return 0;
}

int jail_spawn(struct process *out, const struct jail *jail, const struct process_spec *spec,
               struct error *err)
{
    cleanup_fd int notify_fd = -1;
    return jail_spawn_supervised(out, &notify_fd, jail, spec, err);
}
