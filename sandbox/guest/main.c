#include "base/text.h"
#include "sandbox/guest/agent.h"
#include "sandbox/guest/boot.h"
#include "sandbox/guest/children.h"
#include "sandbox/guest/groups.h"
#include "sandbox/guest/modprobe.h"
#include "sandbox/guest/net/net.h"
#include "sandbox/guest/vsock.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/reboot.h>
#include <unistd.h>

/* The runner has its own deadlines, and ends the VM when it stops listening. */
#define RUNNER_WAIT_MS (24 * 60 * MINUTE_MS)

enum { RECONNECT_PAUSE_US = 1000 };

typedef int handler(struct agent *, struct agent_request *, struct error *);

static handler *const handlers[] = {
    [WIRE_WAKE] = serve_wake,
    [WIRE_WARM] = serve_warm,
    [WIRE_SLEEP] = serve_sleep,
    [WIRE_RUN] = serve_run,
    [WIRE_READ] = serve_read,
    [WIRE_WRITE] = serve_write,
    [WIRE_SEAL] = serve_seal,
    [WIRE_CHANGES] = serve_changes,
    [WIRE_UNDO] = serve_undo,
    [WIRE_START_SERVICE] = serve_start_service,
    [WIRE_STOP_SERVICE] = serve_stop_service,
    [WIRE_TALK] = serve_talk,
    [WIRE_TERMINAL] = serve_terminal,
    [WIRE_WATCH] = serve_watch,
};

int request_field(struct wire_field *out, struct agent_request *request, struct error *err)
{
    return wire_take(out, &request->fields) ? 0 : error_set(err, EPROTO, "a short request");
}

int agent_send(const struct agent *agent, enum wire_type type, int64_t value, const void *payload,
               size_t length, struct error *err)
{
    return wire_send(agent->control_fd, type, value, payload, length, deadline_in(RUNNER_WAIT_MS),
                     err);
}

static int send_failure(const struct agent *agent, const struct error *failure, struct error *err)
{
    return agent_send(agent, WIRE_FAILED, 0, failure->message, strlen(failure->message), err);
}

static void await_request(const struct agent *agent)
{
    for (struct pollfd control = {.fd = agent->control_fd, .events = POLLIN};;) {
        children_poll(&control, 1, deadline_in(RUNNER_WAIT_MS));
        if (control.revents & POLLHUP)
            usleep(RECONNECT_PAUSE_US); /* The host's end is away for a moment around a restore. */
        else if (control.revents)
            return;
    }
}

static int serve_one(struct agent *agent, struct error *err)
{
    struct wire_header header;
    cleanup_buf struct buf payload = {.max = WIRE_REQUEST_MAX};
    if (wire_receive(&header, &payload, agent->control_fd, deadline_in(RUNNER_WAIT_MS), err) < 0)
        return -1;
    /* These frames were already in flight when the terminal's command ended. */
    if (header.type == WIRE_KEYS || header.type == WIRE_RESIZE)
        return 0;
    if (header.type >= COUNT_OF(handlers) || !handlers[header.type])
        return error_set(err, EPROTO, "a request of type %u", header.type);

    struct agent_request request = {.value = header.value,
                                    .fields = {buf_text(&payload), payload.length},
                                    .ending = WIRE_DONE,
                                    .note.max = WIRE_REPLY_MAX};
    struct error failure;
    int result = handlers[header.type](agent, &request, &failure) < 0
                     ? send_failure(agent, &failure, err)
                     : agent_send(agent, request.ending, request.result, request.note.data,
                                  request.note.length, err);
    buf_free(&request.note);
    return result;
}

/* Returns only on failure. */
static void boot_and_serve(bool use_vsock, struct error *err)
{
    struct agent agent = {.control_fd = -1, .egress_fd = -1};
    if (boot_devices(&agent, use_vsock, err) < 0 || boot_root(&agent, err) < 0 ||
        children_setup(err) < 0 || modprobe_install(err) < 0 || net_start(err) < 0)
        return;
    if ((use_vsock ? vsock_listen(err)
                   : agent_send(&agent, WIRE_DONE, boot_timer_khz(), NULL, 0, err)) < 0)
        return;
    do {
        groups_tidy();
        if (use_vsock)
            vsock_await_request(&agent);
        else
            await_request(&agent);
    } while (serve_one(&agent, err) == 0);
}

int main(int argc, char **argv)
{
    if (text_equal(program_invocation_short_name, "modprobe"))
        return modprobe_main(argc, argv);
    if (getpid() != 1) {
        if (text_equal(argv[1], "probe"))
            return probe_main(argc - 1, argv + 1);
        fputs("glovebox-guest runs only as process 1 of a Glovebox VM\n", stderr);
        return 2;
    }
    struct error err;
    boot_and_serve(text_equal(argv[argc - 1], WIRE_USE_VSOCK), &err);
    /* The runner quotes the console when a VM ends. */
    fprintf(stderr, "glovebox-guest: %s\n", err.message);
    boot_drain_console();
    return reboot(RB_AUTOBOOT);
}
