/* One reply, as it is put together from a stream's events. */
#pragma once

#include "base/buf.h"
#include "runner/model/model.h"

#define COMPLETION_PARTS_MAX 1024
#define COMPLETION_TEXT_MAX (8 * MIB)

/* A string that arrives in fragments. */
struct fragments {
    const char *key;
    struct buf text;
};

/* A content block, output item or tool call. Fields that we do not know stay in `json`. */
struct part {
    int kind;      /* the protocol's own */
    int64_t index; /* likewise */
    json_t *json;
    LIST_OF(struct fragments) strings;
};

struct completion {
    LIST_OF(struct part) parts;
    size_t generated_bytes;
    char *stop; /* the service's word for why it ended */
    char *stop_detail;
    bool complete; /* nothing that the model said is missing */
    bool closed;   /* no more events follow */
    json_t *error; /* a failure reported after the 200 */
    const char *malformed;
    bool from_ollama;
    struct token_count usage; /* no input means that none was reported */

    /* Set by the protocol's `conclude`. */
    struct turn turn;
    bool paused; /* the model continues when it is sent its own reply */
};

/* The last part with this kind and index, or NULL. */
struct part *completion_find(struct completion *completion, int kind, int64_t index);
/* Takes `json`. Earlier parts' addresses become invalid. Past the limit it sets `malformed`. */
NEVER_NULL struct part *completion_add(struct completion *completion, int kind, int64_t index,
                                       json_t *json);
/* Continues the string at `key`, a literal. `fragment` may be NULL. */
void completion_append(struct completion *completion, struct part *part, const char *key,
                       const char *fragment);
/* Moves the joined strings into the part's JSON, which it lends. */
json_t *part_seal(struct part *part);
/* A count from a usage object, or `fallback`. */
int64_t usage_at(const json_t *usage, const char *path, int64_t fallback);

/* Adds a paragraph to the turn's text. `text` may be NULL. */
void completion_say(struct completion *completion, const char *text);
/* Adds a call to the turn, whose ending must be set. `arguments` is JSON text, an object or NULL.
 * A missing or repeated id is replaced. */
NEVER_NULL const struct tool_call *completion_call(struct completion *completion, const char *id,
                                                   const char *name, json_t *arguments);
/* `detail` may be NULL. */
void completion_refuse(struct completion *completion, const char *detail);
void completion_free(struct completion *completion);
#define cleanup_completion CLEANUP(completion_free)
