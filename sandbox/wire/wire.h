/* The control stream between the runner and the guest agent: one request, then its replies.
 * Both ends are built together for one architecture, so integers travel in native order. */
#pragma once

#include "base/buf.h"
#include "base/deadline.h"

/* The longest payload in each direction. */
#define WIRE_REPLY_MAX (32 * KIB)
#define WIRE_REQUEST_MAX (20 * MIB)
/* The unit of a map of spare memory: a huge page. */
#define WIRE_SPARE_BLOCK (2 * MIB)

/* The streams' numbers: virtio-serial ports, or vsock ports. */
enum { WIRE_PORT_CONTROL = 1, WIRE_PORT_EGRESS = 2 };
/* A drive's top folders are parts named 0, 1 and so on, which the guest shows merged. */
enum { WIRE_DRIVE_PARTS_MAX = 256 };
/* Every VM has this many devices for layers, after its own disk. */
enum { WIRE_LAYERS_MAX = 8 };
/* A drive with this top folder lies on another, which is on the last of those devices. */
#define WIRE_STACKED_FOLDER "stacked"
enum { WIRE_LOWER_DRIVE_SLOT = WIRE_LAYERS_MAX - 1 };
/* The most bytes in a list of changed paths, and of a service's output in one reply. */
#define WIRE_PATHS_MAX (4 * KIB)
#define WIRE_TALK_MAX MIB
enum { WIRE_UNDO_STEPS_MAX = 100, WIRE_SERVICES_MAX = 8 };
/* The user and group id of the ordinary user. */
enum { WIRE_RUNNER_ID = 1001 };
/* Where the guest shows the drive. */
#define WIRE_WORK_FOLDER "/work"
/* In the initramfs: the agent, and the kernel modules that it loads in the order of their names. */
#define WIRE_AGENT_PATH "init"
#define WIRE_MODULES_FOLDER "modules"
/* The agent's argument when the streams are vsock connections. */
#define WIRE_USE_VSOCK "vsock"

/* The fields of WIRE_WAKE. A flag is set unless it is empty. */
enum wire_wake_field {
    WAKE_SEED,
    WAKE_DRIVE,  /* flag: mount the drive */
    WAKE_LAYERS, /* in decimal: how many layers to mount */
    WAKE_RUNNER, /* flag: commands run as the ordinary user */
    WAKE_GREETING,
    WAKE_IMAGE_ENV,
    WAKE_BOX_ENV,
    WAKE_USER_ENV,
    WAKE_PATH,    /* folders that go before PATH */
    WAKE_WARM_UP, /* flag */
    WAKE_FIELDS
};

enum wire_type {
    /* Requests. The payload is a list of fields (wire_put), and the header has a numeric value. */

    /* Value: the time in ns. Fields: enum wire_wake_field. */
    WIRE_WAKE = 1,
    /* Sent before a snapshot, to do work that would otherwise slow down every restored VM. */
    WIRE_WARM,
    /* Freezes every process until the next WIRE_WAKE. If the value is 1, the output is a map of the
     * memory that may be discarded (guest/spare.h). */
    WIRE_SLEEP,
    /* Value: the time-out in ms. Fields: the folder, a flag to merge the streams, a flag to run as
     * root, and argv. Result: the exit code. */
    WIRE_RUN,
    /* Value: the most bytes wanted. Field: the path. Result: 1 if the file was longer. */
    WIRE_READ,
    /* Fields: the path and the content. */
    WIRE_WRITE,

    /* Replies that carry bytes, any number of them. A file comes as WIRE_STDOUT. */
    WIRE_STDOUT,
    WIRE_STDERR,

    /* Replies that end a request. The payload is a note for people, and the value is the result.
     * The boot also ends with WIRE_DONE, whose value is boot_timer_khz (guest/boot.h). */
    WIRE_DONE,
    WIRE_TIMED_OUT, /* only for WIRE_RUN and WIRE_TERMINAL */
    WIRE_FAILED,

    /* More requests. They come last because the fuzzers' stored inputs use the numbers above. */

    /* Kills every process and leaves the disk consistent, so that it can become a layer. Fields:
     * none, or the only paths whose changes are to be kept. */
    WIRE_SEAL,
    /* Value: 1 to make the work folder's changes an undo step, 0 only to record its state.
     * Output: the changed paths, each followed by a NUL. Result: their number. */
    WIRE_CHANGES,
    /* Undoes a step, and answers as WIRE_CHANGES. Paths that it cannot restore are WIRE_STDERR. */
    WIRE_UNDO,
    /* Value: the service's number. Fields: as for WIRE_RUN. */
    WIRE_START_SERVICE,
    /* Value: the service's number. */
    WIRE_STOP_SERVICE,
    /* Value: the longest wait in ms. Fields: the service's number as one byte, and its input.
     * Result: 1 if the service has closed its output. */
    WIRE_TALK,
    /* As WIRE_RUN, on a terminal whose WIRE_SIZE is an extra first field. */
    WIRE_TERMINAL,

    /* These two are sent during WIRE_TERMINAL, and have no reply. */
    WIRE_KEYS,   /* the payload is the bytes themselves */
    WIRE_RESIZE, /* value: WIRE_SIZE */

    /* Fields: more files to watch. Result: 1 if a watched file has been opened. */
    WIRE_WATCH,
};

#define WIRE_SIZE(rows, columns) ((int64_t)(rows) << 16 | (columns))
#define WIRE_ROWS(size) ((uint16_t)((size) >> 16))
#define WIRE_COLUMNS(size) ((uint16_t)(size))

struct wire_header {
    uint32_t type;
    uint32_t length;
    int64_t value;
};

/* Appends a frame, for a sender that cannot wait. */
void wire_add_frame(struct buf *out, enum wire_type type, int64_t value, const void *payload,
                    size_t length);
/* `fd` is non-blocking. */
MUST_CHECK int wire_send(int fd, enum wire_type type, int64_t value, const void *payload,
                         size_t length, struct deadline deadline, struct error *err);
/* Replaces the content of `payload`. A frame longer than its ceiling is EPROTO, and stays unread.
 */
MUST_CHECK int wire_receive(struct wire_header *header, struct buf *payload, int fd,
                            struct deadline deadline, struct error *err);

/* Part of a payload. A NUL follows each field, so that one without any is a C string. */
struct wire_field {
    const char *bytes;
    size_t length;
};

void wire_put(struct buf *payload, const void *bytes, size_t length);
void wire_put_text(struct buf *payload, const char *text);
/* A field that is empty unless `set`. */
void wire_put_flag(struct buf *payload, bool set);
/* One field that holds a field for each string. */
void wire_put_list(struct buf *payload, const char *const *items, size_t count);
/* Moves the first field of `rest` to `out`. False if there is none, or it is malformed. */
MUST_CHECK bool wire_take(struct wire_field *out, struct wire_field *rest);
