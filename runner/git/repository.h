/* The commits of one change. Only the jailed glovebox-git parses their objects, and no file of
 * theirs reaches the disk. Once it is open, threads may share it.
 *
 * Every call ends on cancellation, and with ETIMEDOUT at the repository's deadline. */
#pragma once

#include "base/buf.h"
#include "base/deadline.h"
#include "base/digest.h"
#include "base/workdir.h"
#include "runner/common/merge_state.h"
#include "runner/common/side.h"
#include "runner/git/object_id.h"
#include "runner/git/source.h"

/* The diff is from the merge base to the head, as on GitHub. The sides that run are the same two
 * commits, unless the target has moved on: then they are its tip, and the head merged into it. */
enum tree {
    TREE_HEAD = SIDE_HEAD,
    TREE_BASE = SIDE_BASE,
    TREE_TRUSTED,
    TREE_COUNT, /* of those that can run */
    TREE_DIFF_HEAD = TREE_COUNT + SIDE_HEAD,
    TREE_DIFF_BASE = TREE_COUNT + SIDE_BASE,
    TREE_COUNT_WITH_DIFF,
};

static inline enum tree tree_of(enum side side)
{
    return (enum tree)side;
}

static inline enum tree diff_tree_of(enum side side)
{
    return (enum tree)(TREE_COUNT + side);
}

struct repository;

/* Fetches from a URL, or borrows a local repository's objects. A source with no base has the head
 * on both sides. ERROR_USAGE means that the location or a revision names nothing. */
MUST_CHECK int repository_open(struct repository **out, const struct git_source *source,
                               const struct workdir *workdir, struct deadline deadline,
                               struct error *err);
void repository_close(struct repository *repository);
DEFINE_CLEANUP(struct repository, repository_close)

enum submodules_wanted {
    SUBMODULES_NONE,
    SUBMODULES_PUBLIC, /* those that need no token. Nobody asked for them, so a missing one is a
                          note */
    SUBMODULES_ALL,
};

struct repository_extras {
    enum submodules_wanted submodules;
    bool lfs;
    const struct strings *private_hosts; /* `network.private`, from which they may come too */
};

/* Call these two once the settings are known, and before threads share the repository.
 * repository_complete fetches submodules and LFS content if they are wanted, and fails only when
 * cancelled. */
MUST_CHECK int repository_complete(struct repository *repository,
                                   const struct repository_extras *extras, struct error *err);
void repository_set_deadline(struct repository *repository, struct deadline deadline);

/* How the note begins that a report of uncommitted work has, in every version. */
#define UNCOMMITTED_NOTE_START "The head is the working tree"

/* If the head is uncommitted work, closing the repository will keep it in the cache, from where a
 * later source can name it by its id. */
void repository_keep_uncommitted(struct repository *repository);
/* Removes such work if it was kept before `since`, or is not among the latest. */
MUST_CHECK int repository_prune_uncommitted(uint64_t *freed, int64_t since, struct error *err);

/* Whether repository_complete fetched any submodule. */
bool repository_has_submodule_files(const struct repository *repository);
/* True only on evidence that anyone may read it and its submodules: the source says so, or it came
 * from a public address without a login. A local repository is private. */
bool repository_is_public(const struct repository *repository);
bool location_is_url(const char *location);

/* Lends a commit's 40 hex digits. */
const char *repository_commit(const struct repository *repository, enum tree tree);
/* Lends the commit that the source's `base` names, which the change would be merged into. */
const char *repository_target(const struct repository *repository);
enum merge_state repository_merge_state(const struct repository *repository);
/* Whether the tree's commit is the default branch's tip, and so trusted code. Never true of
 * uncommitted work. */
bool repository_is_default_tip(const struct repository *repository, enum tree tree);
/* Lends the name of a local repository's default branch, or NULL. */
const char *repository_default_branch(const struct repository *repository);
/* Lends a name for cache keys: the URL with no login or `.git`, or the local repository's path. */
const char *repository_identity(const struct repository *repository);
/* Lend sentences for the report: what a reader should know, and what was asked for and is missing.
 */
const struct strings *repository_notes(const struct repository *repository);
const struct strings *repository_caveats(const struct repository *repository);

/* Appends a file, following links only inside `tree`. ENOENT if no file is there. One that `out`
 * has no room for is EFBIG, and is not loaded. */
MUST_CHECK int repository_read_file(const struct repository *repository, enum tree tree,
                                    const char *path, struct buf *out, struct error *err);

/* The same, but a longer file is cut to fit. */
MUST_CHECK int repository_read_start(const struct repository *repository, enum tree tree,
                                     const char *path, struct buf *out, struct error *err);
enum { FILES_READ_AT_ONCE = 32 };
/* Reads 1 to FILES_READ_AT_ONCE files with one request, into buffers that all have one ceiling. A
 * file that is missing or larger than that stays empty. */
MUST_CHECK int repository_read_files(const struct repository *repository, enum tree tree,
                                     const char *const *paths, size_t count, struct buf *contents,
                                     struct error *err);

enum { LISTED_FILES_MAX = 100000 };

/* Adds the paths of the first `max` files and links (at most LISTED_FILES_MAX), in git's bytes.
 * Those nearest the top folder come first. */
MUST_CHECK int repository_list_files(const struct repository *repository, enum tree tree,
                                     size_t max, struct strings *out, struct error *err);

enum { PROSE_PATHS_MAX = 2000 };

struct tree_summary {
    struct digest all;           /* of every entry's path, mode and id, submodules too */
    struct digest without_prose; /* the same, less the regular files of prose */
    struct digest names;         /* of the paths alone, less those files */
    struct digest c_sources;     /* as `all`, of the sources and headers of C, C++ and assembly */
    struct strings prose;        /* the first PROSE_PATHS_MAX of those files, in git's bytes */
    bool prose_overflowed;
};

MUST_CHECK int repository_summarize_tree(struct tree_summary *out,
                                         const struct repository *repository, enum tree tree,
                                         struct error *err);
void tree_summary_free(struct tree_summary *summary);
#define cleanup_tree_summary CLEANUP(tree_summary_free)

/* Appends the messages of the change's commits, the newest first, as far as they fit. */
void repository_messages(const struct repository *repository, struct buf *out);
