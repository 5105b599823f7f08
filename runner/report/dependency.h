/* One package that a change adds, removes, moves to another version, or alters. */
#pragma once

#include "base/record.h"

struct dependency {
    char *ecosystem;
    char *name;
    char *from; /* NULL if it is new */
    char *to;   /* NULL if it is gone */
    bool source_changed;
    struct strings concerns; /* clauses for people: all that is more than a move of version */
    struct strings files;    /* the lock files that say so */
    struct strings used_in;  /* the first places that declare or import it, as PATH:LINE */
};

struct dependencies {
    struct dependency *items; /* those with concerns first, and then those that the project uses */
    size_t count;
};

extern const struct record_type dependency_type;

/* A new line such as "`ms` 2.0.0 → 2.1.3", with its concerns. Backticks mark code. */
NEVER_NULL char *dependency_describe(const struct dependency *dependency);
