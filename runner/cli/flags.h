/* Command-line flags from one table, which also gives --help. */
#pragma once

#include "base/error.h"

/* Exactly one of the three destinations is set. */
struct flag {
    const char *name;       /* without the dashes */
    const char *value_name; /* such as FILE; NULL for a switch */
    const char *help;
    bool *on;
    const char **value;
    struct strings *values; /* for a flag that may repeat, which --help then says */
};

struct usage_text {
    const char *command;   /* such as "review" */
    const char *synopsis;  /* the lines that --help starts with */
    bool stops_at_operand; /* no flag may follow the first operand, as in `exec ls -l` */
};

enum { FLAGS_PROCEED = -1 };

/* Takes `--name value` and `--name=value`. `operands` may be NULL if none is allowed. Returns
 * FLAGS_PROCEED, or the exit code after printing the help (0) or a mistake (2). */
MUST_CHECK int flags_parse(const struct usage_text *usage, const struct flag *flags, size_t count,
                           struct strings *operands, int argc, char **argv);
/* For a --format that is text or json, and may be NULL. Returns as flags_parse does. */
MUST_CHECK int flags_text_or_json(const struct usage_text *usage, const char *format,
                                  bool *as_json);
/* Prints a mistake in the usage with a pointer to the help, and returns the exit code. */
PRINTF_LIKE(2, 3) int flags_mistake(const struct usage_text *usage, const char *format, ...);
