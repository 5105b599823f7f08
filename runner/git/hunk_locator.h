/* Where a hunk stands in its file, in terms that a rebase which only shifts lines leaves alone. */
#pragma once

#include "base/buf.h"
#include "base/digest.h"

/* Walks down the old file. Set `text` and zero the rest. */
struct hunk_locator {
    const struct buf *text;
    int64_t lines_passed;
    size_t offset;
    size_t bytes_searched;
};

/* Hashes the place of the hunk that has `line_count` lines of the old file from `first_line` on:
 * the less indented lines that enclose it, and how often its old text occurs before it. Hunks must
 * come in order. */
void hunk_locator_hash(struct hunk_locator *locator, struct hasher *hasher, int64_t first_line,
                       int64_t line_count);
