#include <stdlib.h>

struct node {
    int value;
    struct node *next;
};

struct queue {
    struct node *head;
    struct node *tail;
};

int queue_add(struct queue *queue, int value)
{
    struct node *node = calloc(1, sizeof *node);
    if (!node)
        return -1;
    node->value = value;
    if (queue->tail)
        queue->tail->next = node;
    else
        queue->head = node;
    queue->tail = node;
    return 0;
}
