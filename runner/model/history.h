/* A conversation's request body, kept as the JSON text that is sent.
 *
 * The text only grows at its end, so what the model has answered never changes, and a turn takes
 * time in proportion to its own length. To make a request, the closing bracket and the options are
 * appended; the next change removes them again. The latest prompt is also kept as a JSON value
 * until it is answered, so that a retry can write it again in another dialect. */
#pragma once

#include "runner/model/endpoint.h"

#define HISTORY_MAX (30 * MIB)

struct history {
    struct buf body; /* the request up to the last item of its list of messages */
    size_t length;   /* of that; `body` is longer while it holds a whole request */
    size_t item_count;
    size_t our_bytes; /* the bytes that did not come from the model */
    /* The server's count of the tokens in the first `counted_length` bytes. */
    int64_t counted_tokens;
    size_t counted_length;

    const struct protocol *protocol;
    struct dialect dialect; /* of the latest request */
    json_t *prompt;         /* the items that await a reply, or NULL */
    json_t *answered;       /* those that the latest reply answered, or NULL */
    size_t length_before_prompt;
    size_t count_before_prompt;
};

void history_begin(struct history *history, const struct model *model, const char *system_prompt,
                   const json_t *tools);
void history_add_prompt(struct history *history, const struct prompt *prompt);
void history_add_reply(struct history *history, const json_t *items,
                       const struct token_count *usage);
/* Makes `body` a whole request that ends in the members of `options`, until the next change. */
void history_finish_request(struct history *history, json_t *options,
                            const struct dialect *dialect);
/* Makes `out` the history as it was before the latest reply. `answered` must be set. */
void history_copy_before_reply(struct history *out, const struct history *history);
void history_end(struct history *history);

/* The estimated tokens in the history, with `more_bytes` added to it. */
int64_t history_tokens(const struct history *history, size_t more_bytes);
/* Assumes a token for each byte that the server has not counted yet. */
int64_t history_tokens_upper_bound(const struct history *history);
/* A server that reports fewer input tokens than this has dropped part of the prompt. */
int64_t history_tokens_lower_bound(const struct history *history);
/* The estimated tokens in any text. */
int64_t tokens_in(size_t bytes);
