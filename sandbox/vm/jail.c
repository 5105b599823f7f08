#include "sandbox/vm/jail.h"

#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define CONFINE_WAIT_MS MINUTE_MS

static void add_number(struct strings *argv, uint64_t number)
{
    *list_add(argv) = xasprintf("%" PRIu64, number);
}

int jail_spawn(struct process *out, const struct jail *jail, const struct process_spec *spec,
               struct error *err)
{
    size_t report_at = LARGER(spec->fd_count, STDERR_FILENO + 1);
    if (report_at >= PROCESS_FDS_MAX)
        return error_set(err, EMFILE, "start %s", spec->argv[0]);

    /* The usage is in jail/main.c. */
    cleanup_strings struct strings argv = {0};
    if (program_find_helper(list_add(&argv), "glovebox-jail", err) < 0)
        return -1;
    add_number(&argv, report_at);
    add_number(&argv, jail->role);
    add_number(&argv, jail->file_size_max);
    for (const char *const *path = jail->readable; path && *path; path++)
        strings_add(&argv, *path);
    strings_add(&argv, "--");
    for (const char *const *argument = spec->argv; *argument; argument++)
        strings_add(&argv, *argument);
    *list_add(&argv) = NULL;

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_set(err, errno, "start %s", spec->argv[0]);
    cleanup_fd int report_in = ends[0];
    cleanup_fd int report_out = ends[1];
    int fds[PROCESS_FDS_MAX];
    for (size_t i = 0; i < report_at; i++)
        fds[i] = i < spec->fd_count ? spec->fds[i] : PROCESS_NULL;
    fds[report_at] = report_out;

    struct process_spec jailed = {.argv = (const char *const *)argv.items,
                                  .fds = fds,
                                  .fd_count = report_at + 1,
                                  .folder = spec->folder};
    cleanup_process struct process child = {0};
    if (process_spawn(&child, &jailed, err) < 0)
        return -1;
    fd_close(&report_out);

    cleanup_buf struct buf report = {.max = sizeof err->message};
    if (fd_read_all(&report, report_in, deadline_in(CONFINE_WAIT_MS), err) < 0)
        return error_wrap(err, "confine %s", spec->argv[0]);
    if (report.length)
        return error_set(err, 0, "will not run %s without its jail: %s", spec->argv[0],
                         report.data);
    *out = child;
    child = (struct process){0};
    return 0;
}
