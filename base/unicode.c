#include "base/text.h"

#include <string.h>

enum { REPLACEMENT_CHARACTER = 0xfffd };

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static bool is_surrogate(uint32_t unit)
{
    return unit >= 0xd800 && unit <= 0xdfff;
}

size_t utf8_decode(uint32_t *code_point, const char *bytes, size_t length)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (length == 0)
        return 0;
    unsigned char lead = (unsigned char)bytes[0];
    if (lead < 0x80) {
        *code_point = lead;
        return 1;
    }
    size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || size > length)
        return 0;
    uint32_t value = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (!is_continuation(bytes[i]))
            return 0;
        value = value << 6 | ((unsigned char)bytes[i] & 0x3fU);
    }
    if (value < least[size] || value > 0x10ffff || is_surrogate(value))
        return 0;
    *code_point = value;
    return size;
}

void utf8_encode(struct buf *out, uint32_t code_point)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t size = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    unsigned char bytes[4];
    for (size_t i = size - 1; i > 0; i--, code_point >>= 6)
        bytes[i] = (unsigned char)(0x80 | (code_point & 0x3f));
    bytes[0] = (unsigned char)(lead[size] | code_point);
    buf_add(out, bytes, size);
}

/* How many leading bytes are UTF-8 with no NUL. */
static size_t clean_span(const char *bytes, size_t length)
{
    size_t at = 0;
    while (at < length && bytes[at]) {
        uint32_t unused;
        size_t size =
            (signed char)bytes[at] > 0 ? 1 : utf8_decode(&unused, bytes + at, length - at);
        if (size == 0)
            break;
        at += size;
    }
    return at;
}

bool utf8_is_valid(const char *bytes, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        at += clean_span(bytes + at, length - at);
        if (at < length && bytes[at])
            return false;
    }
    return true;
}

size_t utf8_prefix(const char *bytes, size_t length, size_t max)
{
    if (length <= max)
        return length;
    for (int step = 0; step < 3 && max > 0 && is_continuation(bytes[max]); step++)
        max--;
    return max;
}

static void add_repaired(struct buf *out, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        size_t span = clean_span(bytes + at, length - at);
        buf_add(out, bytes + at, span);
        at += span;
        if (at == length)
            break;
        utf8_encode(out, REPLACEMENT_CHARACTER);
    }
}

char *text_repair(const char *bytes, size_t length)
{
    struct buf out = {.max = 3 * length};
    add_repaired(&out, bytes, length);
    return buf_take(&out);
}

char *text_excerpt(const char *bytes, size_t length, size_t max)
{
    if (length <= max)
        return text_repair(bytes, length);
    size_t head = utf8_prefix(bytes, length, max / 2);
    size_t tail = utf8_prefix(bytes, length, length - max / 2);
    struct buf out = {.max = 3 * max + 128};
    add_repaired(&out, bytes, head);
    buf_printf(&out, "\n[... %zu bytes left out ...]\n", tail - head);
    add_repaired(&out, bytes + tail, length - tail);
    return buf_take(&out);
}
