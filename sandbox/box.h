/* What a box's life cycle (box.c) shares with the requests made of it (requests.c). */
#pragma once

#include "sandbox/inspect.h"
#include "sandbox/vm/machine.h"
#include "sandbox/wire/reply.h"

/* How long the guest may take to answer a request. For a command, this is added to its time-out. */
#define BOX_ANSWER_MS (45 * SECOND_MS)
/* Extra time for a request that writes the guest's file cache to its disk. */
#define BOX_SYNC_MS (10 * MINUTE_MS)

struct box {
    struct sandbox *sandbox;
    struct box_spec spec;
    struct machine *machine;
    struct gate_link *link;
    bool lost;
    bool lost_to_host; /* `loss` is a fault of the runner's own disk or memory */
    struct error loss;
};

struct box_request {
    enum wire_type type;
    int64_t value;
    const struct buf *payload; /* or NULL */
    struct reply_rules rules;
    int64_t extra_ms; /* beyond BOX_ANSWER_MS */
};

/* Sends a request and reads its replies. A failure that may leave the stream out of step marks the
 * box as lost. A WIRE_FAILED reply does not, and is no error here. */
MUST_CHECK int box_call(struct reply *out, struct box *box, const struct box_request *request,
                        struct error *err);
/* The same, with WIRE_FAILED as an error. */
MUST_CHECK int box_call_checked(struct reply *out, struct box *box,
                                const struct box_request *request, struct error *err);
/* The second half of box_call, for a request that the caller sends. A failure is in `box->loss`. */
MUST_CHECK int box_await(struct reply *out, struct box *box, const struct reply_rules *rules,
                         struct deadline deadline);
/* If the host has refused a write to the machine's disk, this says so in `err`, and returns -1. */
MUST_CHECK int box_check_disk(const struct box *box, struct error *err);
/* Appends the fields of WIRE_RUN. */
MUST_CHECK int box_put_command(struct buf *payload, const struct box_command *command,
                               struct error *err);
/* What the guest may answer to a command. */
struct reply_rules box_command_rules(const struct box_command *command);
/* How a command ended, with no output. `reply` is NULL if the box was lost. */
MUST_CHECK int box_command_result(struct box_result *out, struct box *box,
                                  const struct reply *reply, struct error *err);
