/* The `packages` step: the image's system packages, installed with apt. */
#pragma once

#include "base/memory.h"

/* A new script that installs `names`, which have passed debian_package_check. It must run as root.
 * Their order and repeats do not change it, so it can serve as the layer's key. */
NEVER_NULL char *packages_script(const struct strings *names);
/* A new string that says what would mend that script's failure, or NULL if its output does not
 * tell. */
char *packages_remedy(const char *output);
