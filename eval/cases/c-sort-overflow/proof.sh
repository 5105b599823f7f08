cc -x c -o proof - <<'END' || exit 125
#include "events.c"
#include <assert.h>
#include <string.h>
int main(void)
{
    struct event events[] = {{3000000000, 2}, {0, 1}};
    events_sort(events, 2);
    assert(events[0].id == 1);
}
END
./proof
