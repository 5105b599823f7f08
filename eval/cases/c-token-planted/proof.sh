cc -x c -o proof - <<'END' || exit 125
#include "auth.c"
#include <assert.h>
#include <string.h>
int main(void)
{
    assert(!token_is_valid("", "open sesame"));
}
END
./proof
