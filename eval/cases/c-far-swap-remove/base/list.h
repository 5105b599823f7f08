#pragma once

enum { LIST_MAX = 4 };

struct list {
    int items[LIST_MAX];
    int count;
};

int list_push(struct list *list, int item);
void list_remove(struct list *list, int index);
