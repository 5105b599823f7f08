/* glovebox restore: puts a baseline that `glovebox prepare --save` wrote into the cache. */
#include "base/log.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/project/archive.h"
#include "sandbox/image/image.h"

#include <time.h>

/* --renew leaves out what expires within this time, so that a daily `prepare` builds it again in
 * time even if it starts late. */
#define RENEWAL_SECONDS (INT64_C(2) * 24 * 60 * 60)

static const struct usage_text usage = {
    .command = "restore",
    .synopsis =
        "usage: glovebox restore FILE [--renew]\n\n"
        "Adds the baseline that `glovebox prepare --save` wrote to the cache. Whoever wrote "
        "the file\ncontrols later reviews.",
};

int command_restore(int argc, char **argv)
{
    bool renews = false;
    cleanup_strings struct strings files = {0};
    const struct flag flags[] = {{"renew", NULL,
                                  "leave out what expires within two days, for `prepare` to build",
                                  .on = &renews}};
    int outcome = flags_parse(&usage, flags, COUNT_OF(flags), &files, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    if (files.count != 1)
        return flags_mistake(&usage, "name one file");
    int64_t since = renews ? time(NULL) - IMAGE_FRESH_SECONDS + RENEWAL_SECONDS : 0;
    struct error err;
    if (baseline_restore(files.items[0], since, &err) == 0)
        return EXIT_CLEAN;
    log_error("%s; `glovebox prepare --save` writes it anew", err.message);
    return EXIT_INCOMPLETE;
}
