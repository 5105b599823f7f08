/* Whatever a guest sends, as the replies to one request after another; and the same as fields. */
#include "base/io.h"
#include "base/text.h"
#include "sandbox/vm/files.h"
#include "sandbox/wire/reply.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { KEPT = 64, ALLOWED = 1000, REPAIR_GROWTH = 3, GAP_NOTE_MAX = 64 };

static bool hear_one(int fd)
{
    struct transcript transcript = transcript_new(KEPT);
    struct reply_rules rules = {255, true, ALLOWED, transcript_add, &transcript};
    struct reply reply;
    struct error err;
    bool heard = reply_await(&reply, fd, &rules, deadline_in(MINUTE_MS), &err) == 0;
    fuzz_require(transcript.total <= ALLOWED);
    cleanup_free char *output = transcript_finish(&transcript);
    fuzz_require(strlen(output) <= KEPT * REPAIR_GROWTH + GAP_NOTE_MAX);
    fuzz_require(utf8_is_valid(output, strlen(output)));
    fuzz_require(!heard ||
                 (reply.type >= WIRE_DONE && reply.type <= WIRE_FAILED && reply.value >= 0 &&
                  reply.value <= 255 && utf8_is_valid(reply.note, strlen(reply.note))));
    return heard;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_fd int fd = -1;
    struct error err;
    fuzz_require(file_from_bytes(&fd, &(struct buf){.data = (char *)data, .length = size}, &err) ==
                 0);
    while (hear_one(fd)) {
    }
    struct wire_field rest = {(const char *)data, size};
    for (struct wire_field field; wire_take(&field, &rest);)
        fuzz_require(strlen(field.bytes) <= field.length);
    return 0;
}
