/* What a source's revisions turn out to be. */
#pragma once

#include "runner/git/library.h"
#include "runner/git/source.h"

struct resolved {
    git_oid head;
    git_oid base;
    git_oid trusted;
    git_oid merge_base;
};

enum { REVISION_COUNT = 3 };

/* One of the source's revisions, and where its commit goes. */
struct wanted_revision {
    struct git_revision revision;
    git_oid *commit;
};

/* Lists head, base and trusted; one that the source leaves out is the one before it. */
void resolved_list(struct wanted_revision out[REVISION_COUNT], struct resolved *commits,
                   const struct git_source *source);
/* `expression` is the operator's or our own: revision syntax is not for untrusted text. */
MUST_CHECK int resolve_commit(git_oid *out, git_repository *git, const char *expression);
/* Creates an empty bare repository, replacing whatever is at `path`. */
MUST_CHECK int create_private(git_repository **out, const char *path, struct error *err);
