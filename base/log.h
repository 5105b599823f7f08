/* Progress and errors on stderr, and the secrets that no output may carry. */
#pragma once

#include "base/buf.h"

/* Each writes one line behind a fixed prefix, whatever the arguments hold. */
PRINTF_LIKE(1, 2) void log_info(const char *format, ...);
PRINTF_LIKE(1, 2) void log_warning(const char *format, ...);
PRINTF_LIKE(1, 2) void log_error(const char *format, ...);
/* Logs each line of a command's output, after a `|`. */
void log_output(const char *output);

/* Whether stderr is a terminal on which a line can be redrawn, with us in the foreground. */
bool log_is_on_terminal(void);
/* For base/progress.h: sets the status line, which stays below all other lines on the terminal.
 * NULL removes it. */
void log_set_status(const char *text);

/* Appends untrusted text as one harmless line: secrets are hidden, and control characters, line
 * ends, direction marks and `##[` are spelled out. The caller starts the line with something other
 * than white space, because Actions reads a leading `::` as a command. */
void log_escape(struct buf *out, const char *text, size_t length);

/* Registers a key or token. NULL and values too short to be one are ignored. */
void secret_add(const char *secret);
/* A new string with every registered secret replaced by `***`. */
NEVER_NULL char *secret_hide(const char *text);
/* text_excerpt of that, as a cut before the hiding could leave most of a secret and no match. NULL
 * counts as empty. */
NEVER_NULL char *secret_excerpt(const char *text, size_t max);
