/* The one request with a body that counts as a download: git's POST to .../git-upload-pack. */
#pragma once

#include "base/buf.h"

/* Whether the body is a whole fetch request in version 0, 1 or 2 of git's protocol. */
bool git_fetch_is_well_formed(const char *body, size_t length);
/* Appends the content of a gzip body. False if that is damaged, has anything after its end, or does
 * not fit in `out`. */
MUST_CHECK bool git_fetch_inflate(struct buf *out, const struct buf *body);
