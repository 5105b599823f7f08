/* The packages that the change updates. Each writes nothing if there are none. */
#pragma once

#include "runner/render/comment.h"
#include "runner/render/terminal.h"

void dependencies_add_markdown(struct buf *out, const struct report *report,
                               const struct allowance *allowance);
void dependencies_put_text(struct terminal *page, const struct report *report);
