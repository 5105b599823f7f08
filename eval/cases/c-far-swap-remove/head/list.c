#include "list.h"

int list_push(struct list *list, int item)
{
    if (list->count == LIST_MAX)
        return -1;
    list->items[list->count++] = item;
    return 0;
}

void list_remove(struct list *list, int index)
{
    list->items[index] = list->items[--list->count];
}
