/* What the runner and glovebox-detect say to each other. The runner sends the
 * paths. The program then asks for one file at a time, and ends with its result.
 *
 * Or the runner sends DETECT_LOCK and that file's content on each side, and gets a lock_change. */
#pragma once

#include "runner/common/parser.h"

/* Lock files are the large ones. */
#define DETECT_FILE_MAX (16 * MIB)
/* After this the program opens no further folder. The runner ends it after three times as long. */
#define DETECT_MS (20 * SECOND_MS)

enum detect_message {
    DETECT_PATHS,   /* each ends with a NUL */
    DETECT_READ,    /* a path, which one of the next four answers */
    DETECT_CONTENT, /* the file's bytes */
    DETECT_MISSING,
    DETECT_TOO_LARGE,
    DETECT_WITHHELD, /* an earlier run of the program crashed or hung on it */
    DETECT_RESULT,   /* see detection_print */
    DETECT_LOCK,     /* one byte, a lock_format */
};
