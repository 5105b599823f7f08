/* Lines for a terminal or a workflow's log.
 *
 * All text is escaped. Start every line that holds untrusted text with a word or a gutter of ours,
 * so that none can pass for a workflow command or for our own verdict. */
#pragma once

#include "base/buf.h"

#define PLAIN ""
#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define BOLD_RED "\033[1;31m"

struct terminal {
    struct buf text;
    bool colour;
};

PRINTF_LIKE(3, 4)
void terminal_put(struct terminal *page, const char *style, const char *format, ...);
void terminal_gutter(struct terminal *page);
void terminal_end_line(struct terminal *page);

/* The rest write whole lines, and all but a heading stand behind the gutter. */
void terminal_heading(struct terminal *page, const char *heading);
void terminal_label(struct terminal *page, const char *label);
/* Wrapped at spaces. */
void terminal_prose(struct terminal *page, const char *text);
/* Each line behind `marker`. Of too many, the first and the last are shown. */
void terminal_code(struct terminal *page, const char *style, const char *marker, const char *text,
                   size_t lines_max);
