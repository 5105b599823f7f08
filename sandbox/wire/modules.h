/* The kernel modules in the initramfs that a guest loads only on demand. */
#pragma once

#include "base/memory.h"

#include <string.h>

/* Holds NAME.ko for each. */
#define WIRE_OPTIONAL_MODULES_FOLDER "optional-modules"
/* One line for each name and alias: that key, then the modules to load for it, in order. Spaces
 * separate them. */
#define WIRE_MODULE_INDEX WIRE_OPTIONAL_MODULES_FOLDER "/index"
#define WIRE_MODULE_INDEX_MAX (256 * KIB)

/* To the kernel, `-` and `_` in a module's name are the same. The index has `_`. */
static inline void module_key_normalise(char *key)
{
    while ((key = strchr(key, '-')))
        *key = '_';
}
