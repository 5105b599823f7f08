/* Which changed files are ignored or generated. Only trusted files have a say, so a change cannot
 * exempt itself. */
#pragma once

#include "runner/config/settings.h"
#include "runner/git/change.h"

struct exemptions {
    const struct settings *settings; /* borrowed */
    struct strings generated; /* the built-in patterns, then .gitattributes, then the settings */
};

void exemptions_load(struct exemptions *out, const struct repository *repository,
                     const struct settings *settings);
/* LEFT_OUT_IGNORED, LEFT_OUT_GENERATED or NULL. */
const char *exemption_of(const struct exemptions *exemptions, const struct repository *repository,
                         const struct changed_file *file);
void exemptions_free(struct exemptions *exemptions);
