/* Code that a change deletes in one place and adds in another, perhaps with edits. No I/O. */
#pragma once

#include "runner/review/context/rows.h"

/* Rows of one file, from `first` up to but not including `end`. */
struct row_range {
    size_t file;
    size_t first;
    size_t end;
};

struct move {
    struct row_range from; /* deleted rows */
    struct row_range to;   /* added rows */
    int64_t indent;        /* the characters of indentation that each line gained */
};

struct moves {
    struct move *items; /* in the order of their new places */
    size_t count;
};

/* Searches the rows of `count` files, and gives each row that moved its `twin`. */
struct moves moves_find(struct rows *files, size_t count);
/* Rewrites each new place as a diff from the old one, and leaves a note in the old one. */
void moves_show(struct rows *files, const struct moves *moves);
