#include "base/text.h"

#include <string.h>

enum { REPLACEMENT_CHARACTER = 0xfffd, SNIFFED_BYTES = 8000 };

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

/* Valid sequences are always kept, so that one Latin-1 byte does not garble a UTF-8 file. */
static void add_as_utf8(struct buf *out, const char *bytes, size_t length, bool stray_is_latin1)
{
    for (size_t at = 0; at < length; at++) {
        size_t span = clean_span(bytes + at, length - at);
        buf_add(out, bytes + at, span);
        at += span;
        if (at == length)
            break;
        unsigned char stray = (unsigned char)bytes[at];
        utf8_encode(out, stray && stray_is_latin1 ? stray : REPLACEMENT_CHARACTER);
    }
}

char *text_repair(const char *bytes, size_t length)
{
    struct buf out = {.max = 3 * length};
    add_as_utf8(&out, bytes, length, false);
    return buf_take(&out);
}

char *text_excerpt(const char *bytes, size_t length, size_t max)
{
    if (length <= max)
        return text_repair(bytes, length);
    size_t head = utf8_prefix(bytes, length, max / 2);
    size_t tail = utf8_prefix(bytes, length, length - max / 2);
    struct buf out = {.max = 3 * max + 128};
    add_as_utf8(&out, bytes, head, false);
    buf_printf(&out, "\n[... %zu bytes left out ...]\n", tail - head);
    add_as_utf8(&out, bytes + tail, length - tail, false);
    return buf_take(&out);
}

static uint32_t utf16_unit(const char *bytes, enum text_encoding order)
{
    uint32_t first = (unsigned char)bytes[0];
    uint32_t second = (unsigned char)bytes[1];
    return order == TEXT_UTF16LE ? second << 8 | first : first << 8 | second;
}

static bool looks_like_utf16(const char *bytes, size_t length, enum text_encoding order)
{
    if (length < 2 || length % 2)
        return false;
    size_t units = SMALLER(length, SNIFFED_BYTES) / 2;
    size_t ascii = 0;
    for (size_t i = 0; i < units; i++) {
        uint32_t unit = utf16_unit(bytes + 2 * i, order);
        if (unit == 0)
            return false;
        ascii += (unit >= ' ' && unit < 0x7f) || unit == '\n' || unit == '\r' || unit == '\t';
    }
    return utf16_unit(bytes, order) == 0xfeff || (units >= 4 && ascii * 10 >= units * 9);
}

/* Source with a stray NUL still compiles or runs, so a NUL alone must not hide it from review. */
static bool looks_binary(const char *bytes, size_t length)
{
    size_t sniffed = SMALLER(length, SNIFFED_BYTES);
    if (sniffed == 0 || !memchr(bytes, '\0', sniffed))
        return false;
    size_t controls = 0;
    for (size_t i = 0; i < sniffed; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        controls += byte < '\t' || (byte > '\r' && byte < ' ');
    }
    return controls * 50 > sniffed || !utf8_is_valid(bytes, length);
}

enum text_encoding text_detect(const char *bytes, size_t length)
{
    if (looks_like_utf16(bytes, length, TEXT_UTF16LE))
        return TEXT_UTF16LE;
    if (looks_like_utf16(bytes, length, TEXT_UTF16BE))
        return TEXT_UTF16BE;
    if (looks_binary(bytes, length))
        return TEXT_BINARY;
    return utf8_is_valid(bytes, length) ? TEXT_UTF8 : TEXT_LATIN1;
}

static void add_utf16(struct buf *out, const char *bytes, size_t length, enum text_encoding order)
{
    for (size_t at = utf16_unit(bytes, order) == 0xfeff ? 2 : 0; at < length; at += 2) {
        uint32_t unit = utf16_unit(bytes + at, order);
        uint32_t next = at + 2 < length ? utf16_unit(bytes + at + 2, order) : 0;
        if (unit >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
            unit = 0x10000 + ((unit & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        }
        utf8_encode(out, unit == 0 || is_surrogate(unit) ? REPLACEMENT_CHARACTER : unit);
    }
}

enum text_encoding text_decode(struct buf *out, const char *bytes, size_t length)
{
    enum text_encoding encoding = text_detect(bytes, length);
    if (encoding == TEXT_UTF16LE || encoding == TEXT_UTF16BE) {
        add_utf16(out, bytes, length, encoding);
    } else if (encoding != TEXT_BINARY && length > 0) {
        size_t mark = length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        add_as_utf8(out, bytes + mark, length - mark, true);
    }
    return encoding;
}
