#include "runner/workbench/old_tests.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/git/checkout.h"

#include <sys/stat.h>

enum { FILE_COMMAND_SECONDS = 60 };

static int run_program(struct box *box, const char *const *argv, struct error *err)
{
    struct box_command command = {.argv = argv,
                                  .folder = CHECKOUT_FOLDER,
                                  .timeout_ms = FILE_COMMAND_SECONDS * SECOND_MS,
                                  .output_max = KIB};
    cleanup_box_result struct box_result result = {0};
    if (box_run(box, &command, &result, err) < 0)
        return -1;
    return shell_passed(&result) ? 0 : error_set(err, 0, "%s", result.output);
}

/* Restores the base's version of a file, or removes one that the base lacks. One that was only
 * edited keeps its path and mode, so no `rm` or `chmod` has to run. */
static int restore_old_file(struct box *box, const struct changed_file *file,
                            const struct source *source, struct error *err)
{
    const struct file_version *old = &file->version[SIDE_BASE];
    const struct file_version *now = &file->version[SIDE_HEAD];
    bool stays = text_equal(old->path, now->path) && old->mode == now->mode;
    if (!stays && now->path &&
        run_program(box, (const char *const[]){"rm", "-rf", "--", now->path, NULL}, err) < 0)
        return -1;
    if (!old->path)
        return 0;
    cleanup_free char *path = xasprintf(CHECKOUT_FOLDER "/%s", old->path);
    cleanup_buf struct buf content = {.max = CHANGED_FILE_MAX};
    if (repository_read_file(source->repository, TREE_BASE, old->path, &content, err) < 0 ||
        box_write_file(box, path, buf_text(&content), content.length, err) < 0)
        return -1;
    return !stays && (old->mode & S_IXUSR)
               ? run_program(box, (const char *const[]){"chmod", "+x", path, NULL}, err)
               : 0;
}

static int run_old_version(struct check_attempt *out, const struct check_setting *check,
                           const struct changed_files *files, struct sides *sides,
                           const struct source *source, struct error *err)
{
    CLEANUP(box_stop_at) struct box *box = NULL;
    if (sides_check_box(sides, SIDE_HEAD, BOX_LIGHT, &box, err) < 0)
        return -1;
    list_each (file, files)
        if (restore_old_file(box, *file, source, err) < 0)
            return error_wrap(err, "put back %s", (*file)->path);
    if (sides_rebuild(sides, box, &out->output, err) < 0)
        return -1;
    if (!out->output)
        return check_attempt_in(out, sides, box, check, SIDE_HEAD, "old_tests", err);
    out->ending = ATTEMPT_EXITED;
    out->exit = 1;
    return 0;
}

void old_tests_run(struct checks *checks, enum old_version version,
                   const struct changed_files *files, const struct test_edits *edits,
                   struct sides *sides, const struct source *source)
{
    list_each (check, checks) {
        struct check_attempt *old = &check->runs.old[version];
        struct error err;
        if (!check_needs_old_run(&check->runs, edits, version) ||
            run_old_version(old, check->setting, files, sides, source, &err) == 0)
            continue;
        attempt_free(old);
        *old = (struct check_attempt){.ending = ATTEMPT_ABORTED, .output = xstrdup(err.message)};
        if (!cancelled())
            log_warning("the base's tests were not run on the head: %s", err.message);
    }
}
