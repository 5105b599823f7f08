/* The requests that walk a whole tree: for its entries, and for what it refers to and does not
 * hold, which is submodules and Git LFS content. */
#include "base/io.h"
#include "base/text.h"
#include "runner/git/jailed/files.h"
#include "runner/git/jailed/lfs_pointer.h"

#include <errno.h>
#include <sys/mman.h>

#define GITMODULES_MAX MIB

struct search {
    const struct session *session;
    struct buf fields;
};

static int search_tree(struct session *session, git_oid commit, git_treewalk_cb visit,
                       struct error *err)
{
    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    if (session_tree(&tree, session, commit, err) < 0)
        return -1;
    struct search search = {session, fields_new()};
    int status = git_tree_walk(tree, GIT_TREEWALK_PRE, visit, &search);
    buf_free(&search.fields);
    return status < 0 ? library_error(err, "walk the tree") : 0;
}

static int send_entry(const char *folder, const git_tree_entry *entry, void *context)
{
    struct search *search = context;
    if (git_tree_entry_type(entry) == GIT_OBJECT_TREE)
        return 0;
    cleanup_free char *path = xasprintf("%s%s", folder, git_tree_entry_name(entry));
    put_text(&search->fields, path);
    put_number(&search->fields, git_tree_entry_filemode(entry));
    put_oid(&search->fields, git_tree_entry_id(entry));
    reply_send(REPLY_ITEM, &search->fields);
    return 0;
}

int serve_list_entries(struct session *session, struct message *request, struct error *err)
{
    return search_tree(session, take_oid(request), send_entry, err);
}

static int send_if_submodule(const char *folder, const git_tree_entry *entry, void *context)
{
    struct search *search = context;
    if (git_tree_entry_type(entry) != GIT_OBJECT_COMMIT)
        return 0;
    cleanup_free char *path = xasprintf("%s%s", folder, git_tree_entry_name(entry));
    put_text(&search->fields, path);
    put_text(&search->fields, oid_text(git_tree_entry_id(entry)).hex);
    reply_send(REPLY_ITEM, &search->fields);
    return 0;
}

int serve_list_submodules(struct session *session, struct message *request, struct error *err)
{
    return search_tree(session, take_oid(request), send_if_submodule, err);
}

static int send_if_pointer(const char *folder, const git_tree_entry *entry, void *context)
{
    (void)folder;
    struct search *search = context;
    CLEANUP(git_odb_object_free_at) git_odb_object *blob = NULL;
    struct lfs_pointer pointer;
    struct error ignored;
    if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB &&
        session_read(&blob, search->session, git_tree_entry_id(entry), LFS_POINTER_MAX, &ignored) ==
            0 &&
        lfs_pointer_parse(&pointer, git_odb_object_data(blob), git_odb_object_size(blob))) {
        put_text(&search->fields, pointer.oid.hex);
        put_number(&search->fields, pointer.size);
        reply_send(REPLY_ITEM, &search->fields);
    }
    return 0;
}

int serve_list_pointers(struct session *session, struct message *request, struct error *err)
{
    return search_tree(session, take_oid(request), send_if_pointer, err);
}

/* libgit2 reads settings only from a path. */
static int parse_settings(git_config **out, git_odb_object *blob, struct error *err)
{
    cleanup_fd int fd = memfd_create("gitmodules", MFD_CLOEXEC);
    if (fd < 0)
        return error_set(err, errno, "create a file in memory");
    cleanup_free char *path = xasprintf("/proc/self/fd/%d", fd);
    CLEANUP(git_config_free_at) git_config *live = NULL;
    if (fd_write_all(fd, git_odb_object_data(blob), git_odb_object_size(blob),
                     deadline_in(MINUTE_MS), err) < 0)
        return -1;
    if (git_config_open_ondisk(&live, path) < 0 || git_config_snapshot(out, live) < 0)
        return library_error(err, "read .gitmodules");
    return 0;
}

static int send_url(const git_config_entry *path, void *settings)
{
    if (!text_starts_with(path->name, "submodule.") || !text_ends_with(path->name, ".path"))
        return 0;
    cleanup_free char *key =
        xasprintf("%.*surl", (int)(strlen(path->name) - strlen("path")), path->name);
    const char *url = NULL;
    cleanup_buf struct buf fields = fields_new();
    if (git_config_get_string(&url, settings, key) == 0) {
        put_text(&fields, path->value);
        put_text(&fields, url);
        reply_send(REPLY_ITEM, &fields);
    }
    return 0;
}

int serve_submodule_urls(struct session *session, struct message *request, struct error *err)
{
    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    CLEANUP(git_odb_object_free_at) git_odb_object *blob = NULL;
    CLEANUP(git_config_free_at) git_config *settings = NULL;
    git_oid oid;
    if (session_tree(&tree, session, take_oid(request), err) < 0)
        return -1;
    if (files_find(&oid, session, tree, ".gitmodules", err) < 0)
        return 0;
    if (session_read(&blob, session, &oid, GITMODULES_MAX, err) < 0 ||
        parse_settings(&settings, blob, err) < 0)
        return -1;
    if (git_config_foreach(settings, send_url, settings) < 0)
        return library_error(err, "read .gitmodules");
    return 0;
}
