/* An MCP server's tool as a definition that every model service accepts. No I/O. */
#pragma once

#include "base/json.h"

/* Gives the caller {name, description, parameters} for an entry of `tools/list`. The schema is
 * rebuilt from the keywords that all services know, with its references written out. Every
 * description is quoted as untrusted, with `fence`. An error says why the tool cannot be offered.
 */
MUST_CHECK int mcp_define_tool(json_t **out, const char *server, const json_t *tool,
                               const char *fence, struct error *err);
