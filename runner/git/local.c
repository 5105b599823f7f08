#include "runner/git/local.h"

#include "base/io.h"
#include "base/text.h"
#include "runner/git/ancestry.h"

#include <errno.h>
#include <string.h>

#define DEEPEN "the repository is a shallow clone; run `git fetch --unshallow` in it"

static int open_users(git_repository **out, const char *location, struct error *err)
{
    const char *path = text_starts_with(location, "file://") ? location + 7 : location;
    if (git_repository_open_ext(out, path, 0, NULL) == 0)
        return 0;
    if (strstr(path, "://") || text_starts_with(path, "git@"))
        error_format(err, 0, "cannot fetch %s; give an https:// URL or a local clone", location);
    else
        (void)library_error(err, "%s is not a git repository; give a clone's folder to --repo",
                            path);
    return error_mark(err, ERROR_USAGE);
}

static int resolve_all(struct resolved *commits, git_repository *users,
                       const struct git_source *source, struct error *err)
{
    struct wanted_revision wanted[REVISION_COUNT];
    resolved_list(wanted, commits, source);
    for (size_t i = 0; i < REVISION_COUNT; i++) {
        const char *name = text_or(wanted[i].revision.id, wanted[i].revision.ref);
        if (resolve_commit(wanted[i].commit, users, name) == 0)
            continue;
        return error_set_kind(err, ERROR_USAGE, "%s has no commit called %s; %s", source->location,
                              name,
                              git_repository_is_shallow(users)
                                  ? DEEPEN
                                  : "name a branch, tag or commit that `git log` knows there");
    }
    return 0;
}

static int find_merge_base(struct resolved *commits, git_repository *users, struct error *err)
{
    /* Before 1.7, libgit2 takes the edge of a shallow clone for damage. */
    bool shallow = git_repository_is_shallow(users);
    if (shallow && !HAVE_SHALLOW_FETCH
            ? ancestry_meet(&commits->merge_base, users, &commits->head, &commits->base)
            : git_merge_base(&commits->merge_base, users, &commits->head, &commits->base) == 0)
        return 0;
    return error_set_kind(err, ERROR_USAGE, "the base and the head have no commit in common; %s",
                          shallow ? DEEPEN : "choose the branch that the head was started from");
}

int local_borrow(git_repository **out, struct resolved *commits, const struct git_source *source,
                 const char *path, struct error *err)
{
    CLEANUP(git_repository_free_at) git_repository *users = NULL;
    if (open_users(&users, source->location, err) < 0 ||
        resolve_all(commits, users, source, err) < 0 || find_merge_base(commits, users, err) < 0 ||
        create_private(out, path, err) < 0)
        return -1;
    cleanup_free char *alternates = xasprintf("%s/objects/info/alternates", path);
    cleanup_free char *objects = xasprintf("%sobjects\n", git_repository_commondir(users));
    return file_write(alternates, objects, strlen(objects), err);
}
