
/* Loads the credentials that settings name, and finds secrets that were written into settings.
 *
 * These functions register what they find to be hidden from all later output, so use them only on
 * the run's own settings. A pull request's file could otherwise blank out any text that it
 * liked. */
#pragma once

#include "runner/config/settings.h"

/* Takes the values of `network.credentials` from the environment. Without this call the gate adds
 * none. For each credential that is not used, it adds the reason to `notes`. */
MUST_CHECK int credentials_load(struct settings *settings, bool from_outsider,
                                struct strings *notes, struct error *err);
/* Adds a sentence for each setting that seems to hold a secret, or to expect one. */
void settings_find_secrets(const struct settings *settings, struct strings *warnings);
