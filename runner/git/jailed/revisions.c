/* Which commits a local change is between, and whether their trees are fit to use. */
#include "runner/git/jailed/requests.h"
#include "runner/git/jailed/tree_check.h"

#define DEEPEN "the repository is a shallow clone; run `git fetch --unshallow` in it"

int serve_resolve(struct session *session, struct message *request, struct error *err)
{
    const char *location = take_text(request);
    bool shallow = git_repository_is_shallow(session->git);
    git_oid commits[FOUND_COUNT];
    for (size_t i = 0; i < FOUND_MERGE_BASE; i++) {
        const char *name = take_text(request);
        if (!session_resolve(&commits[i], session, take_text(request)))
            return error_set_kind(
                err, ERROR_USAGE, "%s has no commit called %s; %s", location, name,
                shallow ? DEEPEN : "name a branch, tag or commit that `git log` knows there");
    }
    if (!session_merge_base(&commits[FOUND_MERGE_BASE], session, &commits[FOUND_HEAD],
                            &commits[FOUND_TARGET]))
        return error_set_kind(
            err, ERROR_USAGE, "the base and the head have no commit in common; %s",
            shallow ? DEEPEN : "choose the branch that the head was started from");
    cleanup_buf struct buf fields = fields_new();
    for (size_t i = 0; i < FOUND_COUNT; i++)
        put_oid(&fields, &commits[i]);
    reply_send(REPLY_ITEM, &fields);
    return 0;
}

int serve_check(struct session *session, struct message *request, struct error *err)
{
    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    struct tree_facts facts;
    if (session_tree(&tree, session, take_oid(request), err) < 0 ||
        tree_check(&facts, tree, err) < 0)
        return -1;
    cleanup_buf struct buf fields = fields_new();
    put_oid(&fields, git_tree_id(tree));
    put_number(&fields, facts.entries);
    put_number(&fields, facts.has_submodules);
    reply_send(REPLY_ITEM, &fields);
    return 0;
}
