cc -x c -o proof - <<'END' || exit 125
#include "search.c"
#include <assert.h>
#include <string.h>
int main(void)
{
    const int items[] = {0, 2, 4, 6, 8};
    for (int count = 0; count <= 5; count++)
        for (int n = -1; n < 11; n++)
            assert(sorted_contains(items, count, n) == (n >= 0 && n % 2 == 0 && n < 2 * count));
}
END
./proof
