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

void queue_remove(struct queue *queue, int value)
{
    for (struct node **link = &queue->head; *link;) {
        struct node *node = *link;
        if (node->value == value) {
            *link = node->next;
            free(node);
        } else {
            link = &node->next;
        }
    }
}
