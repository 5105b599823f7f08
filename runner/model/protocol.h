/* What differs between the three protocols. None of it does I/O. */
#pragma once

#include "runner/model/completion.h"

struct call_result {
    char *id;
    char *text; /* NULL until it is answered */
    bool is_error;
};

/* Our side of a turn: the result of every call, and then the user messages. */
struct prompt {
    LIST_OF(struct call_result) results;
    struct strings messages;
};

/* The parts of a request that servers disagree about. */
struct dialect {
    const char *limit_param;
    int64_t max_output;
    bool no_effort;
    bool no_stream_options;
    bool no_encrypted_reasoning;
    bool cache_marker_on_block; /* the cache marker goes on the last block, not on the request */
    bool alternates_roles;      /* a user message may not follow a tool's result */
};

struct protocol {
    const char *path;        /* after the base URL's /v1 */
    const char *history_key; /* the request's list of messages */
    const char *limit_param;
    int64_t cache_lifetime_ms; /* of a cached prompt; 0 if it needs no refreshing */
    /* Puts the system prompt into the request or, as items, into the history. */
    void (*add_system)(json_t *request, json_t *items, const char *text);
    /* A new value for one {name, description, parameters}. */
    json_t *(*describe_tool)(json_t *tool);
    /* These two add fields that the settings' `params` may change. */
    void (*add_options)(json_t *request, const char *cache_key);
    void (*add_effort)(json_t *request, const struct model_facts *facts);
    void (*add_prompt)(json_t *items, const struct prompt *prompt);
    /* Changes the latest prompt's items and the request's options to suit the server. `options` is
     * NULL when the prompt is written for the later requests. */
    void (*fit_dialect)(json_t *items, json_t *options, const struct dialect *dialect);
    void (*read_event)(struct completion *completion, json_t *event);
    /* For a server that answers with one object although we asked for a stream. */
    void (*read_whole)(struct completion *completion, json_t *body);
    /* Fills in a complete reply's turn, and adds the reply to `items` as it must be sent back. */
    void (*finish_reply)(struct completion *completion, json_t *items);
};

extern const struct protocol messages_protocol;
extern const struct protocol responses_protocol;
extern const struct protocol chat_protocol;
