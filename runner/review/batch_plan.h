/* Divides a change into batches, each the work of one conversation. No I/O.
 *
 * A change that the models' context and the budget can hold is one batch. Otherwise related files,
 * such as a source file and its test, are packed together, and a patch that is too large for one
 * batch is split. The riskiest batches are reviewed first, in case the budget runs out. */
#pragma once

#include "runner/common/paths.h"
#include "runner/review/context/rows.h"

struct batch {
    struct pieces pieces; /* in the order of their roles */
    size_t bytes;
    size_t load; /* the same, but a short patch counts for more */
    int risk;
    size_t number; /* from 1, across all shards */
    int64_t shard; /* from 1 */
};

struct batch_plan {
    struct batch *items; /* the riskiest first */
    size_t count;
};

struct batch_limits {
    size_t batch_bytes;   /* of a diff that is read in one conversation */
    size_t split_bytes;   /* of each batch of a larger one; no more than `batch_bytes` */
    size_t line_bytes;    /* a line cannot be split, so one may exceed both, up to this */
    size_t section_bytes; /* of each other part of a briefing */
    int64_t shards;       /* 1 or more */
};

/* The limits for a context with room for `input_tokens`, and a budget that can pay for one
 * conversation with a briefing of `affordable_tokens`. */
struct batch_limits batch_limits_for(int64_t input_tokens, int64_t affordable_tokens,
                                     int64_t shards);
/* Whether every line of the file's patch fits within `line_bytes`. */
bool batch_plan_can_hold(const struct changed_file *file, const struct batch_limits *limits);
/* Marks those of the `chosen` files that are fixtures, and do not fit beside the others. */
void batch_plan_find_excess_fixtures(bool *out, const struct change *change, const bool *chosen,
                                     const struct batch_limits *limits);
/* Every line of each `wanted` file goes in exactly one batch, and all of a file in one shard. */
void batch_plan_make(struct batch_plan *out, const struct change *change, const bool *wanted,
                     const struct batch_limits *limits);
/* As batch_plan_make, but each file gets the shard that it would have if the `unchanged` ones were
 * wanted too. Shards that run at different times disagree on what is unchanged, and must still
 * agree on whose each file is. */
void batch_plan_make_for_shards(struct batch_plan *out, const struct change *change,
                                const bool *wanted, const bool *unchanged,
                                const struct batch_limits *limits);
void batch_plan_free(struct batch_plan *plan);
