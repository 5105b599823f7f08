/* The packages that the change updates. Each writes nothing if there are none. */
#pragma once

#include "runner/render/comment.h"
#include "runner/render/terminal.h"

/* Within a line: how many there are, and the first few. */
void dependencies_add_line(struct buf *out, const struct report *report,
                           const struct allowance *allowance);
/* A list, if there are more than those. */
void dependencies_add_markdown(struct buf *out, const struct report *report,
                               const struct allowance *allowance);
void dependencies_put_text(struct terminal *page, const struct report *report);
