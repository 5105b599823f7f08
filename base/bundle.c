#include "base/bundle.h"

#include "base/io.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOADER_PATH "/" BUNDLE_LIBRARIES "/" BUNDLE_LOADER

/* Above those that a shell or process_spawn passes on, and below the lowest usual limit. */
enum { LIBRARIES_FD = 250, PROGRAM_FD = 251 };

static char own_path[PATH_MAX];
static const char *own_root;

static void find_root(void)
{
    if (readlink("/proc/self/exe", own_path, sizeof own_path - 1) < 0 ||
        !text_ends_with(own_path, LOADER_PATH))
        return;
    own_path[strlen(own_path) - strlen(LOADER_PATH)] = '\0';
    own_root = own_path;
}

const char *bundle_root(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_root);
    return own_root;
}

char *bundle_file(const char *folder, const char *name)
{
    if (!bundle_root())
        return NULL;
    cleanup_free char *path = xasprintf("%s/%s/%s", bundle_root(), folder, name);
    return access(path, F_OK) == 0 ? TAKE(path) : NULL;
}

int bundle_loader_open(struct bundle_loader *out, const char *root, struct error *err)
{
    cleanup_free char *folder = xasprintf("%s/" BUNDLE_LIBRARIES, root);
    out->libraries_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    out->program_fd =
        out->libraries_fd < 0 ? -1 : openat(out->libraries_fd, BUNDLE_LOADER, O_PATH | O_CLOEXEC);
    return out->program_fd < 0 ? error_set(err, errno, "open %s" LOADER_PATH, root) : 0;
}

void bundle_loader_close(struct bundle_loader *loader)
{
    fd_close(&loader->program_fd);
    fd_close(&loader->libraries_fd);
}

void bundle_exec(const struct bundle_loader *loader, int program_fd, char *const *argv,
                 char *const *env)
{
    if (dup2(loader->libraries_fd, LIBRARIES_FD) < 0 || dup2(program_fd, PROGRAM_FD) < 0)
        return;
    cleanup_free char *libraries = xasprintf("/proc/self/fd/%d", LIBRARIES_FD);
    cleanup_free char *program = xasprintf("/proc/self/fd/%d", PROGRAM_FD);
    const char *const start[] = {argv[0],   "--inhibit-cache", "--library-path", libraries,
                                 "--argv0", argv[0],           program};
    cleanup_strings struct strings command = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        strings_add(&command, start[i]);
    while (*++argv)
        strings_add(&command, *argv);
    *list_add(&command) = NULL;
    execveat(loader->program_fd, "", command.items, env, AT_EMPTY_PATH);
}
