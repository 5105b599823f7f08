#include "sandbox/wire/reply.h"

#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static bool may_end(const struct wire_header *header, const struct reply_rules *rules)
{
    bool expected = header->type == WIRE_DONE || header->type == WIRE_FAILED ||
                    (header->type == WIRE_TIMED_OUT && rules->may_time_out);
    return expected && header->value >= 0 && header->value <= rules->value_max;
}

int reply_await(struct reply *out, int fd, const struct reply_rules *rules,
                struct deadline deadline, struct error *err)
{
    cleanup_buf struct buf payload = {.max = WIRE_REPLY_MAX};
    struct wire_header header;
    for (uint64_t allowance = rules->output_max;; allowance -= payload.length) {
        if (wire_receive(&header, &payload, fd, deadline, err) < 0)
            return -1;
        if (header.type != WIRE_STDOUT && header.type != WIRE_STDERR)
            break;
        if (payload.length == 0 || payload.length > allowance)
            return error_set(err, EPROTO, "output that was not asked for");
        rules->on_output(rules->context, header.type == WIRE_STDOUT ? 1 : 2, payload.data,
                         payload.length);
    }
    if (!may_end(&header, rules))
        return error_set(err, EPROTO, "a frame of type %u with the value %" PRId64, header.type,
                         header.value);

    cleanup_free char *note = text_repair(buf_text(&payload), payload.length);
    *out = (struct reply){.type = header.type, .value = header.value};
    memcpy(out->note, note, utf8_prefix(note, strlen(note), REPLY_NOTE_MAX));
    return 0;
}

void reply_append(void *context, int stream, const char *bytes, size_t length)
{
    (void)stream;
    buf_add(context, bytes, length);
}

struct transcript transcript_new(size_t max)
{
    size_t end_max = max - max / 2;
    /* The end may grow to twice its size, so that old bytes are dropped in few moves. */
    return (struct transcript){.start.max = max / 2, .end.max = SIZE_MAX / 2, .end_max = end_max};
}

static void trim_end(struct transcript *transcript)
{
    if (transcript->end.length > transcript->end_max)
        buf_consume(&transcript->end, transcript->end.length - transcript->end_max);
}

void transcript_add(void *context, int stream, const char *bytes, size_t length)
{
    (void)stream;
    struct transcript *transcript = context;
    transcript->total += length;
    size_t early = SMALLER(length, transcript->start.max - transcript->start.length);
    buf_add(&transcript->start, bytes, early);
    buf_add(&transcript->end, bytes + early, length - early);
    if (transcript->end.length / 2 > transcript->end_max)
        trim_end(transcript);
}

char *transcript_finish(struct transcript *transcript)
{
    trim_end(transcript);
    cleanup_buf struct buf whole = transcript->start;
    cleanup_buf struct buf end = transcript->end;
    uint64_t missing = transcript->total - whole.length - end.length;
    *transcript = (struct transcript){0};
    whole.max = end.max;
    if (missing)
        buf_printf(&whole, "\n[... %" PRIu64 " bytes left out ...]\n", missing);
    buf_add(&whole, buf_text(&end), end.length);
    return text_repair(buf_text(&whole), whole.length);
}
