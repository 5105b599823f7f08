/* Debian's packages as a stream of tar entries. apt checks their signatures. */
#pragma once

#include "sandbox/image/pack.h"

struct bootstrap {
    const char *suite;
    const char *const *options; /* NULL-terminated */
    /* With none, it uses the lines of GLOVEBOX_DEBIAN_MIRROR, or else Debian's servers. */
    const struct strings *mirrors;
    bool extracts_only; /* no package's program is run */
    /* Called for each entry, whose content can then be read from `tar`. */
    int (*visit)(void *context, struct archive_entry *entry, struct archive *tar,
                 struct error *err);
    void *context;
};

MUST_CHECK int mmdebstrap_mirror_check(const char *mirror, struct error *err);
/* Logs its progress. */
MUST_CHECK int mmdebstrap_run(const struct bootstrap *bootstrap, struct error *err);
