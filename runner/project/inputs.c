#include "runner/project/inputs.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/config/glob.h"

#include <elf.h>
#include <errno.h>

/* The checkout's folder in a drive. */
#define FOLDER "repo"

static int read_input(struct buf *out, const struct inputs *inputs, const char *path,
                      struct error *err)
{
    out->max = INPUT_FILE_MAX;
    return repository_read_file(inputs->repository, inputs->tree, path, out, err);
}

static bool is_input(const struct inputs *inputs, const char *path)
{
    for (size_t i = 0; i < inputs->step_count; i++)
        if (glob_list_matches(&inputs->steps[i].files, path) &&
            (inputs->steps[i].origin != ORIGIN_MODEL || path_is_manifest(path)))
            return true;
    return false;
}

static int hash_files(struct hasher *hasher, struct inputs *inputs, struct error *err)
{
    cleanup_strings struct strings all = {0};
    if (repository_list_files(inputs->repository, inputs->tree, LISTED_FILES_MAX, &all, err) < 0)
        return -1;
    size_t total = 0;
    list_each (path, &all) {
        cleanup_buf struct buf content = {0};
        if (cancel_check(err) < 0)
            return -1;
        if (!is_input(inputs, *path))
            continue;
        if (read_input(&content, inputs, *path, err) < 0) {
            if (err->code == ENOENT) /* a link that leads to no file of the tree */
                continue;
            return -1;
        }
        total += content.length;
        if (total > INPUTS_MAX)
            return error_set_plain(err, EFBIG, "its files have more than %zu MiB",
                                   INPUTS_MAX / MIB);
        hasher_add_text(hasher, *path);
        hasher_add(hasher, buf_text(&content), content.length);
        strings_add(&inputs->paths, *path);
    }
    return 0;
}

int inputs_find(struct inputs *inputs, struct error *err)
{
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, repository_identity(inputs->repository));
    int result = hash_files(hasher, inputs, err);
    inputs->digest = hasher_finish(hasher);
    return result;
}

static int add_files(struct drive *drive, const struct inputs *inputs, struct error *err)
{
    list_each (path, &inputs->paths) {
        cleanup_buf struct buf content = {0};
        cleanup_free char *name = xasprintf(FOLDER "/%s", *path);
        if (read_input(&content, inputs, *path, err) < 0)
            return -1;
        /* The content decides whether a file is executable. Its git mode is not in the cache key,
         * so the step must not see it. */
        const char *bytes = buf_text(&content);
        bool executable = text_starts_with(bytes, "#!") || text_starts_with(bytes, ELFMAG);
        if (drive_add(drive, executable ? DRIVE_EXECUTABLE : DRIVE_FILE, name, bytes,
                      content.length, err) < 0)
            return -1;
    }
    return 0;
}

int inputs_pack(struct drive **out, const struct inputs *inputs, struct sandbox *sandbox,
                struct error *err)
{
    CLEANUP(drive_close_at) struct drive *drive = NULL;
    if (drive_begin(&drive, sandbox, err) < 0 ||
        drive_add(drive, DRIVE_FOLDER, FOLDER, NULL, 0, err) < 0 ||
        add_files(drive, inputs, err) < 0 || drive_finish(drive, err) < 0)
        return -1;
    *out = TAKE(drive);
    return 0;
}

void inputs_free(struct inputs *inputs)
{
    strings_free(&inputs->paths);
}
