#include "sandbox/wire/frame.h"

#include <endian.h>
#include <string.h>

enum { SIZE_BITS = 24 };

void frame_pack(unsigned char out[FRAME_HEADER_SIZE], struct frame frame)
{
    uint32_t words[] = {htobe32(frame.stream),
                        htobe32((uint32_t)frame.kind << SIZE_BITS | (uint32_t)frame.size)};
    memcpy(out, words, sizeof words);
}

bool frame_unpack(struct frame *out, const unsigned char in[FRAME_HEADER_SIZE])
{
    uint32_t words[2];
    memcpy(words, in, sizeof words);
    out->stream = be32toh(words[0]);
    out->kind = (enum frame_kind)(be32toh(words[1]) >> SIZE_BITS);
    out->size = be32toh(words[1]) & ((1U << SIZE_BITS) - 1);
    switch (out->kind) {
    case FRAME_OPEN:
        return out->size >= 2 && out->size <= FRAME_OPEN_MAX;
    case FRAME_DATA:
        return out->size > 0 && out->size <= FRAME_PAYLOAD_MAX;
    case FRAME_CREDIT:
        return out->size <= WINDOW_DOWN;
    case FRAME_END:
    case FRAME_CLOSE:
    case FRAME_RESET:
        return out->size == 0;
    }
    return false;
}

bool mark_found(struct mark *recent, const struct mark *wanted, unsigned char byte)
{
    memmove(recent->bytes, recent->bytes + 1, FRAME_MARK_SIZE - 1);
    recent->bytes[FRAME_MARK_SIZE - 1] = byte;
    return memcmp(recent, wanted, sizeof *wanted) == 0;
}
