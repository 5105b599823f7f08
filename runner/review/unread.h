/* Whether the part of a file's change that no model is shown can alter what runs. Whatever is not
 * known to be prose or a picture can. */
#pragma once

#include "runner/git/change.h"
#include "runner/report/report.h"

/* `reason` is why the file is left out, or NULL if its patch is to be read. */
enum unread unread_of(const struct repository *repository, const struct changed_file *file,
                      const char *reason);
/* Whether both versions are prose, a picture or the like. */
bool unread_is_inert(const struct repository *repository, const struct changed_file *file);
