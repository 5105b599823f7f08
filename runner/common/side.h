/* The two versions of the code that a review compares. */
#pragma once

enum side { SIDE_HEAD, SIDE_BASE, SIDE_COUNT };

/* NULL-terminated, in the order of the enum. */
extern const char *const side_names[];
