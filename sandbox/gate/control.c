#include "sandbox/gate/control.h"

#include "base/fd_passing.h"
#include "base/io.h"
#include "base/task.h"

#include <errno.h>
#include <string.h>

#define MESSAGE_MAX (8 * MIB)

enum { CANCEL_CHECK_MS = 250 };

static const struct field policy_fields[] = {
    FIELD(struct network_policy, allow, FIELD_STRINGS),
    FIELD(struct network_policy, tunnel, FIELD_STRINGS),
    FIELD(struct network_policy, private, FIELD_STRINGS),
    FIELD(struct network_policy, learned, FIELD_STRINGS),
    FIELD(struct network_policy, credentials, FIELD_LIST, .record = &credential_type),
    FIELD(struct network_policy, learning, FIELD_BOOL),
};
static const struct record_type policy_type = RECORD_TYPE(struct network_policy, policy_fields);

static const struct field limit_fields[] = {
    FIELD(struct gate_limits, streams, FIELD_INTEGER),
    FIELD(struct gate_limits, requests, FIELD_INTEGER),
    FIELD(struct gate_limits, bytes_up, FIELD_INTEGER),
    FIELD(struct gate_limits, bytes_down, FIELD_INTEGER),
    FIELD(struct gate_limits, wildcard_names, FIELD_INTEGER),
    FIELD(struct gate_limits, connect_ms, FIELD_INTEGER),
    FIELD(struct gate_limits, idle_ms, FIELD_INTEGER),
};
static const struct record_type limits_type = RECORD_TYPE(struct gate_limits, limit_fields);

static const struct field setup_fields[] = {
    FIELD(struct gate_setup, policy, FIELD_RECORD, .record = &policy_type),
    FIELD(struct gate_setup, limits, FIELD_RECORD, .record = &limits_type),
    FIELD(struct gate_setup, canary_port, FIELD_INTEGER),
    FIELD(struct gate_setup, own_addresses, FIELD_STRINGS),
    FIELD(struct gate_setup, http_proxy, FIELD_TEXT),
    FIELD(struct gate_setup, https_proxy, FIELD_TEXT),
    FIELD(struct gate_setup, no_proxy, FIELD_TEXT),
    FIELD(struct gate_setup, extra_cas, FIELD_TEXT),
};
const struct record_type gate_setup_type = RECORD_TYPE(struct gate_setup, setup_fields);

static const struct field records_fields[] = {
    {.name = "records", .kind = FIELD_LIST, .required = true, .record = &network_record_type},
};
const struct record_type gate_records_type = RECORD_TYPE(struct network_log, records_fields);

static int await(int fd, short events, struct deadline *deadline, struct error *err)
{
    if (errno != EAGAIN && errno != EINTR)
        return error_set(err, errno, "use the gate's control socket");
    if (cancelled())
        *deadline = deadline_earlier(*deadline, deadline_in(SECOND_MS));
    if (deadline_passed(*deadline))
        return error_set(err, ETIMEDOUT, "wait for the gate");
    poll(&(struct pollfd){.fd = fd, .events = events}, 1, CANCEL_CHECK_MS);
    return 0;
}

int control_send(int fd, const json_t *message, int passed_fd, struct deadline deadline,
                 struct error *err)
{
    cleanup_free char *text = json_print(message, 0);
    cleanup_buf struct buf packet = {.max = MESSAGE_MAX};
    uint32_t length = (uint32_t)strlen(text);
    buf_add(&packet, &length, sizeof length);
    buf_add_text(&packet, text);
    if (packet.overflowed)
        return error_set(err, EMSGSIZE, "talk to the gate");

    for (size_t done = 0; done < packet.length;) {
        ssize_t sent = fd_passing_send(fd, packet.data + done, packet.length - done,
                                       done == 0 ? passed_fd : -1);
        if (sent < 0 && await(fd, POLLOUT, &deadline, err) < 0)
            return -1;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return 0;
}

static int receive_exact(int fd, void *bytes, size_t length, int *passed_fd,
                         struct deadline *deadline, struct error *err)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = fd_passing_receive(fd, (char *)bytes + done, length - done,
                                         done == 0 ? passed_fd : NULL);
        if (got == 0)
            return error_set(err, EPIPE, "use the gate's control socket");
        if (got < 0 && await(fd, POLLIN, deadline, err) < 0)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return 0;
}

int control_receive(json_t **out, int *passed_fd, int fd, struct deadline deadline,
                    struct error *err)
{
    uint32_t length = 0;
    if (receive_exact(fd, &length, sizeof length, passed_fd, &deadline, err) < 0)
        return -1;
    if (length > MESSAGE_MAX)
        return error_set(err, EMSGSIZE, "listen to the gate");
    cleanup_free char *text = xmalloc(length + 1);
    if (receive_exact(fd, text, length, NULL, &deadline, err) < 0)
        return -1;
    return json_parse(out, text, length, err);
}
