#include "list.h"

#include <string.h>

int list_push(struct list *list, int item)
{
    if (list->count == LIST_MAX)
        return -1;
    list->items[list->count++] = item;
    return 0;
}

void list_remove(struct list *list, int index)
{
    list->count--;
    memmove(&list->items[index], &list->items[index + 1],
            (size_t)(list->count - index) * sizeof list->items[0]);
}
