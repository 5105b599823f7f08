/* The code that a conversation is shown: its diff, widened to whole functions, and the code
 * elsewhere that bears on it.
 *
 * One thread indexes the repository's words while the sandbox opens. All else is done for one batch
 * at a time, on the thread that asks. Counts and bytes limit the work and time does not, so a
 * change gets the same text on every machine. Whatever fails, from a missing ctags on, costs only
 * context. */
#pragma once

#include "runner/review/context/rows.h"
#include "runner/workbench/source.h"

struct code_context;

/* The source's repository and change are borrowed. */
NEVER_NULL struct code_context *code_context_new(const struct source *source);
/* Starts making the index now, instead of at its first use. Call it before threads share it. */
void code_context_start(struct code_context *context);
void code_context_free(struct code_context *context);
DEFINE_CLEANUP(struct code_context, code_context_free)

/* All of it is untrusted. */
struct shown_code {
    struct buf diff;
    struct buf references;
};

/* Functions and references together add at most `allowance` bytes. Threads may call it at once. */
struct shown_code code_context_show(struct code_context *context, const struct pieces *pieces,
                                    size_t allowance);
void shown_code_free(struct shown_code *code);
