out=$(mktemp)
cc -I. -o "$out" level.c journal.c -x c - <<'END' || exit 125
#include <assert.h>
#include "journal.h"
int main(void)
{
    const unsigned char stored_error[] = {3, 0, 7};
    assert(entry_decode(stored_error).level == LEVEL_ERROR);
}
END
"$out"
