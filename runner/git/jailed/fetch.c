/* The requests that fetch. libgit2 speaks the protocol, and the runner carries it (transport.h). */
#include "base/io.h"
#include "base/text.h"
#include "runner/git/jailed/requests.h"
#include "runner/git/jailed/shallow.h"
#include "runner/git/jailed/transport.h"
#include "runner/git/source.h"

#define REFS_BYTES_MAX (64 * MIB)

/* A server that has listed its refs. */
struct connection {
    struct session *session;
    git_remote *remote;
    git_fetch_options options;
    const git_remote_head **refs;
    size_t ref_count;
    struct strings refspecs; /* to download */
};

static void disconnect(struct connection *connection)
{
    git_remote_free(TAKE(connection->remote));
    strings_free(&connection->refspecs);
}

static int connect_to_server(struct connection *out, struct session *session, int depth,
                             struct error *err)
{
    *out = (struct connection){.session = session};
    git_fetch_options_init(&out->options, GIT_FETCH_OPTIONS_VERSION);
    out->options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
    out->options.callbacks.transport = transport_create;
#if HAVE_SHALLOW_FETCH
    out->options.depth = depth;
#else
    (void)depth;
#endif
    /* libgit2 1.5 leaks memory when it looks for rules to rewrite the URL, which is never used. */
    git_remote_create_options creation = {.version = GIT_REMOTE_CREATE_OPTIONS_VERSION,
                                          .repository = session->git,
                                          .flags = GIT_REMOTE_CREATE_SKIP_INSTEADOF};
    if (git_remote_create_with_opts(&out->remote, "https://example.com/", &creation) < 0 ||
        git_remote_connect(out->remote, GIT_DIRECTION_FETCH, &out->options.callbacks, NULL, NULL) <
            0 ||
        git_remote_ls(&out->refs, &out->ref_count, out->remote) < 0)
        return library_error(err, "list the server's refs");
    return 0;
}

/* Downloads the refspecs, and disconnects. */
static int download(struct connection *connection, struct error *err)
{
    git_strarray list = {connection->refspecs.items, connection->refspecs.count};
    cleanup_buf struct buf shallow = {0};
    if (shallow_read(&shallow, connection->session, err) < 0)
        return -1;
    if (list.count > 0 && git_remote_download(connection->remote, &list, &connection->options) < 0)
        return library_error(err, "download");
    disconnect(connection);
    return list.count > 0 ? shallow_update(connection->session, &shallow, err) : 0;
}

static const git_remote_head *find_ref(const struct connection *connection, const char *name)
{
    static const char *const prefixes[] = {"", "refs/", "refs/tags/", "refs/heads/"};
    static const char *const defaults[] = {"HEAD", "refs/heads/main", "refs/heads/master"};
    bool wants_default = text_equal(name, DEFAULT_BRANCH_REF);
    for (size_t c = 0; c < (wants_default ? COUNT_OF(defaults) : COUNT_OF(prefixes)); c++) {
        cleanup_free char *full =
            wants_default ? xstrdup(defaults[c]) : xasprintf("%s%s", prefixes[c], name);
        for (size_t i = 0; i < connection->ref_count; i++)
            if (strcmp(connection->refs[i]->name, full) == 0)
                return connection->refs[i];
    }
    return NULL;
}

/* Adds a refspec for a ref or an id, unless its object is here already. */
static bool want(struct connection *connection, const char *source, const git_oid *oid)
{
    if (git_odb_exists(connection->session->objects, oid))
        return false;
    char *refspec = xasprintf("+%s:refs/wanted/%zu", source, connection->refspecs.count);
    *list_add(&connection->refspecs) = refspec;
    return true;
}

static void want_branches(struct connection *connection)
{
    strings_add(&connection->refspecs, "+refs/heads/*:refs/branches/*");
}

/* Adds the refspecs that bring one revision, and returns the expression that names it afterwards.
 * A ref's name never reaches the revision parser: only ids do, and the operator's `~N` or `^`. */
static char *plan_revision(struct connection *connection, const char *name, const char *given_id,
                           bool by_id)
{
    const char *suffix = name + strcspn(name, "~^");
    cleanup_free char *stem = xstrndup(name, (size_t)(suffix - name));
    const char *hex = *given_id ? given_id : stem;
    const git_remote_head *ref = find_ref(connection, stem);
    git_oid id;
    bool has_id = oid_parse(&id, hex);

    if (has_id && by_id && !(ref && git_oid_equal(&ref->oid, &id))) {
        if (want(connection, oid_text(&id).hex, &id))
            reply_send(REPLY_ASKING_BY_ID, &(struct buf){0});
    } else if (ref) {
        want(connection, ref->name, &ref->oid);
    } else if (*hex && strspn(hex, "0123456789abcdef") == strlen(hex)) {
        want_branches(connection);
        return xasprintf("%s%s", hex, suffix);
    }
    if (!has_id && !ref)
        return NULL;
    return xasprintf("%s%s", oid_text(has_id ? &id : &ref->oid).hex, suffix);
}

/* The server's tags as lines of packed-refs. Their objects need not be here. */
static void list_tags(struct buf *out, const struct connection *connection)
{
    bool listed = false;
    for (size_t i = 0; i < connection->ref_count; i++) {
        const git_remote_head *ref = connection->refs[i];
        int valid = 0;
        if (listed && text_ends_with(ref->name, "^{}"))
            buf_printf(out, "^%s\n", oid_text(&ref->oid).hex);
        listed = text_starts_with(ref->name, "refs/tags/") &&
                 git_reference_name_is_valid(&valid, ref->name) == 0 && valid;
        if (listed)
            buf_printf(out, "%s %s\n", oid_text(&ref->oid).hex, ref->name);
    }
}

static int add_refs(const struct session *session, const char *lines, struct error *err)
{
    cleanup_free char *path = xasprintf("%s/packed-refs", session->path);
    return file_append(path, lines, strlen(lines), err);
}

static int download_with_tags(struct connection *connection, const struct session *session,
                              struct error *err)
{
    cleanup_buf struct buf tags = {.max = REFS_BYTES_MAX};
    list_tags(&tags, connection);
    if (download(connection, err) < 0)
        return -1;
    return tags.overflowed ? 0 : add_refs(session, buf_text(&tags), err);
}

static int send_outcome(enum fetch_outcome outcome, const git_oid *commits, size_t count)
{
    cleanup_buf struct buf fields = fields_new();
    put_number(&fields, outcome);
    for (size_t i = 0; i < count; i++)
        put_oid(&fields, &commits[i]);
    reply_send(REPLY_ITEM, &fields);
    return 0;
}

int serve_fetch_default(struct session *session, struct message *request, struct error *err)
{
    CLEANUP(disconnect) struct connection connection = {0};
    if (connect_to_server(&connection, session, (int)take_number(request, INT32_MAX), err) < 0)
        return -1;
    const git_remote_head *ref = find_ref(&connection, take_text(request));
    git_oid tip = ref ? ref->oid : (git_oid){0};
    git_oid cached_tip = take_oid(request);
    if (ref)
        want(&connection, ref->name, &tip);
    if (download_with_tags(&connection, session, err) < 0)
        return -1;
    bool grew = git_oid_is_zero(&cached_tip) || session_reaches(session, &tip, &cached_tip);
    return send_outcome(grew ? FETCH_DONE : FETCH_REWRITTEN, &tip, 1);
}

/* In a shallow history, a common commit is the merge base only if every path back from the two tips
 * reaches it before the shallow boundary. */
static bool merge_base_is_certain(git_repository *git, const git_oid *commits,
                                  const git_oid *common)
{
    CLEANUP(git_revwalk_free_at) git_revwalk *walk = NULL;
    if (git_revwalk_new(&walk, git) < 0 || git_revwalk_push(walk, &commits[FOUND_HEAD]) < 0 ||
        git_revwalk_push(walk, &commits[FOUND_TARGET]) < 0 || git_revwalk_hide(walk, common) < 0)
        return false;
    git_oid oid;
    int step;
    while ((step = git_revwalk_next(&oid, walk)) == 0) {
        CLEANUP(git_commit_free_at) git_commit *commit = NULL;
        CLEANUP(git_commit_free_at) git_commit *parent = NULL;
        if (git_commit_lookup(&commit, git, &oid) < 0 || git_commit_parent(&parent, commit, 0) < 0)
            return false;
    }
    return step == GIT_ITEROVER;
}

static int find_commits(const struct session *session, const struct strings *expressions,
                        const char *const *names, struct error *err)
{
    bool is_shallow = git_repository_is_shallow(session->git);
    git_oid commits[FOUND_COUNT] = {0};
    for (size_t i = 0; i < expressions->count; i++) {
        if (session_resolve(&commits[i], session, expressions->items[i]))
            continue;
        if (is_shallow)
            return send_outcome(FETCH_TOO_SHALLOW, commits, FOUND_COUNT);
        return error_set(err, 0,
                         "the server did not send the commit %s; if %s has been force-pushed "
                         "since, review its new head",
                         expressions->items[i], *names[i] ? names[i] : "its branch");
    }
    git_oid common;
    int status =
        git_merge_base(&common, session->git, &commits[FOUND_HEAD], &commits[FOUND_TARGET]);
    if (is_shallow && !(status == 0 && merge_base_is_certain(session->git, commits, &common)))
        return send_outcome(FETCH_TOO_SHALLOW, commits, FOUND_COUNT);
    if (status < 0)
        return library_error(err, "the base and the head have no commit in common");
    commits[FOUND_MERGE_BASE] = common;
    return send_outcome(FETCH_DONE, commits, FOUND_COUNT);
}

int serve_fetch(struct session *session, struct message *request, struct error *err)
{
    CLEANUP(disconnect) struct connection connection = {0};
    if (connect_to_server(&connection, session, (int)take_number(request, INT32_MAX), err) < 0)
        return -1;
    bool by_id = take_number(request, 1);
    const char *names[FOUND_MERGE_BASE];
    cleanup_strings struct strings expressions = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        names[i] = take_text(request);
        const char *id = take_text(request);
        char *expression = plan_revision(&connection, names[i], id, by_id);
        if (!expression)
            return error_set_kind(err, ERROR_USAGE, "there is no branch, tag or commit called %s",
                                  text_equal(names[i], DEFAULT_BRANCH_REF)
                                      ? "HEAD, main or master; name the base with --base"
                                  : *names[i] ? names[i]
                                              : id);
        *list_add(&expressions) = expression;
    }
    if (download_with_tags(&connection, session, err) < 0)
        return -1;
    return find_commits(session, &expressions, names, err);
}

/* `commit` is NULL for all branches. */
static int fetch_one(struct session *session, const git_oid *commit, struct error *err)
{
    CLEANUP(disconnect) struct connection connection = {0};
    if (commit && git_odb_exists(session->objects, commit))
        return 0;
    if (connect_to_server(&connection, session, commit ? 1 : 0, err) < 0)
        return -1;
    if (!commit) {
        want_branches(&connection);
        return download(&connection, err);
    }
    want(&connection, oid_text(commit).hex, commit);
    /* The server leaves out what our refs reach. */
    cleanup_free char *ref =
        xasprintf("%s refs/have/%s\n", oid_text(commit).hex, oid_text(commit).hex);
    return download(&connection, err) < 0 ? -1 : add_refs(session, ref, err);
}

/* One at a time, because a server refuses the whole request for one commit that it has lost. */
int serve_fetch_commits(struct session *session, struct message *request, struct error *err)
{
    bool try_branches = take_number(request, 1);
    cleanup_buf struct buf fields = fields_new();
    while (request->rest.length > 0) {
        git_oid commit = take_oid(request);
        if (fetch_one(session, &commit, err) < 0 && try_branches) {
            try_branches = false;
            if (fetch_one(session, NULL, err) < 0)
                return -1;
        }
        CLEANUP(git_tree_free_at) git_tree *tree = NULL;
        if (session_tree(&tree, session, commit, err) == 0) {
            put_oid(&fields, &commit);
            reply_send(REPLY_ITEM, &fields);
        }
    }
    return 0;
}
