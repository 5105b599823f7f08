/* The user's uncommitted work. These read the working tree and the index, as `git add -A` would,
 * and write to neither. The only objects that they can reach are those that they make themselves.
 */
#pragma once

#include "runner/git/internal.h"

/* In the repository's folder, and in the cache. */
#define DIRTY_OBJECTS_FOLDER "uncommitted"

/* Makes a commit on top of HEAD of all that git would add, and gives its id. */
MUST_CHECK int dirty_commit(struct object_id *out, const struct repository *repository,
                            struct error *err);
/* Moves that commit's objects into the cache, where dirty_borrow_kept finds them. No worker may be
 * running. A failure is only logged. */
void dirty_keep(const struct repository *repository);
/* Lets the repository read a commit that dirty_keep has kept. Any other id, or NULL, is ignored. */
MUST_CHECK int dirty_borrow_kept(struct repository *repository, const char *id, struct error *err);
/* Whether that commit would differ from the repository's head. False if that cannot be told. */
bool dirty_exists(const struct repository *repository);
