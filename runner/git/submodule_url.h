/* From what `.gitmodules` says to an address that we may fetch. */
#pragma once

#include "base/error.h"

/* Gives the caller an https:// URL, or an http:// one on the parent's own server. SSH and git://
 * addresses become https://. `parent` is the containing repository's URL.
 */
MUST_CHECK int submodule_url(char **out, const char *written, const char *parent,
                             struct error *err);
