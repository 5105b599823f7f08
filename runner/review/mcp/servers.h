/* The MCP servers of one review, and their tools.
 *
 * The tools are listed once, in a VM of their own, since a conversation's tools cannot change. Each
 * conversation then starts a server in its own VM of the head when it first calls one of that
 * server's tools, so the server sees the model's files. Trouble with a server is a note. */
#pragma once

#include "runner/review/mcp/client.h"
#include "runner/workbench/preparation.h"

struct mcp_servers;

/* One conversation's connections to the servers. All zeros is none. */
struct mcp_session {
    struct mcp_client clients[BOX_SERVICES_MAX];
    int failures[BOX_SERVICES_MAX];
};

/* Borrows the project and `fence` (common/untrusted.h). The definitions take at most `bytes_max`.
 * It waits for the head only if a server does not work in the bare checkout. Threads may share the
 * result. */
NEVER_NULL struct mcp_servers *mcp_servers_open(const struct project *project,
                                                struct preparation *preparation, const char *fence,
                                                size_t bytes_max);

/* These three accept NULL for no servers. mcp_servers_offer adds the tools' definitions to an
 * array. */
void mcp_servers_offer(const struct mcp_servers *servers, json_t *definitions);
bool mcp_servers_have(const struct mcp_servers *servers, const char *tool);
/* Adds the notes to the report, and frees the servers. */
void mcp_servers_close(struct mcp_servers *servers, struct report *report);

/* Notes that a model's service rejected a request with the MCP tools, and accepted it without
 * them. */
void mcp_servers_note_refusal(struct mcp_servers *servers, const char *model, const char *reason);
/* Gives the caller the result of `tools/call`. An error is for the model to read. */
MUST_CHECK int mcp_servers_call(json_t **out, struct mcp_servers *servers,
                                struct mcp_session *session, struct box *box, const char *tool,
                                const json_t *arguments, struct network_log *network,
                                struct error *err);
/* Call it when the conversation's VM of the head is stopped, which ends its servers. */
void mcp_session_forget_servers(struct mcp_session *session);
