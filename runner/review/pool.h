/* The size of the pool that runs a review's conversations. */
#pragma once

#include "base/pool.h"
#include "runner/config/settings.h"

/* How many conversations, with their VMs, this machine's free memory holds. */
size_t pool_threads_for(const struct settings *settings);
