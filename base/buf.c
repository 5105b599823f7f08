#include "base/buf.h"

#include <stdlib.h>
#include <string.h>

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
    size_t room = buf->max > buf->length ? buf->max - buf->length : 0;
    if (length > room) {
        buf->overflowed = true;
        length = room;
    }
    if (length == 0)
        return;
    size_t needed = buf->length + length;
    if (!buf->data || needed > buf->capacity) {
        size_t doubled = LARGER(2 * buf->capacity, 64);
        buf->capacity = SMALLER(LARGER(needed, doubled), buf->max);
        buf->data = xreallocarray(buf->data, buf->capacity + 1, 1);
    }
    memcpy(buf->data + buf->length, bytes, length);
    buf->length = needed;
    buf->data[needed] = '\0';
}

void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_add_char(struct buf *buf, char byte)
{
    buf_add(buf, &byte, 1);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    cleanup_free char *text = xvasprintf(format, arguments);
    va_end(arguments);
    buf_add_text(buf, text);
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data ? buf->data : xcalloc(1, 1);
    *buf = (struct buf){.max = buf->max};
    return text;
}

void buf_truncate(struct buf *buf, size_t length)
{
    buf->overflowed = false;
    if (length < buf->length) {
        buf->length = length;
        buf->data[length] = '\0';
    }
}

void buf_consume(struct buf *buf, size_t length)
{
    length = SMALLER(length, buf->length);
    if (length == 0)
        return;
    buf->length -= length;
    memmove(buf->data, buf->data + length, buf->length + 1);
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){.max = buf->max};
}
