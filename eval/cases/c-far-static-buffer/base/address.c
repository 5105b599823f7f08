#include "address.h"

#include <stdio.h>
#include <stdlib.h>

static struct text {
    struct text *next;
    char bytes[16];
} *texts;

const char *address_text(uint32_t address)
{
    struct text *text = malloc(sizeof *text);
    if (!text)
        abort();
    text->next = texts;
    texts = text;
    snprintf(text->bytes, sizeof text->bytes, "%u.%u.%u.%u", address >> 24, address >> 16 & 255,
             address >> 8 & 255, address & 255);
    return text->bytes;
}

void address_release(void)
{
    while (texts) {
        struct text *next = texts->next;
        free(texts);
        texts = next;
    }
}
