/* Finds the files that define a check and that a change edits, since a check that was rewritten to
 * `exit 0` passes too. No I/O.
 *
 * It reads a command as people write one, and is no shell parser. It follows scripts of npm, pnpm
 * and Yarn, Make's recipes, and shell scripts whose names say that they test. Test files and the
 * code under test do not count, as nearly every change edits those. */
#pragma once

#include "base/buf.h"
#include "runner/common/side.h"

struct script_reader {
    /* Appends a file of the repository; false if that side has none. */
    bool (*read)(void *context, const char *path, enum side side, struct buf *out);
    void *context;
};

/* Adds the paths of those files to `edited`. `dropped` gets what a Make target of the check no
 * longer depends on, apart from source and object files. `dir` is where `command` runs, or NULL for
 * the root. */
void check_scripts_edited(struct strings *edited, struct strings *dropped, const char *command,
                          const char *dir, const struct script_reader *reader);
