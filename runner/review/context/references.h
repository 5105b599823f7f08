/* Finds, ranks and prints the code that uses or defines a change's names. No I/O. */
#pragma once

#include "runner/review/context/names.h"

struct searched_file {
    const struct indexed_file *indexed;
    const struct parsed_file *parsed;
};

struct searched_files {
    struct searched_file *items;
    size_t count;
};

/* Appends the passages that matter most, in at most `max` bytes. Lines that the diff shows are left
 * out. Returns how many passages were too weak or did not fit. */
size_t references_write(struct buf *out, const struct names *names,
                        const struct searched_files *files, size_t max);
