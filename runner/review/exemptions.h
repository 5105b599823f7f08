/* Which changed files are ignored or generated. Only trusted files have a say, so a change cannot
 * exempt itself. */
#pragma once

#include "runner/config/settings.h"
#include "runner/git/change.h"

/* LEFT_OUT_IGNORED, LEFT_OUT_GENERATED or NULL. */
const char *exemption_of(const struct settings *settings, const struct repository *repository,
                         const struct changed_file *file);
bool exemption_is_ignored(const struct settings *settings, const struct changed_file *file);
