/* The guest's connection as plain bytes: a stream, with its TLS ended here if it has any. */
#pragma once

#include "sandbox/gate/jailed/ca.h"
#include "sandbox/gate/jailed/mux.h"

/* What all connections of a run share. */
struct terminator {
    struct ca ca;
    SSL_CTX *context;
    BIO_METHOD *over_stream;
};

MUST_CHECK int terminator_create(struct terminator *out, struct error *err);
void terminator_free(struct terminator *terminator);

struct client {
    struct mux_stream *stream;
    const struct host *host; /* that it dialled */
    SSL *tls;                /* or NULL */
    struct deadline read_deadline;
};

MUST_CHECK bool client_accept_tls(struct client *client, const struct terminator *terminator,
                                  struct deadline deadline);
/* 0 at the end, on an error and at the deadline. */
size_t client_read(struct client *client, void *bytes, size_t length, struct deadline deadline);
bool client_write(struct client *client, const void *bytes, size_t length);
void client_close(struct client *client);
#define cleanup_client CLEANUP(client_close)
