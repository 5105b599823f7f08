/* Where a hunk stands in its file, in terms that a rebase which only shifts lines leaves alone. */
#pragma once

#include "base/buf.h"
#include "runner/git/object_id.h"

/* Walks down the old file. Set `text` and zero the rest. */
struct hunk_locator {
    const struct buf *text;
    int64_t lines_passed;
    size_t offset;
    size_t bytes_searched;
};

/* A hash of the place of the hunk that has `line_count` lines of the old file from `first_line` on:
 * the less indented lines that enclose it, and how often its old text occurs before it. Hunks must
 * come in order. */
struct object_id hunk_locate(struct hunk_locator *locator, int64_t first_line, int64_t line_count);
