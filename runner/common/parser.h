/* A program of ours that parses a stranger's files, in a jail that grants nothing. It and the
 * runner exchange messages over a socket, which is its descriptor 0. A message has a kind, which
 * means what the two agree on, and bytes. */
#pragma once

#include "base/buf.h"
#include "base/process.h"

#define PARSER_MESSAGE_MAX (64 * MIB)

/* One end of the socket. */
struct parser_link {
    int fd;
    struct deadline deadline;
};

MUST_CHECK int parser_send(struct parser_link link, uint32_t kind, const char *bytes, size_t length,
                           struct error *err);
/* Replaces the content of `out`, which overflows if it has no room. */
MUST_CHECK int parser_receive(struct parser_link link, uint32_t *kind, struct buf *out,
                              struct error *err);

typedef int (*parser_dialogue)(struct parser_link link, void *context, struct error *err);

/* Starts the program, calls `talk`, and ends the program. If that ends first, the error is EPIPE.
 */
MUST_CHECK int parser_run(const char *name, parser_dialogue talk, void *context,
                          struct deadline deadline, struct error *err);
/* The program's own side, for its main function. */
_Noreturn void parser_main(int (*answer)(struct parser_link runner, struct error *err));
