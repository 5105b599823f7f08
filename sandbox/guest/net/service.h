/* The thread that answers DNS, accepts connections and drives the relay. There is one a process. */
#pragma once

#include "base/error.h"
#include "sandbox/wire/frame.h"

/* A greeting, taken apart. It points into the bytes that it came from. */
struct welcome {
    struct greeting head;
    uint16_t ports[GREETING_PORTS_MAX];
    const char *pem;
    const char *java;
};

MUST_CHECK int welcome_parse(struct welcome *out, const void *greeting, size_t length,
                             struct error *err);

MUST_CHECK int service_start(struct error *err);
/* Listens on the welcome's ports, and starts again on `egress_fd`. */
MUST_CHECK int service_attach(int egress_fd, const struct welcome *welcome, struct error *err);
