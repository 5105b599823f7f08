/* Where names occur as whole words. It is a search, and understands no language. No I/O. */
#pragma once

#include "base/buf.h"
#include "base/json.h"
#include "runner/git/change.h"
#include "runner/review/context/definitions.h"

enum { SYMBOLS_MAX = 4000, USES_KEPT_MAX = 8 };

/* A new, empty index. */
NEVER_NULL json_t *uses_new(void);
/* Names that are too short to mean one thing are left out, as are those past SYMBOLS_MAX. */
void uses_watch(json_t *uses, const char *name);
/* Records the watched names in a file of the head. `changed` may be NULL. The lines in its hunks
 * are passed over, as the model has them already, and so are the file's own `definitions`. */
void uses_search(json_t *uses, const char *path, const char *text,
                 const struct changed_file *changed, const struct definitions *definitions);
/* Appends a name's uses, at most `shown_max` of them, and the number of the others. */
void uses_describe(struct buf *out, const json_t *uses, const char *name, size_t shown_max);
