#include "runner/git/jailed/shallow.h"

#include "base/io.h"

#include <errno.h>
#include <unistd.h>

#define SHALLOW_MAX (16 * MIB)

static bool lacks_a_parent(const struct session *session, const char *id)
{
    git_oid oid;
    CLEANUP(git_commit_free_at) git_commit *commit = NULL;
    if (!oid_parse(&oid, id) || git_commit_lookup(&commit, session->git, &oid) < 0)
        return false;
    for (unsigned i = 0; i < git_commit_parentcount(commit); i++)
        if (!git_odb_exists(session->objects, git_commit_parent_id(commit, i)))
            return true;
    return false;
}

int shallow_read(struct buf *listed, const struct session *session, struct error *err)
{
    cleanup_free char *path = xasprintf("%s/shallow", session->path);
    listed->max = SHALLOW_MAX;
    return file_read(listed, path, err) < 0 && err->code != ENOENT ? -1 : 0;
}

int shallow_update(struct session *session, struct buf *listed, struct error *err)
{
    if (shallow_read(listed, session, err) < 0)
        return -1;
    if (listed->length == 0)
        return 0;
    cleanup_free char *path = xasprintf("%s/shallow", session->path);
    /* While a commit is listed, libgit2 hides its parents. */
    unlink(path);
    if (session_open(session, err) < 0)
        return -1;
    cleanup_buf struct buf kept = {.max = SHALLOW_MAX};
    for (char *rest = listed->data, *id; (id = strsep(&rest, "\n"));)
        if (!strstr(buf_text(&kept), id) && lacks_a_parent(session, id))
            buf_printf(&kept, "%s\n", id);
    if (kept.length > 0 && file_append(path, kept.data, kept.length, err) < 0)
        return -1;
    return session_open(session, err);
}
