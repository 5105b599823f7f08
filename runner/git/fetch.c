#include "runner/git/fetch.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/git/transport.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Deepening a shallow repository is broken in most versions of libgit2, so each depth starts
 * afresh. 0 is the whole history. */
#if HAVE_SHALLOW_FETCH
static const int depths[] = {64, 1024, 0};
#else
static const int depths[] = {0};
#endif

enum attempt_outcome { ATTEMPT_FAILED = -1, ATTEMPT_DONE, ATTEMPT_TOO_SHALLOW };

struct fetch {
    struct wanted_revision wanted[REVISION_COUNT];
    struct resolved *commits;
    struct transport transport;
    bool by_id;    /* ask for a commit by id when its ref has moved on */
    bool asked_id; /* the last attempt did */
};

struct advertised {
    const git_remote_head **refs;
    size_t count;
};

static const git_remote_head *find_ref(const struct advertised *advertised, const char *name)
{
    static const char *const prefixes[] = {"", "refs/", "refs/tags/", "refs/heads/"};
    for (size_t p = 0; p < COUNT_OF(prefixes); p++) {
        cleanup_free char *full = xasprintf("%s%s", prefixes[p], name);
        for (size_t i = 0; i < advertised->count; i++)
            if (strcmp(advertised->refs[i]->name, full) == 0)
                return advertised->refs[i];
    }
    return NULL;
}

static void add_refspec(struct strings *refspecs, const char *source)
{
    char *refspec = xasprintf("+%s:refs/wanted/%zu", source, refspecs->count);
    *list_add(refspecs) = refspec;
}

/* Adds the refspecs that bring one revision, and returns the expression that names it afterwards.
 * A ref's name never reaches the revision parser: only ids do, and the operator's `~N` or `^`. */
static char *plan_revision(struct fetch *fetch, const struct git_revision *revision,
                           const struct advertised *advertised, struct strings *refspecs)
{
    const char *name = text_or(revision->ref, "");
    const char *suffix = name + strcspn(name, "~^");
    cleanup_free char *stem = xstrndup(name, (size_t)(suffix - name));
    const git_remote_head *ref = find_ref(advertised, stem);
    git_oid id;
    bool has_id = oid_parse(&id, text_or(revision->id, stem));

    if (has_id && fetch->by_id && !(ref && git_oid_equal(&ref->oid, &id))) {
        add_refspec(refspecs, oid_text(&id).hex);
        fetch->asked_id = true;
    } else if (ref) {
        add_refspec(refspecs, ref->name);
    } else if (*stem && strspn(stem, "0123456789abcdef") == strlen(stem)) {
        strings_add(refspecs, "+refs/heads/*:refs/branches/*");
        return xasprintf("%s%s", text_or(revision->id, stem), suffix);
    }
    if (!has_id && !ref)
        return NULL;
    return xasprintf("%s%s", oid_text(has_id ? &id : &ref->oid).hex, suffix);
}

static int fetch_error(struct fetch *fetch, struct error *err)
{
    if (fetch->transport.failed)
        *err = fetch->transport.failure;
    else
        library_describe(err);
    return -1;
}

static int download(struct fetch *fetch, git_repository *git, int depth,
                    struct strings *expressions, struct error *err)
{
    git_fetch_options options;
    git_fetch_options_init(&options, GIT_FETCH_OPTIONS_VERSION);
    options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
#if HAVE_SHALLOW_FETCH
    options.depth = depth;
#else
    (void)depth;
#endif
    transport_install(&options.callbacks, &fetch->transport);
    CLEANUP(git_remote_free_at) git_remote *remote = NULL;
    struct advertised advertised = {0};
    /* No URL is rewritten, and libgit2 1.5 leaks memory when it looks for rules to do so. */
    git_remote_create_options creation = {.version = GIT_REMOTE_CREATE_OPTIONS_VERSION,
                                          .repository = git,
                                          .flags = GIT_REMOTE_CREATE_SKIP_INSTEADOF};
    if (git_remote_create_with_opts(&remote, fetch->transport.url, &creation) < 0 ||
        git_remote_connect(remote, GIT_DIRECTION_FETCH, &options.callbacks, NULL, NULL) < 0 ||
        git_remote_ls(&advertised.refs, &advertised.count, remote) < 0)
        return fetch_error(fetch, err);

    cleanup_strings struct strings refspecs = {0};
    for (size_t i = 0; i < REVISION_COUNT; i++) {
        const struct git_revision *revision = &fetch->wanted[i].revision;
        char *expression = plan_revision(fetch, revision, &advertised, &refspecs);
        if (!expression)
            return error_set_kind(err, ERROR_USAGE, "there is no branch, tag or commit called %s",
                                  text_or(revision->ref, revision->id));
        *list_add(expressions) = expression;
    }
    git_strarray list = {refspecs.items, refspecs.count};
    if (list.count > 0 && git_remote_download(remote, &list, &options) < 0)
        return fetch_error(fetch, err);
    return 0;
}

/* In a cut-off history, a common commit is the merge base only if no line of descent from the two
 * tips runs into the cut before reaching it. */
static bool merge_base_is_certain(git_repository *git, const struct resolved *commits)
{
    CLEANUP(git_revwalk_free_at) git_revwalk *walk = NULL;
    if (git_revwalk_new(&walk, git) < 0 || git_revwalk_push(walk, &commits->head) < 0 ||
        git_revwalk_push(walk, &commits->base) < 0 ||
        git_revwalk_hide(walk, &commits->merge_base) < 0)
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

static enum attempt_outcome attempt(struct fetch *fetch, git_repository **git, const char *path,
                                    int depth, struct error *err)
{
    cleanup_strings struct strings expressions = {0};
    fetch->asked_id = false;
    fetch->transport.failed = false;
    git_repository_free(TAKE(*git));
    if (create_private(git, path, err) < 0 || download(fetch, *git, depth, &expressions, err) < 0)
        return ATTEMPT_FAILED;
    /* libgit2 reads the list of cut-off commits when it opens a repository. */
    git_repository_free(TAKE(*git));
    if (git_repository_open_bare(git, path) < 0)
        return library_error(err, "open %s", path);

    for (size_t i = 0; i < expressions.count; i++) {
        if (resolve_commit(fetch->wanted[i].commit, *git, expressions.items[i]) == 0)
            continue;
        if (depth)
            return ATTEMPT_TOO_SHALLOW;
        return error_set(
            err, 0,
            "the server did not send the commit %s; if %s has been force-pushed since, "
            "review its new head",
            expressions.items[i], text_or(fetch->wanted[i].revision.ref, "its branch"));
    }
    struct resolved *commits = fetch->commits;
    bool found = git_merge_base(&commits->merge_base, *git, &commits->head, &commits->base) == 0;
    if (depth && !(found && merge_base_is_certain(*git, commits)))
        return ATTEMPT_TOO_SHALLOW;
    return found ? ATTEMPT_DONE
                 : error_set(err, 0, "the base and the head have no commit in common");
}

static int fetch_deep_enough(struct fetch *fetch, git_repository **git, const char *path,
                             struct error *err)
{
    enum attempt_outcome outcome = ATTEMPT_TOO_SHALLOW;
    for (size_t i = 0; i < COUNT_OF(depths) && outcome == ATTEMPT_TOO_SHALLOW; i++) {
        outcome = attempt(fetch, git, path, depths[i], err);
        if (outcome == ATTEMPT_FAILED && fetch->asked_id && !cancelled() &&
            err->code != ETIMEDOUT) {
            /* Not every server hands out commits by id. The ref may still lead to it. */
            fetch->by_id = false;
            outcome = attempt(fetch, git, path, depths[i], err);
        }
    }
    return outcome == ATTEMPT_DONE ? 0 : -1;
}

static int download_commit(struct fetch *fetch, git_repository *git, char *id)
{
    git_fetch_options options;
    git_fetch_options_init(&options, GIT_FETCH_OPTIONS_VERSION);
    options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
#if HAVE_SHALLOW_FETCH
    options.depth = git_repository_is_shallow(git);
#endif
    transport_install(&options.callbacks, &fetch->transport);
    CLEANUP(git_remote_free_at) git_remote *remote = NULL;
    git_remote_create_options creation = {.version = GIT_REMOTE_CREATE_OPTIONS_VERSION,
                                          .repository = git,
                                          .flags = GIT_REMOTE_CREATE_SKIP_INSTEADOF};
    if (git_remote_create_with_opts(&remote, fetch->transport.url, &creation) < 0)
        return -1;
    return git_remote_download(remote, &(git_strarray){&id, 1}, &options);
}

/* One at a time, because a server refuses the whole request for one commit that it has lost. */
static void fetch_earlier(struct fetch *fetch, git_repository *git, const char *const *earlier)
{
    /* The server leaves out what our refs reach. */
    for (size_t i = 0; i < REVISION_COUNT; i++) {
        cleanup_free char *name = xasprintf("refs/heads/have-%zu", i);
        git_reference *ref = NULL;
        git_reference_create(&ref, git, name, fetch->wanted[i].commit, true, NULL);
        git_reference_free(ref);
    }
    for (size_t i = 0; i < EARLIER_COMMITS_MAX && earlier[i]; i++) {
        git_oid oid;
        CLEANUP(git_commit_free_at) git_commit *commit = NULL;
        if (oid_parse(&oid, earlier[i]) && git_commit_lookup(&commit, git, &oid) < 0)
            download_commit(fetch, git, oid_text(&oid).hex);
    }
}

int fetch_source(git_repository **out, struct resolved *commits, const struct git_source *source,
                 const char *path, struct deadline deadline, struct error *err)
{
    CLEANUP(http_client_free_at) struct http_client *client = http_client_new();
    size_t length = strlen(source->location);
    struct fetch fetch = {
        .commits = commits,
        .by_id = true,
        .transport = {.url = xstrndup(source->location,
                                      length - (source->location[length - 1] == '/')),
                      .token = source->token,
                      .spool_folder = path,
                      .deadline = deadline,
                      .client = client},
    };
    resolved_list(fetch.wanted, commits, source);
    cleanup_free char *shown = http_url_without_login(source->location);
    log_info("fetching %s", shown);
    int result = fetch_deep_enough(&fetch, out, path, err);
    if (result == 0)
        fetch_earlier(&fetch, *out, source->earlier);
    free(fetch.transport.url);
    return result < 0 ? error_wrap(err, "fetch %s", shown) : 0;
}
