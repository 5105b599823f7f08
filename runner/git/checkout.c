/* The drive holds repo/, whose .git has the objects of that one tree, and history/, with the other
 * objects of recent commits. Four small files in .git decide whether git sees history/.
 *
 * For a large repository the drive is stacked on the default branch's cached drive. It then holds
 * only the files and objects that the cached one lacks, and an overlayfs whiteout for each deleted
 * file. */
#include "runner/git/checkout.h"

#include "runner/git/default_checkout.h"
#include "runner/git/packing.h"

#include <stdlib.h>

static const char *const history_file_names[] = {[HISTORY_REFS] = "packed-refs",
                                                 [HISTORY_SHALLOW] = "shallow",
                                                 [HISTORY_ALTERNATES] = "objects/info/alternates",
                                                 [HISTORY_HEAD] = "HEAD"};

static int stack_on_default(struct packing *packing, struct drive *drive,
                            const struct repository *repository, enum checkout_git git,
                            struct error *err)
{
    struct object_id commit = {0};
    if (git == CHECKOUT_STAND_IN && drive_mtime(drive) == DRIVE_MTIME &&
        default_checkout_get(&commit, repository, drive, err) < 0)
        return -1;
    cleanup_free char *folder = xasprintf("%s/" DEFAULT_CHECKOUT_FOLDER, repository->folder);
    cleanup_free char *lower = xasprintf("%s/" DEFAULT_CHECKOUT_DRIVE, folder);
    put_text(&packing->call.fields, commit.hex);
    put_text(&packing->call.fields, folder);
    strings_add(&packing->readable, folder);
    return *commit.hex ? drive_stack(drive, lower, err) : 0;
}

static void add_lfs_and_submodules(struct packing *packing, const struct repository *repository,
                                   enum side side)
{
    put_text(&packing->call.fields, repository->lfs_folder);
    if (repository->lfs_folder)
        strings_add(&packing->readable, repository->lfs_folder);
    if (repository->lfs_folder && repository->users_lfs_folder)
        strings_add(&packing->readable, repository->users_lfs_folder);
    list_each (submodule, &repository->submodules) {
        put_text(&packing->call.fields, submodule->path);
        put_text(&packing->call.fields, submodule->commit[side].hex);
    }
}

static int begin_part(struct packing *packing, enum pack_part part, const struct checkout *checkout,
                      const struct repository *repository, enum side side, enum checkout_git git,
                      struct error *err)
{
    if (packing_begin(packing, repository,
                      part == PACK_TREE ? &repository->default_branch : &repository->change,
                      err) < 0)
        return -1;
    put_text(&packing->call.fields, repository->commit[TREE_HEAD].hex);
    put_text(&packing->call.fields, repository->commit[TREE_BASE].hex);
    put_number(&packing->call.fields, side);
    put_number(&packing->call.fields, git);
    put_number(&packing->call.fields, part);
    put_number(&packing->call.fields, (size_t)drive_mtime(checkout->drive));
    return 0;
}

/* What the default branch's files build is kept in the baseline. So they come from a worker that
 * cannot read the change's objects, and the one that can adds only the history. */
static int pack_parts(struct checkout *checkout, const struct repository *repository,
                      enum side side, enum checkout_git git, struct error *err)
{
    bool is_split = side == SIDE_BASE && repository_is_fetched_default(repository, TREE_BASE) &&
                    repository->submodules.count == 0;
    cleanup_packing struct packing files = {0};
    cleanup_packing struct packing history = {0};
    if (begin_part(&files, is_split ? PACK_TREE : PACK_ALL, checkout, repository, side, git, err) <
            0 ||
        stack_on_default(&files, checkout->drive, repository, git, err) < 0)
        return -1;
    add_lfs_and_submodules(&files, repository, side);
    if (packing_run(&files, repository, REQUEST_PACK, checkout, err) < 0)
        return -1;
    if (!is_split)
        return 0;
    if (begin_part(&history, PACK_HISTORY, checkout, repository, side, git, err) < 0)
        return -1;
    history.only_history = true;
    put_text(&history.call.fields, NULL);
    put_text(&history.call.fields, files.scratch);
    put_text(&history.call.fields, NULL);
    strings_add(&history.readable, files.scratch);
    return packing_run(&history, repository, REQUEST_PACK, checkout, err);
}

static int fill_drive(struct checkout *checkout, const struct repository *repository,
                      enum side side, enum checkout_git git, struct error *err)
{
    if (pack_parts(checkout, repository, side, git, err) < 0)
        return repository_add_remedy(repository, err);
    checkout->history_files[HISTORY_ALTERNATES] = xstrdup(BOX_WORK_FOLDER "/history\n");
    checkout->history_files[HISTORY_HEAD] = xasprintf("ref: refs/heads/%s\n", side_names[side]);
    for (size_t i = 0; git == CHECKOUT_HISTORY && i < HISTORY_FILE_COUNT; i++) {
        const char *text = checkout->history_files[i];
        cleanup_free char *path = xasprintf("repo/.git/%s", history_file_names[i]);
        if (text && *text &&
            drive_add(checkout->drive, DRIVE_FILE, path, text, strlen(text), err) < 0)
            return -1;
    }
    return 0;
}

int checkout_pack(struct checkout *checkout, const struct repository *repository, enum side side,
                  enum checkout_git git, struct error *err)
{
    if (fill_drive(checkout, repository, side, git, err) < 0 ||
        drive_finish(checkout->drive, err) < 0)
        return error_wrap(err, "pack the %s checkout", side_names[side]);
    return 0;
}

int checkout_reveal_history(const struct checkout *checkout, struct box *box, struct error *err)
{
    for (size_t i = 0; i < HISTORY_FILE_COUNT; i++) {
        const char *text = checkout->history_files[i];
        cleanup_free char *path = xasprintf(CHECKOUT_FOLDER "/.git/%s", history_file_names[i]);
        if (text && *text && box_write_file(box, path, text, strlen(text), err) < 0)
            return -1;
    }
    return 0;
}

void checkout_free(struct checkout *checkout)
{
    drive_close_at(&checkout->drive);
    for (size_t i = 0; i < HISTORY_FILE_COUNT; i++)
        free(checkout->history_files[i]);
    *checkout = (struct checkout){0};
}
