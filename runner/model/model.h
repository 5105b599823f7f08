/* Append-only conversations with a model, the same over every protocol.
 * Threads may share a model; a conversation belongs to one.
 *
 * A turn passes through these files:
 * - conversation.c queues our messages and tool results, and retries a failed request.
 * - exchange.c makes one request: it reserves budget, sends the body that history.c keeps, and
 *   charges what was used. failure.c classifies an error.
 * - cache_refresh.c keeps the service's prompt cache alive while the tools run.
 * - stream.c splits the reply into events, and a protocol (messages.c, responses.c or chat.c)
 *   assembles them into a completion.
 *
 * provider.c and route.c choose the URL and credentials when a model is opened. endpoint.c holds
 * what all of a model's conversations share, such as the dialect that its server turned out to
 * need. */
#pragma once

#include "runner/model/budget.h"

struct model;

/* The default model of the first provider whose key is set, else of the first with a token or a
 * keyless sign-in, or NULL. */
const char *model_default_name(void);
/* Whether the environment has the credentials or URL that this model's provider needs. */
bool model_is_reachable(const char *name);
/* Registers every provider's keys and tokens with secret_add. */
void model_hide_keys(void);
/* As model_describe, and reads the URL and credentials from the environment. Sends nothing. */
MUST_CHECK int model_open(struct model **out, const char *name, const struct settings *settings,
                          struct error *err);
const struct model_facts *model_facts(const struct model *model);
/* Says that another model can take over. A request then gives up on an overloaded service after a
 * few attempts, instead of retrying until the deadline. */
void model_set_has_substitute(struct model *model);
void model_close(struct model *model);

struct tool_call {
    char *id;
    char *name;
    json_t *arguments; /* an object, or NULL if the model sent something else */
    char *problem;     /* if so, what was wrong with it, for the model */
};

enum turn_ending {
    TURN_ANSWERED,     /* text, calls, both or nothing */
    TURN_CUT,          /* by the output limit; an unfinished call has a `problem` */
    TURN_REFUSED,      /* the model or a filter declined; the conversation is over */
    TURN_STOPPED,      /* by the service, for a violation of its policy; nothing may repeat it */
    TURN_CONTEXT_FULL, /* the history does not fit; the conversation is over */
    TURN_OVER_BUDGET,  /* the next request could pass a cap, or the time ran out */
};

struct turn {
    enum turn_ending ending;
    char *text; /* never NULL; for the last four endings, the reason */
    LIST_OF(struct tool_call) calls;
};

struct conversation;

/* `tools` is an array of {name, description, parameters}. Borrows `model` and `budget`. */
NEVER_NULL struct conversation *conversation_new(struct model *model, struct budget *budget,
                                                 const char *system_prompt, const json_t *tools);
/* Adds a user message. After a turn with calls, answer them all first. */
void conversation_say(struct conversation *conversation, const char *text);
void conversation_answer(struct conversation *conversation, const struct tool_call *call,
                         const char *result, bool is_error);
/* About how many input tokens the next request would have. */
int64_t conversation_tokens(const struct conversation *conversation);
/* Sends the history and appends the reply, with retries, each within the budget. An error means
 * that the service failed for good, or cancellation. */
MUST_CHECK int conversation_next(struct conversation *conversation, struct turn *out,
                                 struct error *err);
void conversation_free(struct conversation *conversation);
DEFINE_CLEANUP(struct conversation, conversation_free)
void turn_free(struct turn *turn);
#define cleanup_turn CLEANUP(turn_free)
