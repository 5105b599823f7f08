/* One function for each request of runner/git/protocol.h. Each sends its items, and main.c the end.
 * A request comes from the runner, which is trusted, so its fields are not checked. */
#pragma once

#include "runner/git/jailed/reply.h"

/* The repository that this process was started on. A fetch opens it again. */
struct session {
    const char *path;
    git_repository *git;
    git_odb *objects;
};

typedef int request_handler(struct session *session, struct message *request, struct error *err);

request_handler serve_fetch_default, serve_fetch, serve_fetch_commits;
request_handler serve_resolve, serve_merge, serve_check;
request_handler serve_read_file, serve_read_files, serve_list_files, serve_messages;
request_handler serve_list_entries, serve_attributes;
request_handler serve_list_change, serve_patch, serve_read_text;
request_handler serve_list_submodules, serve_submodule_urls, serve_list_pointers;
request_handler serve_plan_checkout, serve_pack_default, serve_pack;

MUST_CHECK int session_open(struct session *session, struct error *err);
void session_close(struct session *session);
/* The tree of a commit. ENOENT if the commit is not there. */
MUST_CHECK int session_tree(git_tree **out, const struct session *session, git_oid commit,
                            struct error *err);
/* An object of more than `max` bytes is EFBIG, and is not loaded. */
MUST_CHECK int session_read(git_odb_object **out, const struct session *session, const git_oid *oid,
                            size_t max, struct error *err);
/* `expression` is the operator's or our own: revision syntax is not for untrusted text. */
bool session_resolve(git_oid *out, const struct session *session, const char *expression);
bool session_merge_base(git_oid *out, const struct session *session, const git_oid *one,
                        const git_oid *other);
/* Whether `commit` is `tip` or one of its ancestors. */
bool session_reaches(const struct session *session, const git_oid *tip, const git_oid *commit);
