/* Finds a model's quote in a file, and applies a suggestion to the quoted lines. No I/O. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum { QUOTE_LINES_MAX = 100 };

struct quoted {
    int64_t first_line;
    int64_t last_line;
    char *lines;   /* whole, joined by \n, with no \r at their ends */
    size_t before; /* how much of them lies outside the quote, at each end */
    size_t after;
};

/* Line ends do not matter, and a quote may start or end within a line. Of several matches it takes
 * the nearest to `line`; if that is 0 they are an error that lists them. ENOENT is no match. */
MUST_CHECK int quote_locate(struct quoted *out, const char *file, const char *quote, int64_t line,
                            struct error *err);
/* The whole lines that a suggestion for this quote stands for, or NULL if it changes nothing. */
char *quote_suggestion(const struct quoted *quoted, const char *suggestion);
/* Whether whole lines and their replacement start at the same depth. */
bool quote_keeps_indentation(const char *lines, const char *suggestion);
/* Appends the file with those lines replaced, keeping its kind of line end. */
void quote_replace_lines(struct buf *out, const char *file, size_t length, int64_t first_line,
                         int64_t last_line, const char *replacement);
void quoted_free(struct quoted *quoted);
#define cleanup_quoted CLEANUP(quoted_free)
