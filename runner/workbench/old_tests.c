#include "runner/workbench/old_tests.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/git/checkout.h"
#include "runner/workbench/stored_attempts.h"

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

/* A file that was only edited keeps its path and mode, so no `rm` or `chmod` has to run. */
int changed_file_put(struct box *box, const struct changed_file *file, enum side side,
                     const struct source *source, struct error *err)
{
    const struct file_version *wanted = &file->version[side];
    const struct file_version *now = &file->version[side == SIDE_BASE ? SIDE_HEAD : SIDE_BASE];
    bool stays = text_equal(wanted->path, now->path) && wanted->mode == now->mode;
    if (!stays && now->path &&
        run_program(box, (const char *const[]){"rm", "-rf", "--", now->path, NULL}, err) < 0)
        return -1;
    if (!wanted->path)
        return 0;
    cleanup_free char *path = xasprintf(CHECKOUT_FOLDER "/%s", wanted->path);
    cleanup_buf struct buf content = {.max = CHANGED_FILE_MAX};
    if (repository_read_file(source->repository, tree_of(side), wanted->path, &content, err) < 0 ||
        box_write_file(box, path, buf_text(&content), content.length, err) < 0)
        return -1;
    return !stays && (wanted->mode & S_IXUSR)
               ? run_program(box, (const char *const[]){"chmod", "+x", path, NULL}, err)
               : 0;
}

/* One run of the old tests, and what it needs. */
struct old_run {
    const struct planned_check *check;
    const struct changed_files *files;
    struct sides *sides;
    const struct source *source;
};

/* Leaves `out` as it is, unless the build fails. */
static int start_old_box(struct box **box, struct check_attempt *out, const struct old_run *run,
                         struct error *err)
{
    if (sides_check_box(run->sides, SIDE_HEAD, BOX_LIGHT, box, err) < 0)
        return -1;
    list_each (file, run->files)
        if (changed_file_put(*box, *file, SIDE_BASE, run->source, err) < 0)
            return error_wrap(err, "put back %s", (*file)->path);
    if (sides_rebuild(run->sides, *box, &out->output, err) < 0)
        return -1;
    if (out->output) {
        out->ending = ATTEMPT_EXITED;
        out->exit = 1;
    }
    return 0;
}

static int run_whole(struct check_attempt *out, const struct old_run *run, struct error *err)
{
    CLEANUP(box_stop_at) struct box *box = NULL;
    if (start_old_box(&box, out, run, err) < 0)
        return -1;
    return out->ending ? 0
                       : check_attempt_in(out, run->sides, box, run->check->setting, SIDE_HEAD,
                                          "old_tests", err);
}

/* Leaves `out` not made, unless each edited file is one of the tool's test files, and their tests
 * all ran. */
static int run_edited_files(struct check_attempt *out, const struct old_run *run, struct error *err)
{
    const struct check_setting *check = run->check->setting;
    cleanup_strings struct strings paths = {0};
    list_each (file, run->files)
        strings_add(&paths,
                    text_or(path_within_check(check, (*file)->version[SIDE_BASE].path), ""));
    cleanup_narrowing struct narrowing narrowing = {0};
    check_narrowing(&narrowing, check, run->source);
    struct check_files files = {check, &narrowing, &paths, "old_tests",
                                "those in the edited files"};
    cleanup_strings struct strings expected = {0};
    CLEANUP(box_stop_at) struct box *box = NULL;
    if (!narrowing_passes_in(&expected, &narrowing, &paths, &run->check->runs.base.tests))
        return 0;
    if (start_old_box(&box, out, run, err) < 0)
        return -1;
    if (out->ending)
        return 0;
    if (check_run_files(out, &files, run->sides, box, err) < 0)
        return -1;
    if (!rerun_covers(out, &expected))
        attempt_free(out);
    return 0;
}

/* A pass is stored beside the head's, so that an edited title starts no VM. */
static int run_old_version(struct check_attempt *out, const struct old_run *run, bool may_narrow,
                           struct error *err)
{
    const struct tree_summary *base;
    struct run_inputs inputs = {sides_project(run->sides), SIDE_HEAD, NULL, run->check->setting};
    if (sides_tree(run->sides, SIDE_BASE, &base, err) < 0 ||
        sides_tree(run->sides, SIDE_HEAD, &inputs.tree, err) < 0)
        return -1;
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, base->all.hex);
    hasher_add_text(hasher, inputs.tree->all.hex);
    hasher_add(hasher, &may_narrow, sizeof may_narrow);
    list_each (file, run->files)
        hasher_add_text(hasher, (*file)->path);
    struct digest key = hasher_finish(hasher);
    cleanup_json json_t *json =
        run->check->runs.head.was_stored ? stored_extra_find(&inputs, key) : NULL;
    if (attempt_from_json(out, json))
        return 0;
    if ((may_narrow && run_edited_files(out, run, err) < 0) ||
        (!out->ending && run_whole(out, run, err) < 0))
        return -1;
    cleanup_json json_t *passed = attempt_passed(out) ? attempt_to_json(out) : NULL;
    if (passed)
        stored_extra_add(&inputs, key, passed);
    return 0;
}

void old_tests_run(struct planned_check *check, enum old_version version,
                   const struct changed_files *files, const struct test_edits *edits,
                   struct sides *sides, const struct source *source)
{
    if (!check_needs_old_run(&check->runs, edits, version))
        return;
    struct check_attempt *old = &check->runs.old[version];
    bool may_narrow = version == OLD_TESTS && check_has_all_tests(&check->runs, edits);
    struct error err;
    if (run_old_version(old, &(struct old_run){check, files, sides, source}, may_narrow, &err) == 0)
        return;
    attempt_free(old);
    *old = (struct check_attempt){.ending = ATTEMPT_ABORTED, .output = xstrdup(err.message)};
    if (!cancelled())
        log_warning("the base's tests were not run on the head: %s", err.message);
}
