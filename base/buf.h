/* A growing byte buffer with a ceiling: `cleanup_buf struct buf out = {.max = 64 * KIB};`
 *
 * Bytes past the ceiling are dropped and `overflowed` stays set, so a writer appends freely and
 * checks once. `data` is NULL or followed by a NUL byte. */
#pragma once

#include "base/memory.h"

struct buf {
    char *data;
    size_t length;
    size_t capacity;
    size_t max;
    bool overflowed;
};

void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_add_text(struct buf *buf, const char *text);
void buf_add_char(struct buf *buf, char byte);
PRINTF_LIKE(2, 3) void buf_printf(struct buf *buf, const char *format, ...);

/* Lends the content as a C string, "" when empty. */
NEVER_NULL const char *buf_text(const struct buf *buf);
/* Gives the content to the caller and leaves the buffer empty. */
NEVER_NULL char *buf_take(struct buf *buf);
/* Keeps the first `length` bytes and clears `overflowed`. */
void buf_truncate(struct buf *buf, size_t length);
/* Drops the first `length` bytes. */
void buf_consume(struct buf *buf, size_t length);
void buf_free(struct buf *buf);
#define cleanup_buf CLEANUP(buf_free)
