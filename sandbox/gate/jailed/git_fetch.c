/* A server that is no git host may store whatever is posted to it, so the path alone does not make
 * a request a fetch. A request is a series of packets (gitprotocol-pack(5), gitprotocol-v2(5)).
 * Each starts with its length in four hex digits, and holds one line. */
#include "sandbox/gate/jailed/git_fetch.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define HEX "0123456789abcdef"

enum { PREFIX_LENGTH = 4, PACKET_FLUSH = 0, PACKET_DELIMITER = 1, LINE_LENGTH_MAX = 1024 };
enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

/* The parts of a request. Version 0 has the last two, and version 2 the two before them. */
enum part { START = 1, CAPABILITIES = 2, ARGUMENTS = 4, WANTS = 8, HAVES = 16, END = 32 };

enum operand { NOTHING, OBJECT_ID, NUMBER, WORD, OBJECT_ID_AND_CAPABILITIES };

static const struct {
    const char *start;
    enum operand operand;
    unsigned parts; /* where the line may stand */
    enum part next; /* or 0 to stay in that part */
} lines[] = {
    {"want ", OBJECT_ID_AND_CAPABILITIES, START, WANTS},
    {"want ", OBJECT_ID, WANTS | ARGUMENTS, 0},
    {"have ", OBJECT_ID, HAVES | ARGUMENTS, 0},
    {"shallow ", OBJECT_ID, WANTS | ARGUMENTS, 0},
    {"deepen ", NUMBER, WANTS | ARGUMENTS, 0},
    {"deepen-since ", NUMBER, WANTS | ARGUMENTS, 0},
    {"deepen-not ", WORD, WANTS | ARGUMENTS, 0},
    {"deepen-relative", NOTHING, WANTS | ARGUMENTS, 0},
    {"filter ", WORD, WANTS | ARGUMENTS, 0},
    {"done", NOTHING, HAVES, END},
    {"done", NOTHING, ARGUMENTS, 0},
    {"command=fetch", NOTHING, START, CAPABILITIES},
    {"command=ls-refs", NOTHING, START, CAPABILITIES},
    {"command=bundle-uri", NOTHING, START, CAPABILITIES},
    {"agent=", WORD, CAPABILITIES, 0},
    {"object-format=", WORD, CAPABILITIES, 0},
    {"session-id=", WORD, CAPABILITIES, 0},
    {"promisor-remote=", WORD, CAPABILITIES, 0},
    {"ref-prefix ", WORD, ARGUMENTS, 0},
    {"want-ref ", WORD, ARGUMENTS, 0},
    {"packfile-uris ", WORD, ARGUMENTS, 0},
    {"peel", NOTHING, ARGUMENTS, 0},
    {"symrefs", NOTHING, ARGUMENTS, 0},
    {"unborn", NOTHING, ARGUMENTS, 0},
    {"thin-pack", NOTHING, ARGUMENTS, 0},
    {"no-progress", NOTHING, ARGUMENTS, 0},
    {"include-tag", NOTHING, ARGUMENTS, 0},
    {"ofs-delta", NOTHING, ARGUMENTS, 0},
    {"sideband-all", NOTHING, ARGUMENTS, 0},
    {"wait-for-done", NOTHING, ARGUMENTS, 0},
};

static bool is_operand(const char *text, enum operand operand)
{
    size_t digits = strspn(text, HEX);
    bool starts_with_id = digits == SHA1_DIGITS || digits == SHA256_DIGITS;
    int64_t number;
    switch (operand) {
    case OBJECT_ID:
        return starts_with_id && !text[digits];
    case OBJECT_ID_AND_CAPABILITIES:
        return starts_with_id && (!text[digits] || text[digits] == ' ');
    case NUMBER:
        return text_to_integer(&number, text, 0, INT64_MAX);
    case WORD:
        return !strchr(text, ' ');
    case NOTHING:
        break;
    }
    return !*text;
}

/* These two return the part that follows, or 0 if the packet may not stand in `part`. */
static enum part after_line(enum part part, const char *bytes, size_t length)
{
    length -= length > 0 && bytes[length - 1] == '\n';
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)bytes[i] < ' ')
            return 0;
    cleanup_free char *line = xstrndup(bytes, length);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if ((lines[i].parts & part) && text_starts_with(line, lines[i].start) &&
            is_operand(line + strlen(lines[i].start), lines[i].operand))
            return lines[i].next ? lines[i].next : part;
    return 0;
}

static enum part after_marker(enum part part, size_t marker)
{
    if (marker == PACKET_DELIMITER)
        return part == CAPABILITIES ? ARGUMENTS : 0;
    if (marker != PACKET_FLUSH || part == END)
        return 0;
    /* Before a large request, git sends a lone flush to learn whether it needs a login. */
    return part & (WANTS | HAVES) ? HAVES : END;
}

bool git_fetch_is_well_formed(const char *body, size_t length)
{
    enum part part = START;
    bool flushed = false;
    for (size_t at = 0, size; at < length && part; at += LARGER(size, PREFIX_LENGTH)) {
        char prefix[PREFIX_LENGTH + 1] = "";
        memcpy(prefix, body + at, SMALLER(length - at, PREFIX_LENGTH));
        size = strtoul(prefix, NULL, 16);
        if (strspn(prefix, HEX) != PREFIX_LENGTH || size > SMALLER(length - at, LINE_LENGTH_MAX))
            return false;
        flushed = size == PACKET_FLUSH;
        part = size < PREFIX_LENGTH
                   ? after_marker(part, size)
                   : after_line(part, body + at + PREFIX_LENGTH, size - PREFIX_LENGTH);
    }
    return part == END || (part == HAVES && flushed);
}

bool git_fetch_inflate(struct buf *out, const struct buf *body)
{
    enum { GZIP_ONLY = 16 };
    z_stream stream = {.next_in = (Bytef *)body->data, .avail_in = (uInt)body->length};
    int status = inflateInit2(&stream, MAX_WBITS + GZIP_ONLY);
    while (status == Z_OK && !out->overflowed) {
        Bytef chunk[16 * KIB];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = inflate(&stream, Z_NO_FLUSH);
        buf_add(out, chunk, sizeof chunk - stream.avail_out);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END && stream.avail_in == 0 && !out->overflowed;
}
