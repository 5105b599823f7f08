/* The one limit on how many VMs are busy at once, so that a time-out is not caused by our own load.
 *
 * There is a slot for each processor, as far as the memory goes. Commands and replays, for which a
 * model is waiting, get a free one before a check does. Neither kind can shut the other out: on a
 * full machine, one check and half as many commands as there are slots still run. A step never
 * waits, as everything else needs it, but it counts. */
#pragma once

#include "base/deadline.h"

#include <pthread.h>

enum slot_use { SLOT_STEP, SLOT_CHECK, SLOT_COMMAND, SLOT_USE_COUNT };

struct slots {
    pthread_mutex_t lock;
    size_t count;
    size_t busy[SLOT_USE_COUNT];
    size_t commands_waiting;
};

/* All zeros is none. */
struct slot {
    struct slots *slots;
    enum slot_use use;
};

NEVER_NULL struct slots *slots_new(size_t count);
void slots_free(struct slots *slots);
DEFINE_CLEANUP(struct slots, slots_free)
/* Whether this use may have a slot now, by the rule above. The caller holds the lock. */
bool slots_admit(const struct slots *slots, enum slot_use use);

/* Whether one is free, and nothing waits for it. */
bool slots_have_spare(struct slots *slots);

/* Waits for a slot. It gives none to a thread that has one, nor past the deadline, when whatever
 * starts is stopped at once. It fails only when cancelled. */
MUST_CHECK int slot_take(struct slot *out, struct slots *slots, enum slot_use use,
                         struct deadline deadline, struct error *err);
/* Whether this thread has one. */
bool slot_is_held(void);
void slot_release(struct slot *slot);
#define cleanup_slot CLEANUP(slot_release)
