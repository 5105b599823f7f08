#include "runner/git/jailed/ancestry.h"
#include "runner/git/jailed/requests.h"

#include <errno.h>

int session_open(struct session *session, struct error *err)
{
    session_close(session);
    /* git_repository_open_bare would not read the `shallow` file. */
    unsigned flags =
        GIT_REPOSITORY_OPEN_BARE | GIT_REPOSITORY_OPEN_NO_SEARCH | GIT_REPOSITORY_OPEN_NO_DOTGIT;
    if (git_repository_open_ext(&session->git, session->path, flags, NULL) < 0 ||
        git_repository_odb(&session->objects, session->git) < 0)
        return library_error(err, "open %s", session->path);
    return 0;
}

void session_close(struct session *session)
{
    git_odb_free(TAKE(session->objects));
    git_repository_free(TAKE(session->git));
}

int session_tree(git_tree **out, const struct session *session, git_oid commit, struct error *err)
{
    CLEANUP(git_commit_free_at) git_commit *found = NULL;
    int status = git_commit_lookup(&found, session->git, &commit);
    if (status == GIT_ENOTFOUND)
        return error_set(err, ENOENT, "the commit %s", oid_text(&commit).hex);
    if (status < 0 || git_commit_tree(out, found) < 0)
        return library_error(err, "read the commit %s", oid_text(&commit).hex);
    return 0;
}

int session_read(git_odb_object **out, const struct session *session, const git_oid *oid,
                 size_t max, struct error *err)
{
    size_t size = 0;
    git_object_t type;
    if (git_odb_read_header(&size, &type, session->objects, oid) == 0 && size > max)
        return error_set(err, EFBIG, "%zu bytes, and the limit is %zu", size, max);
    if (git_odb_read(out, session->objects, oid) < 0)
        return library_error(err, "read the object %s", oid_text(oid).hex);
    return 0;
}

bool session_resolve(git_oid *out, const struct session *session, const char *expression)
{
    CLEANUP(git_object_free_at) git_object *object = NULL;
    CLEANUP(git_object_free_at) git_object *commit = NULL;
    if (git_revparse_single(&object, session->git, expression) < 0 ||
        git_object_peel(&commit, object, GIT_OBJECT_COMMIT) < 0)
        return false;
    *out = *git_object_id(commit);
    return true;
}

bool session_merge_base(git_oid *out, const struct session *session, const git_oid *one,
                        const git_oid *other)
{
    /* Before 1.7, libgit2 takes the edge of a shallow clone for damage. */
    if (!HAVE_SHALLOW_FETCH && git_repository_is_shallow(session->git))
        return ancestry_merge_base(out, session->git, one, other);
    return git_merge_base(out, session->git, one, other) == 0;
}

bool session_reaches(const struct session *session, const git_oid *tip, const git_oid *commit)
{
    git_oid common;
    return git_oid_equal(tip, commit) ||
           (session_merge_base(&common, session, tip, commit) && git_oid_equal(&common, commit));
}
