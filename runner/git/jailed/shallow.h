/* The file `shallow`, which lists the commits whose parents were not fetched. */
#pragma once

#include "runner/git/jailed/requests.h"

/* Appends the file, if there is one. */
MUST_CHECK int shallow_read(struct buf *listed, const struct session *session, struct error *err);

/* Call it after a download, with what shallow_read gave before it, because libgit2 1.7 and 1.8 drop
 * the commits that earlier downloads listed. It uses up `listed`.
 *
 * A server marks commits at the requested depth as shallow even where we
 * have their parents, so this removes those from the file. It then reopens the session, as libgit2
 * reads the file only on opening. */
MUST_CHECK int shallow_update(struct session *session, struct buf *listed, struct error *err);
