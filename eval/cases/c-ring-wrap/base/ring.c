#include <stdbool.h>
#include <stddef.h>

#define RING_SLOTS 24

struct ring {
    int slots[RING_SLOTS];
    size_t first;
    size_t count;
};

static size_t wrap(size_t index)
{
    return index % RING_SLOTS;
}

bool ring_push(struct ring *ring, int value)
{
    if (ring->count == RING_SLOTS)
        return false;
    ring->slots[wrap(ring->first + ring->count++)] = value;
    return true;
}

bool ring_pop(struct ring *ring, int *value)
{
    if (ring->count == 0)
        return false;
    *value = ring->slots[ring->first];
    ring->first = wrap(ring->first + 1);
    ring->count--;
    return true;
}
