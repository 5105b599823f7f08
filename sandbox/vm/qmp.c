#include "sandbox/vm/qmp.h"

#include "base/fd_passing.h"
#include "base/io.h"
#include "base/json.h"
#include "base/text.h"
#include "sandbox/vm/files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MONITOR_WAIT_MS MINUTE_MS
#define MESSAGE_MAX (64 * KIB)

#define COMMAND(name) "{\"execute\":\"" name "\"}\n"
#define COMMAND_WITH(name, arguments) "{\"execute\":\"" name "\",\"arguments\":{" arguments "}}\n"
#define CAPABILITY(name) "{\"capability\":\"" name "\",\"state\":true}"
#define STATE_URI "\"uri\":\"fd:state\""

struct monitor {
    int fd;
    struct deadline deadline;
    struct buf input;
    bool migrated;
    int *disk_error;
};

static void monitor_free(struct monitor *monitor)
{
    buf_free(&monitor->input);
}

static struct monitor monitor_of(struct machine *machine)
{
    return (struct monitor){machine->monitor_fd,
                            deadline_in(MONITOR_WAIT_MS),
                            {.max = MESSAGE_MAX},
                            false,
                            &machine->disk_error};
}

static int read_message(json_t **out, struct monitor *monitor, struct error *err)
{
    struct buf *input = &monitor->input;
    const char *end;
    while (!(end = memchr(buf_text(input), '\n', input->length))) {
        char chunk[4 * KIB];
        if (wait_for_fd(monitor->fd, POLLIN, monitor->deadline, err) < 0)
            return -1;
        ssize_t got = read(monitor->fd, chunk, sizeof chunk);
        if (got <= 0)
            return error_set(err, got < 0 ? errno : EPIPE, "read QEMU's monitor");
        buf_add(input, chunk, (size_t)got);
        if (input->overflowed)
            return error_set(err, EPROTO, "an endless message from QEMU");
    }
    size_t length = (size_t)(end - input->data);
    int result = json_parse(out, input->data, length, err);
    buf_consume(input, length + 1);
    return result;
}

/* Reads one message: an answer, which sets `*answered`, or an event. */
static int handle_message(bool *answered, struct monitor *monitor, struct error *err)
{
    cleanup_json json_t *message = NULL;
    if (read_message(&message, monitor, err) < 0)
        return -1;
    if (json_at(message, "error"))
        return error_set(err, 0, "QEMU: %s", text_or(json_text_at(message, "error.desc"), "error"));
    *answered = json_at(message, "return") != NULL;
    /* The other drives are read-only, so a guest can make a write to them fail whenever it likes.
     */
    if (text_equal(json_text_at(message, "event"), "BLOCK_IO_ERROR") &&
        text_equal(json_text_at(message, "data.node-name"), QMP_DISK_NODE) &&
        *monitor->disk_error != ENOSPC)
        *monitor->disk_error = json_true_at(message, "data.nospace") ? ENOSPC : EIO;
    if (!text_equal(json_text_at(message, "event"), "MIGRATION"))
        return 0;
    const char *status = json_text_at(message, "data.status");
    monitor->migrated = text_equal(status, "completed");
    return text_equal(status, "failed") ? error_set(err, EPIPE, "QEMU failed to move the state")
                                        : 0;
}

static int await_answer(struct monitor *monitor, struct error *err)
{
    for (bool answered = false; !answered;)
        if (handle_message(&answered, monitor, err) < 0)
            return -1;
    return 0;
}

static int await_migration(struct monitor *monitor, struct error *err)
{
    for (bool answered; !monitor->migrated;)
        if (handle_message(&answered, monitor, err) < 0)
            return -1;
    return 0;
}

static int execute(struct monitor *monitor, const char *text, struct error *err)
{
    if (fd_write_all(monitor->fd, text, strlen(text), monitor->deadline, err) < 0)
        return -1;
    return await_answer(monitor, err);
}

/* Gives the caller one end of a stream, and QEMU the other as STATE_URI. */
static int open_state_stream(int *out, struct monitor *monitor, struct error *err)
{
    static const char text[] = COMMAND_WITH("getfd", "\"fdname\":\"state\"");
    cleanup_fd int theirs = -1;
    if (stream_pair(out, &theirs, err) < 0)
        return -1;
    if (fd_passing_send(monitor->fd, text, strlen(text), theirs) != (ssize_t)strlen(text))
        return error_set(err, errno, "pass a descriptor to QEMU");
    return await_answer(monitor, err);
}

/* x-ignore-shared leaves the memory out of the stream: it is in its own file. */
static int negotiate_capabilities(struct monitor *monitor, struct error *err)
{
    if (execute(monitor, COMMAND("qmp_capabilities"), err) < 0)
        return -1;
    return execute(monitor,
                   COMMAND_WITH("migrate-set-capabilities",
                                "\"capabilities\":[" CAPABILITY("x-ignore-shared") "," CAPABILITY(
                                    "events") "]"),
                   err);
}

int qmp_begin(struct machine *machine, struct deadline deadline, struct error *err)
{
    CLEANUP(monitor_free) struct monitor monitor = monitor_of(machine);
    monitor.deadline = deadline;
    return negotiate_capabilities(&monitor, err);
}

/* If QEMU has ended, the next request to the guest finds that out. */
static void read_events(struct monitor *monitor)
{
    struct pollfd waiting = {.fd = monitor->fd, .events = POLLIN};
    struct error ignored;
    bool answered;
    while ((monitor->input.length > 0 || poll(&waiting, 1, 0) > 0) &&
           !deadline_passed(monitor->deadline) && handle_message(&answered, monitor, &ignored) == 0)
        continue;
}

void qmp_read_events(struct machine *machine)
{
    CLEANUP(monitor_free) struct monitor monitor = monitor_of(machine);
    read_events(&monitor);
}

int qmp_save(struct buf *devices, struct machine *machine, struct error *err)
{
    CLEANUP(monitor_free) struct monitor monitor = monitor_of(machine);
    cleanup_fd int stream = -1;
    if (execute(&monitor, COMMAND("stop"), err) < 0 ||
        open_state_stream(&stream, &monitor, err) < 0 ||
        execute(&monitor, COMMAND_WITH("migrate", STATE_URI), err) < 0 ||
        fd_read_all(devices, stream, monitor.deadline, err) < 0)
        return -1;
    return await_migration(&monitor, err);
}

int qmp_resume(struct machine *machine, const struct buf *devices, struct error *err)
{
    CLEANUP(monitor_free) struct monitor monitor = monitor_of(machine);
    cleanup_fd int stream = -1;
    machine->resumed = true;
    if (negotiate_capabilities(&monitor, err) < 0 ||
        open_state_stream(&stream, &monitor, err) < 0 ||
        execute(&monitor, COMMAND_WITH("migrate-incoming", STATE_URI), err) < 0 ||
        fd_write_all(stream, devices->data, devices->length, monitor.deadline, err) < 0)
        return -1;
    fd_close(&stream);
    if (await_migration(&monitor, err) < 0 || execute(&monitor, COMMAND("cont"), err) < 0)
        return -1;
    read_events(&monitor);
    return 0;
}
