/* Bytes to text, and small string tests. */
#pragma once

#include "base/buf.h"

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* The start of the line after this one, or the end of the text. */
const char *text_next_line(const char *line);

/* One line of a text, without its line feed. No NUL follows it, unless it ends the text. */
struct text_line {
    const char *start;
    size_t length;
    int64_t number; /* from 1 */
};

struct text_line text_line_at(const char *start, int64_t number);
/* Runs the statement for each line of `text`. A final line feed starts no further line. */
#define text_each_line(line, text)                                                                 \
    for (struct text_line line = text_line_at(text, 1); *(line).start;                             \
         (line) = text_line_at(text_next_line((line).start + (line).length), (line).number + 1))
size_t text_line_count(const char *text);
/* How many whole lines both texts begin with. */
size_t text_common_lines(const char *a, const char *b);
/* Lends what follows the first `count` lines. */
const char *text_after_lines(const char *text, size_t count);

/* Equal strings, or both NULL. */
bool text_equal(const char *a, const char *b);
/* NULL, empty or only white space. */
bool text_is_blank(const char *text);
/* Not NULL or empty, and only hexadecimal digits in lower case. */
bool text_is_hex(const char *text);
/* A new string without the white space at its ends. */
NEVER_NULL char *text_trim(const char *text);
/* A new string with each `old`, which is not empty, replaced. */
NEVER_NULL char *text_replace(const char *text, const char *old, const char *replacement);
/* `text`, or `fallback` when that is NULL. */
const char *text_or(const char *text, const char *fallback);
/* "" for 1, else "s". */
const char *text_plural(size_t count);
/* The variable's value; NULL when unset or empty, as an unset Actions secret arrives empty. */
const char *text_from_environment(const char *name);
/* Orders two `char *`, for qsort and bsearch. */
int text_compare_at(const void *a, const void *b);
/* A new string for a URL: all but letters, digits and `kept` is percent-encoded. */
NEVER_NULL char *text_percent_encode(const char *text, const char *kept);
/* Adds a copy of NAME=VALUE to an environment, in the place of that name's earlier value. */
void variables_set(struct strings *variables, const char *assignment);
/* A whole decimal number from `min` to `max`, with nothing around it. */
MUST_CHECK bool text_to_integer(int64_t *out, const char *text, int64_t min, int64_t max);
/* The position of `name` in a NULL-terminated array, or -1. */
int text_index(const char *const *names, const char *name);
/* The closest of the NULL-terminated `names` by edit distance, for "did you mean". */
const char *text_nearest(const char *const *names, const char *name);
/* Whether `typed` could be a typo for `name`: a few letters differ, or one is a prefix of the
 * other. */
bool text_is_near(const char *name, const char *typed);

/* Decodes one character and returns its byte count, or 0 for bytes that are not UTF-8. */
size_t utf8_decode(uint32_t *code_point, const char *bytes, size_t length);
void utf8_encode(struct buf *out, uint32_t code_point);
bool utf8_is_valid(const char *bytes, size_t length);
/* The longest prefix of at most `max` bytes that does not split a character. */
size_t utf8_prefix(const char *bytes, size_t length, size_t max);

/* A new UTF-8 string, in which NUL and invalid bytes have become U+FFFD. */
NEVER_NULL char *text_repair(const char *bytes, size_t length);
/* As text_repair, but past `max` bytes the middle is replaced by a note of how much is missing. */
NEVER_NULL char *text_excerpt(const char *bytes, size_t length, size_t max);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The most bytes of text that one byte of a file becomes. */
enum { DECODED_GROWTH = 4 };

struct decoding {
    bool failed;  /* the encoding is unknown, and nothing was appended */
    bool has_bom; /* it starts with a byte order mark */
    bool has_escapes;
};

/* Converts a file to UTF-8, and appends it without its byte order mark. An invalid byte becomes an
 * escape such as \xE9. To show an untrusted file, use runner/common/readable.h. */
struct decoding text_decode_from(struct buf *out, const char *bytes, size_t length,
                                 const char *encoding);
/* The same, from UTF-8. */
struct decoding text_decode(struct buf *out, const char *bytes, size_t length);
