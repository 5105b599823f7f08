/* The name of a commit, tree or file content. */
#pragma once

#include "base/memory.h"

#include <string.h>

enum { OBJECT_ID_LENGTH = 40 };

/* All zeros names nothing. */
struct object_id {
    char hex[OBJECT_ID_LENGTH + 1];
};

/* Exactly 40 hex digits. */
static inline bool object_id_is_valid(const char *text)
{
    return text && strspn(text, "0123456789abcdefABCDEF") == OBJECT_ID_LENGTH &&
           !text[OBJECT_ID_LENGTH];
}
