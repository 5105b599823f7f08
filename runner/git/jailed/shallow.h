/* The file `shallow`, which lists the commits whose parents were not fetched. */
#pragma once

#include "runner/git/jailed/requests.h"

/* Call it after a download. It opens the session again, as libgit2 reads that file only then.
 * A server cuts each fetch at its depth even where we have the older commits, so such cuts are
 * removed. */
MUST_CHECK int shallow_update(struct session *session, struct error *err);
