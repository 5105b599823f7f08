out=$(mktemp)
cc -I. -o "$out" address.c rule.c -x c - <<'END' || exit 125
#include <assert.h>
#include <stdint.h>
#include <string.h>
int rule_format(char *out, size_t size, uint32_t from, uint32_t to);
int main(void)
{
    char rule[64];
    rule_format(rule, sizeof rule, 0x0a000001, 0x0a000002);
    assert(strcmp(rule, "allow 10.0.0.1 to 10.0.0.2") == 0);
}
END
"$out"
