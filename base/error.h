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
/* The same, for a message that needs no text of the code. */
#define error_set_plain(err, code, ...) (error_format(err, 0, __VA_ARGS__), error_recode(err, code))
/* Puts context before the message and keeps the code. */
#define error_wrap(err, ...) (error_prepend(err, __VA_ARGS__), error_result())

PRINTF_LIKE(3, 4) void error_format(struct error *err, int code, const char *format, ...);
PRINTF_LIKE(2, 3) void error_prepend(struct error *err, const char *format, ...);

/* Inline, so that compilers and analysers see that the macros give -1. */
static inline int error_result(void)
{
    return -1;
}

/* Changes the code and keeps the message. */
static inline int error_recode(struct error *err, int code)
{
    err->code = code;
    return -1;
}
