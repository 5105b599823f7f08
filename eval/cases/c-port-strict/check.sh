cc -x c -o proof - <<'END' || exit 125
#include "port.c"
#include <assert.h>
#include <string.h>
int main(void)
{
    assert(port_parse("80") == 80 && port_parse("65535") == 65535);
    assert(port_parse("80x") < 0 && port_parse("") < 0 && port_parse("99999999999999999999") < 0);
}
END
./proof
