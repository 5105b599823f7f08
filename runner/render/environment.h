/* What was detected and prepared, in the summary and at a terminal. */
#pragma once

#include "runner/render/comment.h"
#include "runner/render/terminal.h"

void environment_add_markdown(struct buf *out, const struct report *report,
                              const struct allowance *allowance);
void environment_put_text(struct terminal *page, const struct report *report);
/* Logs what the report says of a recipe, if anything. */
void environment_log_recipe(const struct environment_summary *environment);
