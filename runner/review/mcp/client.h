/* The Model Context Protocol over stdio, with one server that runs in a box. Nothing that it says
 * is trusted, and no wait or buffer depends on its good will. */
#pragma once

#include "base/json.h"
#include "runner/config/settings.h"
#include "sandbox/service.h"

/* The limit on all that a server prints in answer to one request. */
#define MCP_ANSWER_MAX (4 * MIB)

/* Since 2026-07-28 each request states the protocol's version. Before, `initialize` did so once. */
enum mcp_era { MCP_ERA_UNKNOWN, MCP_ERA_MODERN, MCP_ERA_LEGACY };

/* All zeros is one that is not running. */
struct mcp_client {
    struct box *box;
    int number;
    enum mcp_era era;
    int64_t last_id;
    struct service_output received;
    struct buf unsent; /* notifications and replies, which go with the next exchange */
};

/* Starts the server as the box's service `number`, and finds out its era, unless an earlier start
 * has. */
MUST_CHECK int mcp_client_start(struct mcp_client *client, struct box *box, int number,
                                const struct mcp_setting *server, enum mcp_era era,
                                struct network_log *network, struct deadline deadline,
                                struct error *err);
/* Gives the caller the result. ERROR_REJECTED is the server's own error reply. After any other
 * error the server has been stopped. */
MUST_CHECK int mcp_client_request(json_t **out, struct mcp_client *client, const char *method,
                                  const json_t *parameters, struct network_log *network,
                                  struct deadline deadline, struct error *err);
/* Frees the client without stopping its server. Use it when the whole box is stopped. */
void mcp_client_free(struct mcp_client *client);

/* Appends the result of `tools/call` as text. */
void mcp_describe_result(struct buf *out, const json_t *result);
