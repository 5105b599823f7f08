#include "runner/project/slots.h"

#include "base/task.h"

#include <stdlib.h>

enum { POLL_MS = 5 };

static _Thread_local bool is_held;

struct slots *slots_new(size_t count)
{
    struct slots *slots = xcalloc(1, sizeof *slots);
    pthread_mutex_init(&slots->lock, NULL);
    slots->count = LARGER(count, 1);
    return slots;
}

void slots_free(struct slots *slots)
{
    pthread_mutex_destroy(&slots->lock);
    free(slots);
}

static bool has_spare(const struct slots *slots, size_t waiting)
{
    const size_t *busy = slots->busy;
    return busy[SLOT_STEP] + busy[SLOT_CHECK] + busy[SLOT_COMMAND] + waiting < slots->count;
}

bool slots_have_spare(struct slots *slots)
{
    LOCK_SCOPE(&slots->lock);
    return has_spare(slots, slots->commands_waiting);
}

bool slots_admit(const struct slots *slots, enum slot_use use)
{
    const size_t *busy = slots->busy;
    if (use == SLOT_CHECK)
        return busy[SLOT_CHECK] ? has_spare(slots, slots->commands_waiting)
                                : busy[SLOT_STEP] < slots->count;
    return use == SLOT_STEP || has_spare(slots, 0) || busy[SLOT_COMMAND] < (slots->count + 1) / 2;
}

static bool try_taking(struct slots *slots, enum slot_use use)
{
    LOCK_SCOPE(&slots->lock);
    bool is_admitted = slots_admit(slots, use);
    slots->busy[use] += is_admitted;
    return is_admitted;
}

static void count_waiting(struct slots *slots, enum slot_use use, int change)
{
    LOCK_SCOPE(&slots->lock);
    if (use == SLOT_COMMAND)
        slots->commands_waiting += (size_t)change;
}

int slot_take(struct slot *out, struct slots *slots, enum slot_use use, struct deadline deadline,
              struct error *err)
{
    if (is_held)
        return 0;
    int result = 0;
    count_waiting(slots, use, 1);
    while (result == 0 && !(is_held = try_taking(slots, use)) && !deadline_passed(deadline))
        result = sleep_ms(POLL_MS, err);
    count_waiting(slots, use, -1);
    *out = (struct slot){is_held ? slots : NULL, use};
    return result;
}

bool slot_is_held(void)
{
    return is_held;
}

void slot_release(struct slot *slot)
{
    struct slots *slots = TAKE(slot->slots);
    if (!slots)
        return;
    LOCK_SCOPE(&slots->lock);
    slots->busy[slot->use]--;
    is_held = false;
}
