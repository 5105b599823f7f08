/* What the runner finds out for the models before they start. None of it can fail a review. */
#pragma once

#include "runner/review/context/context.h"
#include "runner/review/mcp/servers.h"

/* All zeros is nothing, and so is each NULL. */
struct background {
    struct code_context *code;
    char *commit_messages; /* unless they are the author's description already */
    char *runtimes;
    char *old_tests;
    struct mcp_servers *mcp;
};

struct review;

/* Starts on what needs only the plan. */
void background_start(struct review *review);
/* Does what needs a VM, if there is one, after the checks. Then the background may be read. */
void background_complete(struct review *review);
/* Adds its notes to the report, and frees it. */
void background_close(struct review *review);
