#include "runner/model/stream.h"

#include "base/text.h"

#include <string.h>

struct reply_stream stream_begin(const struct protocol *protocol, struct completion *completion)
{
    return (struct reply_stream){.protocol = protocol,
                                 .completion = completion,
                                 .line = {.max = STREAM_EVENT_MAX},
                                 .data = {.max = STREAM_EVENT_MAX}};
}

static bool wants_more(const struct reply_stream *stream)
{
    const struct completion *completion = stream->completion;
    return !completion->closed && !completion->error && !completion->malformed;
}

static bool is_error(const json_t *value)
{
    const json_t *first = json_is_array(value) ? json_array_get(value, 0) : value;
    const json_t *error = json_at(first, "error");
    return json_object_size(error) > 0 || json_string_length(error) > 0 ||
           text_equal(json_text_at(first, "type"), "error") ||
           text_equal(json_text_at(first, "object"), "error");
}

/* Returns false if the data is not JSON. */
static bool dispatch(struct reply_stream *stream)
{
    struct completion *completion = stream->completion;
    const char *text = buf_text(&stream->data);
    if (text_starts_with(text, "[DONE]")) {
        completion->closed = true;
        completion->complete |= stream->protocol == &chat_protocol && completion->parts.count > 0;
        return true;
    }
    cleanup_json json_t *value = NULL;
    struct error err;
    if (json_parse(&value, text, stream->data.length, &err) < 0)
        return text_is_blank(text);
    if (stream->form == STREAM_WHOLE) {
        stream->protocol->read_whole(completion, value);
        completion->generated_bytes = stream->data.length;
    } else {
        stream->protocol->read_event(completion, value);
    }
    if (is_error(value) && !completion->error)
        completion->error = TAKE(value);
    return true;
}

static void end_line(struct reply_stream *stream)
{
    const char *line = buf_text(&stream->line);
    const char *end = line + stream->line.length;
    if (text_starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    if (line == end) {
        if (stream->data.length > 0 && !dispatch(stream))
            stream->completion->malformed = "an event that is not JSON";
        buf_truncate(&stream->data, 0);
    } else if (text_starts_with(line, "data:")) {
        line += strlen("data:");
        line += *line == ' ';
        buf_add(&stream->data, line, (size_t)(end - line));
        buf_add_char(&stream->data, '\n');
    } else if (text_starts_with(line, "error:")) { /* older builds of llama.cpp */
        buf_printf(&stream->data, "{\"error\":%s}", line + strlen("error:"));
    }
    buf_truncate(&stream->line, 0);
}

static void check_size(struct reply_stream *stream)
{
    if (stream->line.overflowed || stream->data.overflowed)
        stream->completion->malformed = "an event that is too large";
}

static void feed_events(struct reply_stream *stream, const char *at, const char *end)
{
    while (at < end && wants_more(stream)) {
        if (stream->after_return && *at == '\n')
            at++;
        const char *stop = at;
        while (stop < end && *stop != '\n' && *stop != '\r')
            stop++;
        buf_add(&stream->line, at, (size_t)(stop - at));
        check_size(stream);
        stream->after_return = stop < end && *stop == '\r';
        if (stop == end || !wants_more(stream))
            return;
        end_line(stream);
        check_size(stream);
        at = stop + 1;
    }
}

bool stream_feed(struct reply_stream *stream, const char *bytes, size_t length)
{
    const char *end = bytes + length;
    while (stream->form == STREAM_UNKNOWN && bytes < end) {
        if (*bytes == ' ' || *bytes == '\r' || *bytes == '\n')
            bytes++;
        else
            stream->form = *bytes == '{' || *bytes == '[' ? STREAM_WHOLE : STREAM_EVENTS;
    }
    if (stream->form == STREAM_WHOLE)
        buf_add(&stream->data, bytes, (size_t)(end - bytes));
    else
        feed_events(stream, bytes, end);
    check_size(stream);
    return wants_more(stream);
}

void stream_end(struct reply_stream *stream)
{
    /* The last event may lack its blank line. If it is not JSON it was cut off and is ignored;
     * `complete` then says whether the reply is usable without it. */
    if (wants_more(stream) && stream->line.length > 0)
        end_line(stream);
    if (wants_more(stream) && stream->data.length > 0)
        dispatch(stream);
    buf_free(&stream->line);
    buf_free(&stream->data);
}
