cc -x c -o proof - <<'END' || exit 125
#include "path.c"
#include <assert.h>
#include <string.h>
int main(void)
{
    char out[8];
    assert(!path_join(out, sizeof out, "log", "a.1x"));
}
END
./proof
