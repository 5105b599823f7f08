/* Several shards' reports as one. */
#pragma once

#include "runner/report/report.h"

/* As many jobs as an Actions matrix can have. */
enum { SHARDS_MAX = 256 };

/* Reads "I/N". */
MUST_CHECK bool shard_parse(int64_t *index, int64_t *count, const char *text);
/* Fills `out` as an unsharded run would have. Reports of different changes, or one shard twice, are
 * an error; a missing shard makes the result partial. One unsharded report is copied. */
MUST_CHECK int report_merge(struct report *out, const struct report *reports, size_t count,
                            struct error *err);
