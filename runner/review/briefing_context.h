/* What the runner gathers for the briefings beside the change. Nothing that goes wrong here
 * fails a review. */
#pragma once

#include "runner/review/context/context.h"
#include "runner/review/mcp/servers.h"

/* Any member may be NULL. */
struct briefing_context {
    struct code_context *code;
    char *commit_messages; /* unless they are the author's description already */
    char *runtimes;
    struct mcp_servers *mcp;
};

struct review;

/* Starts gathering what needs no VM. The plan must have been made. */
void briefing_context_start(struct briefing_context *context, const struct review *review);
/* Gathers the rest, and waits for no side. What needs a VM is left out if there is none.
 * Afterwards the context may be read. */
void briefing_context_complete(struct briefing_context *context, const struct review *review);
/* Lists the MCP servers' tools, unless that has been done. It may have to wait for the head. */
void briefing_context_list_tools(struct briefing_context *context, const struct review *review);
/* Adds the MCP servers' notes to the report, and frees the context. */
void briefing_context_close(struct briefing_context *context, struct report *report);
