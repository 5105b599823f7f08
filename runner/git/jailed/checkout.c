/* The requests that make a guest's drive. runner/git/checkout.c describes its layout. */
#include "base/io.h"
#include "runner/git/jailed/guest_history.h"
#include "runner/git/jailed/tree_check.h"
#include "runner/git/jailed/work_tree.h"

#include <stdlib.h>

#define TOP "repo"
#define OBJECTS TOP "/.git/objects"
#define INDEX_FILE_MAX (512 * MIB)
/* The files that are cached beside a drive. */
#define INDEX_NAME "index"
#define OBJECT_LIST_NAME "objects"

static int count_difference(const git_diff *diff, const git_diff_delta *delta, const char *pathspec,
                            void *context)
{
    (void)diff, (void)delta, (void)pathspec;
    size_t *left = context;
    /* A positive result leaves the file out of the diff. Only the count is needed. */
    return (*left)-- == 0 ? GIT_EUSER : 1;
}

static bool is_near(const struct session *session, git_oid one, git_oid other, size_t max)
{
    CLEANUP(git_tree_free_at) git_tree *first = NULL;
    CLEANUP(git_tree_free_at) git_tree *second = NULL;
    CLEANUP(git_diff_free_at) git_diff *diff = NULL;
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.notify_cb = count_difference;
    options.payload = &max;
    struct error ignored;
    return git_oid_equal(&one, &other) ||
           (session_tree(&first, session, one, &ignored) == 0 &&
            session_tree(&second, session, other, &ignored) == 0 &&
            git_diff_tree_to_tree(&diff, session->git, first, second, &options) == 0);
}

/* Chooses the commit whose packed checkout to build on: the cached one if it is near enough to the
 * base, else the default branch's newest commit that the base reaches. */
int serve_plan_checkout(struct session *session, struct message *request, struct error *err)
{
    (void)err;
    git_oid base = take_oid(request);
    git_oid tip = take_oid(request);
    git_oid chosen = take_oid(request);
    size_t max = take_number(request, SIZE_MAX);
    bool found = !git_oid_is_zero(&chosen) && session_reaches(session, &tip, &chosen) &&
                 is_near(session, chosen, base, max);
    found = found || (session_merge_base(&chosen, session, &tip, &base) &&
                      is_near(session, chosen, base, max));
    cleanup_buf struct buf fields = fields_new();
    put_text(&fields, found ? oid_text(&chosen).hex : NULL);
    reply_send(REPLY_ITEM, &fields);
    return 0;
}

int serve_pack_default(struct session *session, struct message *request, struct error *err)
{
    const char *scratch = take_text(request);
    git_oid commit = take_oid(request);
    git_oid tip = take_oid(request);
    /* The worker that chose the commit has read the change's objects, so it is not believed. */
    if (!session_reaches(session, &tip, &commit))
        return error_set(err, 0, "the default branch does not reach %s", oid_text(&commit).hex);

    cleanup_free char *index_path = xasprintf("%s/" INDEX_NAME, scratch);
    cleanup_free char *list_path = xasprintf("%s/" OBJECT_LIST_NAME, scratch);
    cleanup_object_writer struct object_writer writer = {0};
    objects_begin(&writer, session, OBJECTS);
    struct work_tree work_tree = {&writer, TOP, index_path, NULL,
                                  &(struct work_tree_extras){.mtime = DRIVE_MTIME}};
    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    cleanup_guest_history struct guest_history history = {0};
    struct tree_facts facts;
    if (session_tree(&tree, session, commit, err) < 0 || tree_check(&facts, tree, err) < 0 ||
        work_tree_send(&work_tree, tree, err) < 0 ||
        guest_history_send(&history, &writer, &commit, 1, err) < 0)
        return -1;
    return objects_save_list(&writer, list_path, err);
}

struct pack_request {
    const char *scratch;
    git_oid commits[SIDE_COUNT];
    enum side side;
    enum checkout_git git;
    enum pack_part part;
    git_oid lower_commit;
    const char *lower_folder;
    struct work_tree_extras extras;
    struct strings paths; /* of the submodules */
};

static void read_pack_request(struct pack_request *out, struct message *request)
{
    out->scratch = take_text(request);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        out->commits[side] = take_oid(request);
    out->side = (enum side)take_number(request, SIDE_COUNT - 1);
    out->git = (enum checkout_git)take_number(request, CHECKOUT_STAND_IN);
    out->part = (enum pack_part)take_number(request, PACK_HISTORY);
    out->extras.mtime = (int32_t)take_number(request, INT32_MAX);
    out->lower_commit = take_oid(request);
    out->lower_folder = take_text(request);
    const char *lfs_folder = take_text(request);
    out->extras.lfs_folder = *lfs_folder ? lfs_folder : NULL;
    while (request->rest.length > 0) {
        char *path = xasprintf(TOP "/%s", take_text(request));
        *list_add(&out->paths) = path;
        *list_add(&out->extras.submodules) = (struct fetched_submodule){path, take_oid(request)};
    }
}

static void pack_request_free(struct pack_request *pack)
{
    free(pack->extras.submodules.items);
    strings_free(&pack->paths);
}

/* Starts from the index and the objects of the drive underneath. */
static int load_lower(git_tree **out, const struct work_tree *work_tree,
                      const struct pack_request *pack, struct error *err)
{
    cleanup_free char *index_path = xasprintf("%s/" INDEX_NAME, pack->lower_folder);
    cleanup_free char *list_path = xasprintf("%s/" OBJECT_LIST_NAME, pack->lower_folder);
    cleanup_buf struct buf index = {.max = INDEX_FILE_MAX};
    if (file_read(&index, index_path, err) < 0 ||
        file_append(work_tree->index_path, index.data, index.length, err) < 0 ||
        objects_load_list(work_tree->writer, list_path, err) < 0)
        return -1;
    return session_tree(out, work_tree->writer->session, pack->lower_commit, err);
}

static int send_stand_in(const struct work_tree *work_tree, const git_tree *tree,
                         const struct tags *tags, struct error *err)
{
    git_oid commit;
    cleanup_buf struct buf refs = {.max = HISTORY_FILE_MAX};
    if (guest_history_send_stand_in(&commit, &refs, work_tree->writer, tree, tags, err) < 0 ||
        (refs.length && work_tree_send_git_file(work_tree, "packed-refs", refs.data, err) < 0))
        return -1;
    cleanup_free char *head = xasprintf("%s\n", oid_text(&commit).hex);
    return work_tree_send_git_file(work_tree, "HEAD", head, err);
}

static void send_history_file(enum history_file file, const struct buf *content)
{
    cleanup_buf struct buf fields = fields_new();
    put_number(&fields, file);
    put_number(&fields, content->length);
    reply_send(REPLY_HISTORY_FILE, &fields);
    reply_data(content->data, content->length);
}

static int send_history(struct object_writer *writer, const git_oid *commits,
                        const struct tags *tags, struct error *err)
{
    cleanup_guest_history struct guest_history history = {0};
    cleanup_buf struct buf refs = {.max = HISTORY_FILE_MAX};
    cleanup_buf struct buf shallow = {.max = HISTORY_FILE_MAX};
    buf_printf(&refs, "%s refs/heads/base\n%s refs/heads/head\n", oid_text(&commits[SIDE_BASE]).hex,
               oid_text(&commits[SIDE_HEAD]).hex);
    if (objects_add_entry(writer, DRIVE_FOLDER, "history", NULL, 0, err) < 0 ||
        guest_history_send(&history, writer, commits, SIDE_COUNT, err) < 0 ||
        guest_history_send_tags(&refs, &history, writer, tags, &commits[SIDE_BASE], err) < 0)
        return -1;
    guest_history_list_shallow(&shallow, &history);
    send_history_file(HISTORY_REFS, &refs);
    send_history_file(HISTORY_SHALLOW, &shallow);
    return 0;
}

static int send_tree(struct object_writer *writer, const struct pack_request *pack,
                     const struct tags *tags, struct error *err)
{
    cleanup_free char *index_path = xasprintf("%s/" INDEX_NAME, pack->scratch);
    struct work_tree work_tree = {writer, TOP, index_path, NULL, &pack->extras};
    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    CLEANUP(git_tree_free_at) git_tree *lower = NULL;
    if (session_tree(&tree, writer->session, pack->commits[pack->side], err) < 0 ||
        (!git_oid_is_zero(&pack->lower_commit) && load_lower(&lower, &work_tree, pack, err) < 0))
        return -1;
    work_tree.lower = lower;
    if (work_tree_send(&work_tree, tree, err) < 0 || work_tree_send_git_folder(&work_tree, err) < 0)
        return -1;
    return pack->git == CHECKOUT_STAND_IN ? send_stand_in(&work_tree, tree, tags, err) : 0;
}

int serve_pack(struct session *session, struct message *request, struct error *err)
{
    CLEANUP(pack_request_free) struct pack_request pack = {0};
    read_pack_request(&pack, request);
    cleanup_object_writer struct object_writer writer = {0};
    objects_begin(&writer, session, OBJECTS);
    cleanup_tags struct tags tags = {0};
    tags_load(&tags, session, &pack.commits[SIDE_BASE]);
    cleanup_free char *list_path = xasprintf(
        "%s/" OBJECT_LIST_NAME, pack.part == PACK_HISTORY ? pack.lower_folder : pack.scratch);
    if ((pack.part == PACK_HISTORY ? objects_load_list(&writer, list_path, err)
                                   : send_tree(&writer, &pack, &tags, err)) < 0)
        return -1;
    return pack.part == PACK_TREE ? objects_save_list(&writer, list_path, err)
                                  : send_history(&writer, pack.commits, &tags, err);
}
