/* Keeps the service's cache of a conversation alive while its tools run.
 *
 * Anthropic forgets a prompt five minutes after the start of the last request that used it, and a
 * command may take fifteen. So the last request is repeated shortly before then, for one token of
 * output that is thrown away. That costs a read of the cache, within the budget, and only when a
 * call is slow. The one-hour cache would add 60% to every write of every review. */
#pragma once

#include "runner/model/exchange.h"

struct cache_refresh;

/* `answered` was sent at `sent_ms`, and its reply is in its history. Until the stop, that history
 * must not change, and its client must not be used. Returns NULL if there is nothing to refresh. */
struct cache_refresh *cache_refresh_start(const struct exchange *answered, int64_t sent_ms);
/* Waits for a request that is under way, so that its real cost is charged. Accepts NULL. */
void cache_refresh_stop(struct cache_refresh *refresh);
