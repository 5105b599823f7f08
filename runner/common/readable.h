/* A file's bytes as text for review, with no byte hidden. No encoding is guessed.
 *
 * Valid UTF-8 stays as it is. Other bytes are converted from the declared encoding, or from UTF-8
 * if there is none. NUL and invalid bytes become escapes such as \xE9. In a file that has any, the
 * same four characters in the text are shown as \x5CxE9, so that the two cannot be confused. */
#pragma once

#include "base/text.h"

struct readable {
    bool is_binary;
    bool is_converted; /* from the declared encoding */
    bool has_bom;      /* it starts with a byte order mark, which the text leaves out */
    bool has_escapes;
};

/* Appends UTF-8 with no NUL, and nothing for a binary file. Lines keep their numbers. `out` should
 * have room for DECODED_GROWTH times the bytes. `encoding` is empty if none is declared. */
struct readable readable_text_in(struct buf *out, const char *bytes, size_t length,
                                 const char *encoding);
/* The same, with no declared encoding. */
struct readable readable_text(struct buf *out, const char *bytes, size_t length);
/* Appends the bytes, with \x5C for each backslash that starts what looks like an escape. */
void readable_mark_lookalikes(struct buf *out, const char *bytes, size_t length);
