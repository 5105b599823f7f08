/* Shell scripts in a box's checkout, and their results in words. */
#pragma once

#include "sandbox/sandbox.h"

#define SCRIPT_MAX (100 * KIB)

struct shell_script {
    const char *text;
    int64_t timeout_seconds;
    struct deadline deadline; /* cuts the time-out short */
    size_t output_max;
};

/* With bash where the image has it, as people and models write for bash; else with sh. */
MUST_CHECK int shell_run(struct box *box, const struct shell_script *script, struct box_result *out,
                         struct error *err);
/* The exit code, or NO_VALUE if the command did not end by itself. */
int64_t shell_exit(const struct box_result *result);
bool shell_passed(const struct box_result *result);
/* Appends the output, up to `max` bytes of it, then anything unusual: a time-out, a lost VM, and
 * each refused host with the setting that would allow it. */
void shell_describe(struct buf *out, const struct box_result *result, size_t max);
/* The same as a new string. */
NEVER_NULL char *shell_description(const struct box_result *result, size_t max);
