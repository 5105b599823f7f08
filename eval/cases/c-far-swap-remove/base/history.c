#include "list.h"

void history_record(struct list *history, int edit)
{
    while (list_push(history, edit) < 0)
        list_remove(history, 0);
}

int history_undo(struct list *history)
{
    return history->count ? history->items[--history->count] : -1;
}
