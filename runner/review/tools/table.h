/* The one table of tools: who is offered each, and what performs it. Files in prompts/ describe
 * them to the model. Those of MCP servers are known only at run time, and every role gets them. */
#pragma once

#include "runner/review/tools/context.h"

/* ROLE_REPLY is ROLE_ANSWER with the right to withdraw the finding in question. */
enum dialogue_role { ROLE_REVIEW, ROLE_OPINION, ROLE_ANSWER, ROLE_REPLY, ROLE_RECIPE };

/* A new array of the role's definitions, as the models take them. */
NEVER_NULL json_t *tools_define(enum dialogue_role role);
/* The name of the tool that ends the role's conversation. */
const char *tools_closing_name(enum dialogue_role role);
void tools_begin_turn(struct tool_context *context);
/* Call it for each of a turn's calls, in their order, before the first is performed. */
void tools_announce(struct tool_context *context, const json_t *definitions, const char *name,
                    const json_t *arguments);
/* Checks a call against `definitions`, and performs it. */
MUST_CHECK int tools_perform(struct tool_context *context, const json_t *definitions,
                             const char *name, const json_t *arguments, struct tool_reply *reply,
                             struct error *err);
/* Stops the VMs, and frees what the context holds. */
void tools_end(struct tool_context *context);
