/* Shell scripts in a box's checkout, and their results in words. */
#pragma once

#include "runner/finding/command_output.h"
#include "sandbox/sandbox.h"

#define SCRIPT_MAX (100 * KIB)

struct shell_script {
    const char *text;
    int64_t timeout_seconds;
    size_t output_max;
    const char *dir; /* from the repository's root; NULL is the root */
    bool as_root;
    const char *prelude; /* if set, one line of ours that runs first, and that no ledger shows */
};

struct shell_result {
    struct box_result box;
    struct missing missing;
    bool missing_was_hidden; /* the script discarded the message, so it may have expected that */
    bool is_under_auto;      /* so no remedy advises turning that on */
};

/* Runs the script with bash if the image has it, since people and models write for bash, and
 * otherwise with sh. The time-out is shortened to end at `deadline`. */
MUST_CHECK int shell_run(struct box *box, const struct shell_script *script,
                         struct deadline deadline, struct shell_result *out, struct error *err);
void shell_result_free(struct shell_result *result);
#define cleanup_shell_result CLEANUP(shell_result_free)

/* The exit code, or NO_VALUE if the command did not end by itself. */
int64_t shell_exit(const struct box_result *result);
bool shell_passed(const struct box_result *result);
/* Appends the output, up to `max` bytes of it, then anything unusual: a time-out, a lost VM, and
 * each refused host with the setting that would allow it. */
void shell_describe(struct buf *out, const struct box_result *result, size_t max);
/* The same as a new string. */
NEVER_NULL char *shell_description(const struct box_result *result, size_t max);
/* A new string that says what in the VM kept the command from working, such as a missing program or
 * a refused host, and the remedy. NULL if nothing did. */
char *shell_obstacle(const struct shell_result *result);
