/* The unified diff of two texts. */
#pragma once

#include "runner/git/change.h"

/* `text` is the @@ line and the body. `place` tells the hunk from an equal one elsewhere. */
typedef void hunk_sink(void *context, const struct hunk *hunk, const struct object_id *place,
                       const struct buf *text);

/* Fails rather than give too few hunks. A hunk of more than PATCH_MAX bytes is EFBIG. */
MUST_CHECK int patch_make(const struct buf *base, const struct buf *head, hunk_sink *sink,
                          void *context, struct error *err);
