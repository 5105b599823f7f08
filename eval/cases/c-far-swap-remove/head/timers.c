#include "list.h"

int timers_expire(struct list *timers, int now)
{
    int expired = 0;
    /* Backwards, so that the item that fills a gap has been seen. */
    for (int i = timers->count - 1; i >= 0; i--) {
        if (timers->items[i] > now)
            continue;
        list_remove(timers, i);
        expired++;
    }
    return expired;
}
