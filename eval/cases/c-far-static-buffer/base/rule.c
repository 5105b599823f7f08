#include "address.h"

#include <stdio.h>

int rule_format(char *out, size_t size, uint32_t from, uint32_t to)
{
    const char *source = address_text(from);
    const char *target = address_text(to);
    return snprintf(out, size, "allow %s to %s", source, target);
}
