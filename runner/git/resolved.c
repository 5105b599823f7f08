#include "runner/git/resolved.h"

#include "base/io.h"

void resolved_list(struct wanted_revision out[REVISION_COUNT], struct resolved *commits,
                   const struct git_source *source)
{
    out[0] = (struct wanted_revision){source->head, &commits->head};
    out[1] = (struct wanted_revision){source->base, &commits->base};
    out[2] = (struct wanted_revision){source->trusted, &commits->trusted};
    for (size_t i = 1; i < REVISION_COUNT; i++)
        if (!out[i].revision.ref && !out[i].revision.id)
            out[i].revision = out[i - 1].revision;
}

int resolve_commit(git_oid *out, git_repository *git, const char *expression)
{
    CLEANUP(git_object_free_at) git_object *object = NULL;
    CLEANUP(git_object_free_at) git_object *commit = NULL;
    if (git_revparse_single(&object, git, expression) < 0 ||
        git_object_peel(&commit, object, GIT_OBJECT_COMMIT) < 0)
        return -1;
    *out = *git_object_id(commit);
    return 0;
}

int create_private(git_repository **out, const char *path, struct error *err)
{
    if (folder_remove(path, err) < 0)
        return -1;
    if (git_repository_init(out, path, true) < 0)
        return library_error(err, "create a repository in %s", path);
    return 0;
}
