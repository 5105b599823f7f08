/* The repository as the files of this folder see it.
 *
 * Its folder, inside the run's, holds bare repositories that are chained as alternates:
 *   default/   what the default branch reaches, which alone is cached; only for a URL
 *   change/    the rest, and the merge. For a local repository it borrows the user's objects
 *   earlier/   the commits of earlier reviews
 *   submodule-N/ */
#pragma once

#include "runner/git/repository.h"
#include "runner/git/worker.h"

#include <pthread.h>

#define FETCH_MEMORY_MAX (4096 * MIB)
#define PACK_MEMORY_MAX (2048 * MIB)
#define QUERY_MEMORY_MAX (1024 * MIB)

/* A bare repository of our own. */
struct store {
    char *path;
    struct strings readable; /* its path, then the object folders that it borrows from */
};

/* What the lazy parts of an open repository share between threads. */
struct repository_state {
    pthread_mutex_t query_lock;
    /* For `change` and `default`. Each is started when needed, and again after a failure. */
    struct worker *query_workers[2];
    pthread_mutex_t checkout_lock;
    bool checkout_planned;
    struct object_id checkout_commit; /* of the default branch's packed checkout, if one is used */
};

static inline struct repository_state repository_state_new(void)
{
    return (struct repository_state){.query_lock = PTHREAD_MUTEX_INITIALIZER,
                                     .checkout_lock = PTHREAD_MUTEX_INITIALIZER};
}

struct submodule {
    char *path;
    struct object_id commit[TREE_COUNT_WITH_DIFF]; /* empty where it is absent */
};

struct repository {
    char *folder;
    char *identity;
    char *url;   /* NULL if it is local */
    char *token; /* or NULL */
    /* NULL, or the operator's `network.private`, for submodules and LFS content. Borrowed. */
    const struct strings *private_hosts;
    char *work_folder; /* of a local one that has a working tree */
    struct deadline deadline;
    struct store change;
    struct store default_branch; /* no path if the repository is local */
    struct object_id commit[TREE_COUNT_WITH_DIFF];
    struct object_id target;
    enum merge_state merge_state;
    struct object_id default_tip; /* if there is a default branch */
    char *default_name;           /* of that branch, in a local repository */
    /* Of a local repository's own copy of that branch, if that is ahead. */
    struct object_id unpushed_default_tip;
    struct object_id head_tree; /* of the diff's head */
    size_t entry_count;         /* of the larger side */
    bool is_public;
    bool has_submodules;
    bool is_partial_clone;
    bool is_dirty;                        /* the head is uncommitted work */
    bool keeps_dirty;                     /* and that outlasts the repository */
    LIST_OF(struct submodule) submodules; /* that were fetched, nested ones too */
    char *lfs_folder;                     /* NULL, or LFS content under its hashes */
    /* NULL, or the user's LFS store, which those files may link to. */
    char *users_lfs_folder;
    struct strings notes;
    struct strings caveats;
    struct repository_state *state;
};

/* Creates an empty one called `name` in the repository's folder, in the place of any other. */
MUST_CHECK int store_create(struct store *out, const struct repository *repository,
                            const char *name, struct error *err);
/* Adds a folder of objects to the store's alternates. */
MUST_CHECK int store_borrow(struct store *store, const char *objects, struct error *err);
/* Adds the lender's objects, and all its alternates, to the store's alternates. */
MUST_CHECK int store_borrow_all(struct store *store, const struct store *lender, struct error *err);
/* Writes one of its small files. */
MUST_CHECK int store_write(const struct store *store, const char *name, const char *text,
                           struct error *err);
/* Copies git's `shallow` file, if there is one. */
MUST_CHECK int store_copy_shallow(const char *to_folder, const char *from_folder,
                                  struct error *err);
void store_free(struct store *store);
#define cleanup_store CLEANUP(store_free)

/* A call to a worker that only reads. One query runs at a time, under `query_lock`. */
struct query {
    struct call call;
    bool of_default;                     /* ask the worker that can read only the default branch */
    const struct repository *repository; /* set while this query holds the lock */
};

static inline struct query query_new(void)
{
    return (struct query){.call = call_new()};
}

/* A query whose first field is the tree's commit. Where that is the default branch's tip, it
 * is read by a worker that has never seen the change, and so cannot have been subverted by it. */
struct query query_of_tree(const struct repository *repository, enum tree tree);
/* The request ends after `limit_ms`, or at the repository's deadline if that is 0 or later. */
MUST_CHECK int query_send(struct query *query, const struct repository *repository,
                          enum message_type type, int64_t limit_ms, struct error *err);
void query_end(struct query *query);
#define cleanup_query CLEANUP(query_end)
/* Starts both workers ahead of their first queries, for a fetched repository that no other thread
 * uses yet. They see the objects that are there at the time of those queries. */
MUST_CHECK int query_start_workers(const struct repository *repository, struct error *err);
/* Stops the workers to free their memory, unless a query is running. */
void query_stop_idle_workers(const struct repository *repository);
/* Stops the workers. The next query starts a new one, which sees the objects that were added
 * since. */
void query_stop_workers(const struct repository *repository);

struct checked_tree {
    struct object_id id;
    size_t entry_count;
    bool has_submodules;
};

/* Refuses a commit's tree if git would, or if it passes a limit. ENOENT if the commit is absent. */
MUST_CHECK int repository_check(struct checked_tree *out, const struct repository *repository,
                                const char *commit, struct error *err);
/* Takes FOUND_COUNT ids as the repository's commits, and checks the diff's two trees. */
MUST_CHECK int repository_set_commits(struct repository *repository, const struct object_id *found,
                                      struct error *err);
/* Whether the tree is the tip of a fetched default branch. */
bool repository_is_fetched_default(const struct repository *repository, enum tree tree);
/* NULL unless one was fetched at `path`, which may be NULL. */
const struct submodule *repository_submodule(const struct repository *repository, const char *path);
/* Adds the remedy to a failure to read objects. Returns -1. */
int repository_add_remedy(const struct repository *repository, struct error *err);
