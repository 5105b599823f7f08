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
    int kind;      /* defined by the protocol */
    int64_t index; /* as the stream numbers it */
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
    struct token_count usage; /* `input` is 0 if the service reported no usage */

    /* Set by the protocol's `finish_reply`. */
    struct turn turn;
    bool paused; /* the model continues when it is sent its own reply */
};

/* The last part with this kind and index, or NULL. */
struct part *completion_find_part(struct completion *completion, int kind, int64_t index);
/* Takes ownership of `json`. Pointers to earlier parts become invalid. Past COMPLETION_PARTS_MAX it
 * sets `malformed`. */
NEVER_NULL struct part *completion_add_part(struct completion *completion, int kind, int64_t index,
                                            json_t *json);
/* Appends `fragment`, which may be NULL, to the part's string at `key`. The key is not copied. */
void completion_append(struct completion *completion, struct part *part, const char *key,
                       const char *fragment);
/* Moves the joined strings into the part's JSON, which it lends. */
json_t *part_join_fragments(struct part *part);
/* A count from a usage object, or `fallback`. */
int64_t usage_at(const json_t *usage, const char *path, int64_t fallback);

/* Adds a paragraph to the turn's text. `text` may be NULL. */
void completion_add_text(struct completion *completion, const char *text);
/* Adds a call to the turn, whose ending must be set. `arguments` is JSON text, an object or NULL.
 * A missing or repeated id is replaced, and text that repeats itself is shortened in place. */
NEVER_NULL const struct tool_call *completion_add_call(struct completion *completion,
                                                       const char *id, const char *name,
                                                       json_t *arguments);
/* Replaces the turn with a refusal. `detail` may be NULL. */
void completion_refuse(struct completion *completion, const char *detail);
void completion_free(struct completion *completion);
#define cleanup_completion CLEANUP(completion_free)
