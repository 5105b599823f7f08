cc -x c -o proof - <<'END' || exit 125
#include "ring.c"
#include <assert.h>
#include <string.h>
int main(void)
{
    struct ring ring = {0};
    int value;
    for (int i = 0; i < 12; i++)
        ring_push(&ring, i);
    for (int i = 0; i < 12; i++)
        assert(ring_pop(&ring, &value) && value == i);
}
END
./proof
