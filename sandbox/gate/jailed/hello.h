/* Judges the ClientHello that opens a tunnel. OpenSSL parses it; nothing is ever answered. */
#pragma once

#include "sandbox/policy/name.h"

enum hello_verdict { HELLO_INCOMPLETE, HELLO_GOOD, HELLO_BAD };

struct hello;

/* A name must be the server name in the clear; an address must come with none. Borrows `host`. */
NEVER_NULL struct hello *hello_new(const struct host *host);
/* Takes the connection's next bytes. */
enum hello_verdict hello_feed(struct hello *hello, const void *bytes, size_t length);
void hello_free(struct hello *hello);
DEFINE_CLEANUP(struct hello, hello_free)
