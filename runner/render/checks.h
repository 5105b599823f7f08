/* The project's checks, in the summary and at a terminal. */
#pragma once

#include "runner/render/comment.h"
#include "runner/render/terminal.h"

/* Those whose result is in this range, the worst first. */
void checks_add_markdown(struct buf *out, const struct report *report, enum check_status worst,
                         enum check_status best, const struct allowance *allowance);
void checks_put_text(struct terminal *page, const struct report *report);
