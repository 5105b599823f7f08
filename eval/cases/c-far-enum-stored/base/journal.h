/* Journals are kept for years, and every later release must read them. */
#pragma once

#include "level.h"

struct entry {
    enum level level;
    unsigned code;
};

void entry_encode(unsigned char out[3], const struct entry *entry);
struct entry entry_decode(const unsigned char bytes[3]);
