#include "runner/config/repository_file.h"

#include "base/io.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int settings_file_apply(struct settings_file *out, struct settings *settings,
                        settings_file_reader read, const void *context, struct error *err)
{
    static const char *const names[] = {".github/glovebox.yml", ".github/glovebox.yaml"};
    *out = (struct settings_file){.line = 1};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct buf content = {.max = SETTINGS_FILE_MAX};
        int result = read(context, names[i], &content, err);
        if (result < 0 && err->code == ENOENT)
            continue;
        const char *other = out->name;
        buf_free(&out->content);
        *out = (struct settings_file){names[i], content, 1};
        if (result < 0)
            return -1;
        if (other)
            return error_set(err, 0, "both %s and %s exist; keep one", other, names[i]);
    }
    if (!out->name)
        return 0;
    return settings_apply_located(settings, &out->line, out->name, buf_text(&out->content),
                                  out->content.length, SETTINGS_REPOSITORY, err);
}

static int read_from_disk(const void *root, const char *path, struct buf *out, struct error *err)
{
    cleanup_free char *whole = xasprintf("%s/%s", (const char *)root, path);
    /* A checkout may hold a link to a pipe or a device, which would never end. */
    struct stat status;
    if (stat(whole, &status) < 0 || !S_ISREG(status.st_mode))
        return error_set(err, ENOENT, "%s", path);
    return file_read(out, whole, err);
}

char *working_tree_root(const char *folder)
{
    cleanup_free char *root = realpath(folder, NULL);
    for (char *slash; root && (slash = strrchr(root, '/')); *slash = '\0') {
        cleanup_free char *git = xasprintf("%s/.git", root);
        if (access(git, F_OK) == 0)
            return TAKE(root);
    }
    return NULL;
}

int settings_file_apply_on_disk(struct settings_file *out, struct settings *settings,
                                const char *folder, struct error *err)
{
    cleanup_free char *root = working_tree_root(folder);
    return settings_file_apply(out, settings, read_from_disk, root ? root : folder, err);
}

void settings_file_free(struct settings_file *file)
{
    buf_free(&file->content);
}
