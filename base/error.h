/* A function that can fail returns 0, or -1 with its last parameter filled in.
 * A message names the cause and, where the user can act, the remedy. */
#pragma once

#include "base/memory.h"

struct error {
    int code; /* an errno value, or 0. ETIMEDOUT is a deadline, ECANCELED a cancellation. */
    char message[2048];
};

/* Sets the message, followed by the text of `code` unless that is 0. */
#define error_set(err, code, ...) (error_format(err, code, __VA_ARGS__), error_result())
/* Puts context before the message and keeps the code. */
#define error_wrap(err, ...) (error_prepend(err, __VA_ARGS__), error_result())

PRINTF_LIKE(3, 4) void error_format(struct error *err, int code, const char *format, ...);
PRINTF_LIKE(2, 3) void error_prepend(struct error *err, const char *format, ...);

/* Inline, so that compilers and analysers see that the two macros give -1. */
static inline int error_result(void)
{
    return -1;
}
