/* Starts the bundle's program that has this file's name (see base/bundle.h). It is linked
 * statically, and lies in the bundle as bin/glovebox and as each name in BUNDLE_LAUNCHERS. */
#include "base/bundle.h"
#include "base/io.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_NOT_STARTED = 126 };

static int launch(char **argv, struct error *err)
{
    cleanup_free char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        return error_set(err, errno, "find this program through /proc/self/exe (mount /proc)");
    cleanup_free char *name = xstrdup(strrchr(path, '/') + 1);
    const char *folder = dirname(path);
    cleanup_free char *root =
        xasprintf("%s/%s", folder, text_ends_with(folder, "/" BUNDLE_LAUNCHERS) ? "../.." : "..");
    cleanup_free char *program = xasprintf("%s/" BUNDLE_PROGRAMS "/%s", root, name);
    cleanup_fd int program_fd = open(program, O_RDONLY | O_CLOEXEC);
    if (program_fd < 0)
        return error_set(err, errno,
                         "open %s (keep the bundle's folder whole, and put only a symbolic link "
                         "elsewhere)",
                         program);
    CLEANUP(bundle_loader_close) struct bundle_loader loader = BUNDLE_NO_LOADER;
    if (bundle_loader_open(&loader, root, err) < 0)
        return -1;
    bundle_exec(&loader, program_fd, argv, environ);
    return error_set(err, errno, "start %s", program);
}

int main(int argc, char **argv)
{
    struct error err;
    if (argc > 0 && launch(argv, &err) < 0)
        fprintf(stderr, "glovebox: error: %s\n", err.message);
    return EXIT_NOT_STARTED;
}
