#include "runner/review/pool.h"

/* A conversation can have three VMs at once: the head, the base and a replay. */
enum { VMS_PER_CONVERSATION = 3, THREADS_BY_DEFAULT_MAX = 8 };

/* The free memory caps the concurrency, unless the operator chose the number, or set
 * `limits.concurrency` and so allowed the repository's. */
size_t pool_threads_for(const struct settings *settings)
{
    int64_t wanted = settings->review.concurrency;
    int64_t limit = settings->limits.concurrency;
    if (wanted && (limit || settings->concurrency_source == SETTINGS_OPERATOR))
        return (size_t)wanted;
    wanted = wanted ? wanted : THREADS_BY_DEFAULT_MAX;
    wanted = limit ? SMALLER(wanted, limit) : wanted;
    size_t fitting = sandbox_vms_that_fit(&settings->sandbox) / VMS_PER_CONVERSATION;
    return SMALLER((size_t)wanted, LARGER(fitting, 1));
}
