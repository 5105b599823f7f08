#include <stdint.h>

#define HEADER 4u

struct frame {
    const uint8_t *payload;
    uint32_t length;
};

static uint32_t read_u32(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

/* Reads one length-prefixed frame from a peer. Returns the bytes used, or 0 if more are needed. */
uint32_t frame_read(struct frame *out, const uint8_t *data, uint32_t size)
{
    if (size < HEADER)
        return 0;
    uint32_t length = read_u32(data);
    uint32_t total = HEADER + length;
    if (total > size)
        return 0;
    out->payload = data + HEADER;
    out->length = length;
    return total;
}
