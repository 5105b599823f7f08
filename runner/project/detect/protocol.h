/* What the runner and glovebox-detect say to each other, over a stream socket. The runner sends the
 * paths. The program then asks for one file at a time, and ends with its result. */
#pragma once

#include "base/buf.h"
#include "base/deadline.h"

/* Lock files are the large ones. */
#define DETECT_FILE_MAX (16 * MIB)
#define DETECT_MESSAGE_MAX (64 * MIB)
/* After this the program opens no further folder. The runner ends it after three times as long. */
#define DETECT_MS (20 * SECOND_MS)

enum detect_message {
    DETECT_PATHS,   /* each ends with a NUL */
    DETECT_READ,    /* a path, which one of the next three answers */
    DETECT_CONTENT, /* the file's bytes */
    DETECT_MISSING,
    DETECT_TOO_LARGE,
    DETECT_RESULT, /* see detection_print */
};

MUST_CHECK int detect_send(int fd, enum detect_message kind, const char *bytes, size_t length,
                           struct deadline deadline, struct error *err);
/* Appends the next message to `out`, which overflows if it has no room. */
MUST_CHECK int detect_receive(uint32_t *kind, struct buf *out, int fd, struct deadline deadline,
                              struct error *err);
