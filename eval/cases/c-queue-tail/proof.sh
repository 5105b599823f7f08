grep -q queue_remove queue.c || exit 125
cc -x c -o proof - <<'END' || exit 125
#include "queue.c"
#include <assert.h>
#include <string.h>
int main(void)
{
    struct queue queue = {0};
    queue_add(&queue, 1);
    queue_remove(&queue, 1);
    queue_add(&queue, 2);
    assert(queue.head && queue.head->value == 2);
}
END
./proof
