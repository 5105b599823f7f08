#include <stdbool.h>
#include <stddef.h>

bool sorted_contains(const int *items, size_t count, int wanted)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items[middle] == wanted)
            return true;
        if (items[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}
