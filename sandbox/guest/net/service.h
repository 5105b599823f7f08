/* The thread that answers DNS, accepts connections and drives the relay. There is one a process. */
#pragma once

#include "base/error.h"
#include "sandbox/wire/frame.h"

/* A greeting, taken apart. It points into the bytes that it came from. */
struct parsed_greeting {
    struct greeting head;
    uint16_t ports[GREETING_PORTS_MAX];
    const char *pem;
    const char *java;
};

MUST_CHECK int greeting_parse(struct parsed_greeting *out, const void *greeting, size_t length,
                              struct error *err);

MUST_CHECK int service_start(struct error *err);
/* Listens on the welcome's ports, and starts again on `egress_fd`. */
MUST_CHECK int service_attach(int egress_fd, const struct parsed_greeting *welcome,
                              struct error *err);
