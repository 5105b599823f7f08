/* The settings file of the default branch, or locally of the base. */
#pragma once

#include "runner/config/repository_file.h"
#include "runner/git/repository.h"

/* Lays any tree's file over `settings`. Only TREE_TRUSTED's may be used for a review. */
MUST_CHECK int tree_settings_apply(struct settings_file *out, struct settings *settings,
                                   const struct repository *repository, enum tree tree,
                                   struct error *err);
/* Lays the trusted one over `settings`, if there is one. */
MUST_CHECK int trusted_settings_apply(struct settings *settings,
                                      const struct repository *repository, struct error *err);
