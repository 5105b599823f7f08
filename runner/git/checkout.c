/* The drive holds repo/, whose .git has the objects of that one tree, and history/, with the other
 * objects of recent commits. Four small files in .git decide whether git sees the second. */
#include "runner/git/checkout.h"

#include "base/io.h"
#include "base/task.h"
#include "runner/git/ancestry.h"
#include "runner/git/objects.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HISTORY_BYTES_MAX (64 * MIB)
#define INDEX_MAX (512 * MIB)

enum { HISTORY_COMMITS_MAX = 250, HISTORY_FILE_COUNT = 4 };

static const char guest_git_config[] =
    "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n"
    "\tquotepath = false\n\tcheckstat = minimal\n\ttrustctime = false\n"
    "[gc]\n\tauto = 0\n"
    "[user]\n\tname = Glovebox\n\temail = glovebox@example.com\n";

struct git_file {
    const char *name;
    const char *content;
};

struct history_files {
    struct git_file files[HISTORY_FILE_COUNT];
    char refs[2 * (OBJECT_ID_LENGTH + sizeof " refs/heads/head\n")];
};

static void describe_history(struct history_files *out, const struct checkout *checkout)
{
    const git_oid *commit = checkout->repository->commit;
    snprintf(out->refs, sizeof out->refs, "%s refs/heads/base\n%s refs/heads/head\n",
             oid_text(&commit[SIDE_BASE]).hex, oid_text(&commit[SIDE_HEAD]).hex);
    out->files[0] = (struct git_file){"objects/info/alternates", BOX_WORK_FOLDER "/history\n"};
    out->files[1] = (struct git_file){"packed-refs", out->refs};
    out->files[2] = (struct git_file){
        "HEAD", checkout->side == SIDE_HEAD ? "ref: refs/heads/head\n" : "ref: refs/heads/base\n"};
    out->files[3] = (struct git_file){"shallow", checkout->shallow};
}

static int add_git_file(struct drive *drive, const char *name, const char *content, size_t length,
                        struct error *err)
{
    cleanup_free char *path = xasprintf("repo/.git/%s", name);
    return drive_add(drive, DRIVE_FILE, path, content, length, err);
}

static int add_files_and_index(const struct checkout *checkout, struct object_writer *writer,
                               struct error *err)
{
    const struct repository *repository = checkout->repository;
    cleanup_free char *path =
        xasprintf("%s/index-%s", repository->path, side_names[checkout->side]);
    CLEANUP(git_index_free_at) git_index *index = NULL;
    if (git_index_open(&index, path) < 0)
        return library_error(err, "start the index");
    writer->index = index;
    if (objects_check_out(writer, repository->tree[checkout->side], "repo", err) < 0)
        return -1;
    if (git_index_write(index) < 0)
        return library_error(err, "write the index");
    git_index_free(TAKE(index));
    cleanup_buf struct buf content = {.max = INDEX_MAX};
    if (file_read(&content, path, err) < 0)
        return -1;
    unlink(path);
    return drive_add(checkout->drive, DRIVE_LATER_FILE, "repo/.git/index", content.data,
                     content.length, err);
}

static int add_stand_in(const struct checkout *checkout, struct object_writer *writer,
                        struct error *err)
{
    static const char signature[] = "Glovebox <glovebox@example.com> 946684800 +0000";
    cleanup_free char *commit =
        xasprintf("tree %s\nauthor %s\ncommitter %s\n\nCheckout\n",
                  oid_text(git_tree_id(checkout->repository->tree[checkout->side])).hex, signature,
                  signature);
    git_oid oid;
    if (git_odb_hash(&oid, commit, strlen(commit), GIT_OBJECT_COMMIT) < 0)
        return library_error(err, "make the stand-in commit");
    cleanup_free char *head = xasprintf("%s\n", oid_text(&oid).hex);
    if (objects_add(writer, &oid, GIT_OBJECT_COMMIT, commit, strlen(commit), err) < 0)
        return -1;
    return add_git_file(checkout->drive, "HEAD", head, strlen(head), err);
}

static char *list_cut_commits(const struct object_writer *writer, git_commit *const *commits,
                              size_t count)
{
    struct buf cut = {.max = count * (OBJECT_ID_LENGTH + 1)};
    for (size_t i = 0; i < count; i++) {
        bool whole = true;
        for (unsigned p = 0; p < git_commit_parentcount(commits[i]); p++)
            whole &= objects_have(writer, git_commit_parent_id(commits[i], p));
        if (!whole)
            buf_printf(&cut, "%s\n", oid_text(git_commit_id(commits[i])).hex);
    }
    return buf_take(&cut);
}

/* Both sides' commits always go in; older ones until a limit, or until one is incomplete. */
static int add_history(struct checkout *checkout, struct object_writer *writer, struct error *err)
{
    const struct repository *repository = checkout->repository;
    git_commit *commits[SIDE_COUNT + HISTORY_COMMITS_MAX] = {0};
    size_t count = 0;
    int result = 0;
    cleanup_ancestry struct ancestry walk = {0};
    for (enum side side = 0; side < SIDE_COUNT && result == 0; side++) {
        if (objects_have(writer, &repository->commit[side]))
            continue;
        ancestry_push(&walk, repository->git, &repository->commit[side]);
        if (git_commit_lookup(&commits[count], repository->git, &repository->commit[side]) < 0)
            result = library_error(err, "read a commit");
        else
            result = objects_add_commit(writer, commits[count++], err);
    }
    writer->bytes_left = HISTORY_BYTES_MAX;
    while (result == 0 && count < COUNT_OF(commits)) {
        CLEANUP(git_commit_free_at) git_commit *commit = ancestry_next(&walk);
        if (commit && objects_have(writer, git_commit_id(commit)))
            continue;
        if (!commit || objects_add_commit(writer, commit, err) < 0)
            break;
        commits[count++] = TAKE(commit);
    }
    checkout->shallow = list_cut_commits(writer, commits, count);
    for (size_t i = 0; i < count; i++)
        git_commit_free(commits[i]);
    return result < 0 ? -1 : cancel_check(err);
}

static int fill_drive(struct checkout *checkout, enum checkout_git git, struct error *err)
{
    struct drive *drive = checkout->drive;
    cleanup_object_writer struct object_writer writer = {0};
    objects_begin(&writer, checkout->repository, drive, "repo/.git/objects");
    if (add_files_and_index(checkout, &writer, err) < 0 ||
        drive_add(drive, DRIVE_FOLDER, "repo/.git/refs", NULL, 0, err) < 0 ||
        drive_add(drive, DRIVE_FOLDER, "history", NULL, 0, err) < 0 ||
        add_git_file(drive, "config", guest_git_config, strlen(guest_git_config), err) < 0 ||
        (git == CHECKOUT_STAND_IN && add_stand_in(checkout, &writer, err) < 0))
        return -1;
    writer.folder = "history";
    if (add_history(checkout, &writer, err) < 0)
        return -1;

    struct history_files history;
    describe_history(&history, checkout);
    for (size_t i = 0; git == CHECKOUT_HISTORY && i < HISTORY_FILE_COUNT; i++) {
        const struct git_file *file = &history.files[i];
        if (*file->content &&
            add_git_file(drive, file->name, file->content, strlen(file->content), err) < 0)
            return -1;
    }
    return 0;
}

int checkout_pack(struct checkout *checkout, const struct repository *repository, enum side side,
                  enum checkout_git git, struct error *err)
{
    checkout->repository = repository;
    checkout->side = side;
    if (fill_drive(checkout, git, err) < 0 || drive_finish(checkout->drive, err) < 0)
        return error_wrap(err, "pack the %s checkout", side_names[side]);
    return 0;
}

int checkout_reveal_history(const struct checkout *checkout, struct box *box, struct error *err)
{
    struct history_files history;
    describe_history(&history, checkout);
    for (size_t i = 0; i < HISTORY_FILE_COUNT; i++) {
        const struct git_file *file = &history.files[i];
        cleanup_free char *path = xasprintf(CHECKOUT_FOLDER "/.git/%s", file->name);
        if (*file->content &&
            box_write_file(box, path, file->content, strlen(file->content), err) < 0)
            return -1;
    }
    return 0;
}

void checkout_free(struct checkout *checkout)
{
    drive_close_at(&checkout->drive);
    free(checkout->shallow);
    *checkout = (struct checkout){0};
}
