#include <stdint.h>
#include <stdlib.h>

struct event {
    int64_t nanoseconds; /* since the trace began */
    int id;
};

static int by_time(const void *a, const void *b)
{
    const struct event *left = a, *right = b;
    return left->nanoseconds - right->nanoseconds;
}

void events_sort(struct event *events, size_t count)
{
    qsort(events, count, sizeof *events, by_time);
}

/* The events must be sorted. */
int64_t events_span(const struct event *events, size_t count)
{
    return count ? events[count - 1].nanoseconds - events[0].nanoseconds : 0;
}
