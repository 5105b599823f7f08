/* glovebox-guest: process 1 of every VM. It is not a security boundary: guest root can subvert it,
 * and the runner does not trust it. Its job is to keep answering whatever a command does by
 * accident. */
#pragma once

#include "sandbox/wire/wire.h"

/* The most output in one frame. With its header, that fills one of virtio-serial's buffers. */
#define OUTPUT_CHUNK_MAX (WIRE_REPLY_MAX - sizeof(struct wire_header))

struct agent {
    int control_fd;
    int egress_fd;
    int scratch_fd;     /* the root of the scratch disk */
    struct strings env; /* of commands */
    bool as_runner;     /* commands and writes act as the ordinary user */
};

/* A request being served. Unless the handler fails, it ends with `ending`, `result` and `note`. */
struct agent_request {
    int64_t value;
    struct wire_field fields;
    enum wire_type ending;
    int64_t result;
    struct buf note;
};

/* Takes the request's next field. */
MUST_CHECK int request_field(struct wire_field *out, struct agent_request *request,
                             struct error *err);
MUST_CHECK int agent_send(const struct agent *agent, enum wire_type type, int64_t value,
                          const void *payload, size_t length, struct error *err);

MUST_CHECK int serve_wake(struct agent *agent, struct agent_request *request, struct error *err);
MUST_CHECK int serve_warm(struct agent *agent, struct agent_request *request, struct error *err);
MUST_CHECK int serve_sleep(struct agent *agent, struct agent_request *request, struct error *err);
MUST_CHECK int serve_seal(struct agent *agent, struct agent_request *request, struct error *err);
MUST_CHECK int serve_run(struct agent *agent, struct agent_request *request, struct error *err);
MUST_CHECK int serve_read(struct agent *agent, struct agent_request *request, struct error *err);
MUST_CHECK int serve_write(struct agent *agent, struct agent_request *request, struct error *err);
MUST_CHECK int serve_watch(struct agent *agent, struct agent_request *request, struct error *err);
MUST_CHECK int serve_changes(struct agent *agent, struct agent_request *request, struct error *err);
MUST_CHECK int serve_undo(struct agent *agent, struct agent_request *request, struct error *err);
MUST_CHECK int serve_start_service(struct agent *agent, struct agent_request *request,
                                   struct error *err);
MUST_CHECK int serve_stop_service(struct agent *agent, struct agent_request *request,
                                  struct error *err);
MUST_CHECK int serve_talk(struct agent *agent, struct agent_request *request, struct error *err);
MUST_CHECK int serve_terminal(struct agent *agent, struct agent_request *request,
                              struct error *err);

/* A running command's control group, and our ends of its three streams, which do not block. */
struct service {
    int group;
    int input;
    int output;
    int log;
};

/* Starts the command in a request like WIRE_RUN's, and does not wait for it. */
MUST_CHECK int run_as_service(struct service *out, const struct agent *agent,
                              struct agent_request *request, struct error *err);
/* The same, with `terminal` as its three streams and its controlling terminal. */
MUST_CHECK int run_on_terminal(int terminal, const struct agent *agent,
                               struct agent_request *request, struct error *err);
