#include "address.h"

#include <stdio.h>

const char *address_text(uint32_t address)
{
    static char text[16];
    snprintf(text, sizeof text, "%u.%u.%u.%u", address >> 24, address >> 16 & 255,
             address >> 8 & 255, address & 255);
    return text;
}
