/* Builds what a guest is told at its start (struct greeting, in wire/frame.h). */
#pragma once

#include "base/buf.h"
#include "sandbox/policy/network.h"
#include "sandbox/wire/frame.h"

/* All of a greeting but its mark. */
struct greeting_parts {
    struct buf ports;
    struct buf pem;
    struct buf java;
};

/* Checks the policy, and lists its ports. */
MUST_CHECK int greeting_begin(struct greeting_parts *out, const struct network_policy *policy,
                              struct error *err);
/* `pem` starts with the run's CA. */
MUST_CHECK int greeting_trust(struct greeting_parts *parts, const char *pem, struct error *err);
void greeting_write(struct buf *out, const struct greeting_parts *parts, const struct mark *mark);
void greeting_free(struct greeting_parts *parts);

/* Appends a PEM file's certificates and nothing else of it, since it may hold a key too. */
MUST_CHECK int certificates_read(struct buf *out, const char *path, struct error *err);
