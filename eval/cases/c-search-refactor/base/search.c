#include <stdbool.h>
#include <stddef.h>

bool sorted_contains(const int *items, size_t count, int wanted)
{
    int low = 0, high = (int)count - 1;
    while (low <= high) {
        int middle = (low + high) / 2;
        if (items[middle] == wanted)
            return true;
        if (items[middle] < wanted)
            low = middle + 1;
        else
            high = middle - 1;
    }
    return false;
}
