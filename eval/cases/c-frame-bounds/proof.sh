cc -x c -o proof - <<'END' || exit 125
#include "frame.c"
#include <assert.h>
#include <string.h>
int main(void)
{
    struct frame frame;
    const uint8_t data[] = {0xff, 0xff, 0xff, 0xff, 0};
    assert(frame_read(&frame, data, sizeof data) == 0);
}
END
./proof
