#include "runner/common/readable.h"

#include <string.h>

/* A byte order mark that was read in the wrong order. */
#define SWAPPED_BYTE_ORDER_MARK "\xef\xbf\xbe"

/* Git calls a file binary if its first SNIFFED_BYTES hold a NUL. We still accept it as text if it
 * is valid and at most one character in CHARACTERS_FOR_ONE_CONTROL is a control. */
enum { SNIFFED_BYTES = 8000, CHARACTERS_FOR_ONE_CONTROL = 50 };
/* A run of ASCII bytes is taken for a command if it is this long and has this many separators.
 * Shorter ones, and those without separators, are common in Chinese and Japanese UTF-16. */
enum { COMMAND_BYTES_MIN = 8, COMMAND_SEPARATORS_MIN = 2 };

static bool is_ascii_text(char byte)
{
    return (byte >= ' ' && byte < 0x7f) || (byte >= '\t' && byte <= '\r');
}

static bool is_upper_hex(char byte)
{
    return (byte >= '0' && byte <= '9') || (byte >= 'A' && byte <= 'F');
}

void readable_mark_lookalikes(struct buf *out, const char *bytes, size_t length)
{
    size_t copied = 0;
    for (size_t at = 0; at + 4 <= length; at++) {
        if (bytes[at] == '\\' && bytes[at + 1] == 'x' && is_upper_hex(bytes[at + 2]) &&
            is_upper_hex(bytes[at + 3])) {
            buf_add(out, bytes + copied, at - copied);
            buf_add_text(out, "\\x5C");
            copied = at + 1;
        }
    }
    buf_add(out, bytes + copied, length - copied);
}

/* Whether a command that a shell would read in the bytes is missing from the text. Its first byte
 * is not looked for, as that may end a character of two bytes. */
static bool hides_a_command(const struct buf *text, const char *bytes, size_t length)
{
    const char *rest = buf_text(text);
    const char *end = rest + text->length;
    for (size_t start = 0, at = 0; at < length; start = ++at) {
        size_t separators = 0;
        for (; at < length && is_ascii_text(bytes[at]); at++)
            separators += strchr(" \t\n;", bytes[at]) != NULL;
        if (at - start < COMMAND_BYTES_MIN || separators < COMMAND_SEPARATORS_MIN)
            continue;
        rest = memmem(rest, (size_t)(end - rest), bytes + start + 1, at - start - 1);
        if (!rest)
            return true;
        rest += at - start - 1;
    }
    return false;
}

/* The default branch declares an encoding, but the author chooses the bytes: a shell script that is
 * read as UTF-16 is a line of Chinese, and so is UTF-16 that is read in the wrong byte order. */
static bool is_in_declared_encoding(const struct buf *text, struct decoding decoding,
                                    const char *bytes, size_t length)
{
    size_t nuls = 0;
    size_t ascii = 0;
    for (size_t i = 0; i < length; i++)
        nuls += bytes[i] == '\0';
    for (size_t i = 0; i < text->length; i++)
        ascii += (unsigned char)text->data[i] < 0x80;
    /* Lookalikes are marked in the bytes, which cannot be done in UTF-16 or UTF-32. In those, most
     * NULs belong to an ASCII character, which has one or three. */
    bool has_escapes = decoding.has_escapes || strlen(buf_text(text)) != text->length;
    if (decoding.failed || (nuls && has_escapes) || nuls > 4 * ascii)
        return false;
    return !text_starts_with(buf_text(text), SWAPPED_BYTE_ORDER_MARK) &&
           !hides_a_command(text, bytes, length);
}

/* Source with a stray NUL still compiles or runs, so a NUL alone must not hide it from review. */
static bool is_binary(const char *bytes, size_t length)
{
    size_t sniffed = SMALLER(length, SNIFFED_BYTES);
    if (!memchr(bytes, '\0', sniffed))
        return false;
    size_t controls = 0;
    for (size_t i = 0; i < sniffed; i++)
        controls += (unsigned char)bytes[i] < ' ' && !is_ascii_text(bytes[i]);
    return controls * CHARACTERS_FOR_ONE_CONTROL > sniffed || !utf8_is_valid(bytes, length);
}

static struct decoding add_with_escapes(struct buf *out, const char *bytes, size_t length,
                                        const char *encoding)
{
    cleanup_buf struct buf marked = {.max = 2 * length};
    readable_mark_lookalikes(&marked, bytes, length);
    cleanup_buf struct buf text = {.max = DECODED_GROWTH * length};
    struct decoding decoding = text_decode_from(&text, buf_text(&marked), marked.length, encoding);
    for (size_t at = 0; at < text.length; at++) {
        buf_add_text(out, text.data + at);
        at += strlen(text.data + at);
        if (at < text.length)
            buf_add_text(out, "\\x00");
    }
    return decoding;
}

struct readable readable_text_in(struct buf *out, const char *bytes, size_t length,
                                 const char *encoding)
{
    /* Git stores a file that has a `working-tree-encoding` as UTF-8, so it ends here too, unless it
     * was committed without that attribute. */
    if (!memchr(bytes, '\0', length) && utf8_is_valid(bytes, length)) {
        size_t mark = strlen(BYTE_ORDER_MARK);
        size_t skipped = length >= mark && memcmp(bytes, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
        buf_add(out, bytes + skipped, length - skipped);
        return (struct readable){.has_bom = skipped > 0};
    }
    /* Git's UTF-16LE-BOM is UTF-16LE to ICU. */
    cleanup_free char *name =
        xstrndup(encoding, strlen(encoding) - (text_ends_with(encoding, "-BOM") ? 4 : 0));
    cleanup_buf struct buf text = {.max = DECODED_GROWTH * length};
    struct decoding decoding =
        *name ? text_decode_from(&text, bytes, length, name) : (struct decoding){.failed = true};
    struct readable result = {.is_converted =
                                  is_in_declared_encoding(&text, decoding, bytes, length)};
    if (!result.is_converted && is_binary(bytes, length))
        return (struct readable){.is_binary = true};
    result.has_escapes = !result.is_converted || decoding.has_escapes;
    if (result.has_escapes)
        decoding = add_with_escapes(out, bytes, length, result.is_converted ? name : "UTF-8");
    else
        buf_add(out, buf_text(&text), text.length);
    result.has_bom = decoding.has_bom;
    return result;
}

struct readable readable_text(struct buf *out, const char *bytes, size_t length)
{
    return readable_text_in(out, bytes, length, "");
}
