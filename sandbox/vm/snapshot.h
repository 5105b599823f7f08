/* Booted VMs in the cache, shared by all runs. One is saved before it has a drive, a network, an
 * environment or a command, so nothing of any change under review is in it. */
#pragma once

#include "sandbox/vm/machine.h"

/* Saving another removes those that were used longest ago. */
enum { SNAPSHOTS_MAX = 16 };

/* Opens the blueprint's snapshot, read-only. False if it is missing, stale or damaged. */
bool snapshot_find(struct machine_state *out, const struct blueprint *blueprint);
/* The same, but one of the runs that want such a snapshot makes it anew. */
MUST_CHECK int snapshot_open(struct machine_state *out, const struct blueprint *blueprint,
                             struct error *err);
/* For one that looked whole and did not run. */
MUST_CHECK int snapshot_discard(const struct blueprint *blueprint, struct error *err);
/* Removes those last used before `since`, in seconds since 1970, and adds their size to `*freed`.
 */
MUST_CHECK int snapshots_prune(uint64_t *freed, int64_t since, struct error *err);
