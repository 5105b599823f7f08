/* Divides a change into batches, each the work of one conversation. No I/O.
 *
 * Files are sorted so that related ones, such as a source file and its test, are neighbours, and
 * then packed into batches in that order. A patch that is too large for one batch is split. The
 * riskiest batches are reviewed first, in case the budget runs out. */
#pragma once

#include "runner/common/paths.h"
#include "runner/git/change.h"

/* A file's patch, or a run of its lines. */
struct piece {
    size_t file; /* an index into the change */
    size_t offset;
    size_t length;
    bool is_part;
    int64_t resumes_at[SIDE_COUNT]; /* the line numbers, if it starts within a hunk; else 0 */
};

struct batch {
    LIST_OF(struct piece) pieces; /* source, then tests, then prose */
    size_t bytes;
    int risk;
    size_t number; /* from 1, across all shards */
    int64_t shard; /* from 1 */
};

struct plan {
    struct batch *items; /* the riskiest first */
    size_t count;
};

struct plan_limits {
    size_t batch_bytes;
    size_t line_bytes; /* a line cannot be split, so it may pass `batch_bytes` up to this */
    int64_t shards;    /* 1 or more */
};

/* The limits for a model whose context has room for `input_tokens`. */
struct plan_limits plan_limits_for(int64_t input_tokens, int64_t shards);
/* Whether its name says that it is for people to read. */
/* Whether its name or folder says that it is a test, or a test's data. */
bool path_is_test(const char *path);
/* Whether every line of the file's patch fits within `line_bytes`. */
bool plan_can_hold(const struct changed_file *file, const struct plan_limits *limits);
/* Every line of each `wanted` file goes in exactly one batch, and all of a file in one shard. */
void plan_make(struct plan *out, const struct change *change, const bool *wanted,
               const struct plan_limits *limits);
/* As plan_make, but each file gets the shard that it would have if the `unchanged` ones were wanted
 * too. Shards that run at different times disagree on what is unchanged, and must still agree on
 * whose each file is. */
void plan_make_for_shards(struct plan *out, const struct change *change, const bool *wanted,
                          const bool *unchanged, const struct plan_limits *limits);
void plan_free(struct plan *plan);
