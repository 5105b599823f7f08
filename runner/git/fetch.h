/* Commits on a server, over smart HTTP. */
#pragma once

#include "runner/git/transport.h"

/* Fills the repository with the source's commits and their merge base. `default_ref` is the default
 * branch, or NULL to take the server's word for it. */
MUST_CHECK int fetch_source(struct repository *repository, const struct git_source *source,
                            const char *default_ref, struct error *err);
/* Fetches what it can of `ids` into `store`, with no history if libgit2 allows, and adds those
 * that are there afterwards to `fetched`. With `try_branches`, a server that refuses an id is
 * asked for all of its branches. */
MUST_CHECK int fetch_commits(struct transport *transport, const struct store *store,
                             const struct strings *ids, bool try_branches, struct strings *fetched,
                             struct error *err);
