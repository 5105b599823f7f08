#include "journal.h"

void entry_encode(unsigned char out[3], const struct entry *entry)
{
    out[0] = (unsigned char)entry->level;
    out[1] = (unsigned char)(entry->code >> 8);
    out[2] = (unsigned char)entry->code;
}

struct entry entry_decode(const unsigned char bytes[3])
{
    return (struct entry){(enum level)bytes[0], (unsigned)bytes[1] << 8 | bytes[2]};
}
