/* Widens a patch to the functions around its changed lines. No I/O. */
#pragma once

#include "runner/review/context/definitions.h"
#include "runner/review/context/rows.h"

/* Marks the head's lines that are to be shown: those of the rows, and the rest of each function
 * whose bytes fit in `*allowance`, from which they are subtracted. It may be called again with
 * more. A part of a patch grows only inwards, as the lines beyond it may be changed ones. */
void excerpt_choose(const struct rows *rows, struct parsed_file versions[SIDE_COUNT], bool is_part,
                    size_t *allowance);
/* Adds rows for the marked lines, and drops those that only surround folded ones. Call it once. */
void excerpt_apply(struct rows *rows, const struct parsed_file *head);
/* The length of a changed row's code, as in `struct parsed_line`. */
size_t excerpt_code_length(const struct row *row, const struct parsed_file versions[SIDE_COUNT]);
/* The head's definition whose code the row changes, or NULL. */
const struct definition *excerpt_owner(const struct row *row,
                                       const struct parsed_file versions[SIDE_COUNT]);
