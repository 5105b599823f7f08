/* The settings file of the default branch, or locally of the base. */
#pragma once

#include "runner/config/settings.h"
#include "runner/git/repository.h"

/* Lays it over `settings`, if there is one. */
MUST_CHECK int trusted_settings_apply(struct settings *settings, const struct repository *repository,
                                      struct error *err);
