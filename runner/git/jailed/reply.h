/* glovebox-git's end of the pipes. If the runner is gone, these end the process. */
#pragma once

#include "runner/git/library.h"
#include "runner/git/protocol.h"

static inline struct buf fields_new(void)
{
    return (struct buf){.max = MESSAGE_MAX};
}

/* Takes over the two descriptors. */
void reply_start(int in_fd, int out_fd);
/* Writes what is queued, and waits for a message. False once the runner has closed the pipe. */
bool request_await(struct message *out);
/* Sends `fields`, and empties them. */
void reply_send(enum message_type type, struct buf *fields);
void reply_data(const void *bytes, size_t length);

void put_oid(struct buf *fields, const git_oid *oid);
/* All zeros if the field is empty. */
git_oid take_oid(struct message *request);
