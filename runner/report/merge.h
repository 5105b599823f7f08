/* Several shards' reports as one. */
#pragma once

#include "runner/report/report.h"

/* Fills `out` as an unsharded run would have. Reports of different changes, or one shard twice, are
 * an error; a missing shard makes the result partial. One unsharded report is copied. */
MUST_CHECK int report_merge(struct report *out, const struct report *reports, size_t count,
                            struct error *err);
