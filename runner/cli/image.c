/* glovebox image build */
#include "base/log.h"
#include "runner/cli/commands.h"
#include "sandbox/image/debian.h"

int command_image(int argc, char **argv)
{
    (void)argc, (void)argv;
    struct error err;
    struct debian_options options = {0};
    cleanup_workdir struct workdir workdir = {0};
    if (workdir_open(&workdir, &err) < 0 || debian_build_kernel(&options, &workdir, &err) < 0 ||
        debian_build_image(IMAGE_DEFAULT, &options, &workdir, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_INCOMPLETE;
    }
    return 0;
}
