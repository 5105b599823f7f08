/* Which addresses may be connected to. */
#pragma once

#include "base/error.h"

#include <sys/socket.h>

enum address_class {
    ADDRESS_PUBLIC,
    ADDRESS_PRIVATE,   /* private, loopback, documentation and other special ranges */
    ADDRESS_FORBIDDEN, /* link-local and cloud metadata, whatever the policy says */
};

/* `own` lists this machine's addresses, which count as private; it may be NULL. */
enum address_class address_classify(const struct sockaddr *address, const struct strings *own);
/* The same for a literal. Anything else is forbidden. */
enum address_class address_classify_text(const char *literal, const struct strings *own);
/* Adds the address of each of this machine's interfaces. */
MUST_CHECK int address_list_own(struct strings *out, struct error *err);
