#include "base/io.h"
#include "base/text.h"
#include "sandbox/vm/files.h"
#include "sandbox/wire/reply.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static struct error err;
static char filler[WIRE_REPLY_MAX + 1];

/* What the runner makes of one frame and a proper ending: 0, or the errno value. */
static int judge(struct reply *reply, enum wire_type type, int64_t value, size_t length,
                 struct reply_rules rules)
{
    cleanup_fd int host = -1;
    cleanup_fd int guest = -1;
    struct deadline deadline = deadline_in(MINUTE_MS);
    assert_int_equal(stream_pair(&host, &guest, &err), 0);
    assert_int_equal(wire_send(guest, type, value, filler, length, deadline, &err), 0);
    assert_int_equal(wire_send(guest, WIRE_DONE, 0, NULL, 0, deadline, &err), 0);
    struct transcript transcript = transcript_new(10);
    rules.on_output = transcript_add;
    rules.context = &transcript;
    int result = reply_await(reply, host, &rules, deadline, &err);
    free(transcript_finish(&transcript));
    return result < 0 ? err.code : 0;
}

static void each_limit_holds_at_its_value(void **state)
{
    (void)state;
    struct reply reply;
    struct reply_rules run = {.value_max = 255, .may_time_out = true, .output_max = UINT64_MAX};
    struct reply_rules file = {.output_max = 5};
    assert_int_equal(judge(&reply, WIRE_STDOUT, 0, WIRE_REPLY_MAX, run), 0);
    assert_int_equal(judge(&reply, WIRE_STDOUT, 0, WIRE_REPLY_MAX + 1, run), EPROTO);
    assert_int_equal(judge(&reply, WIRE_STDERR, 0, 0, run), EPROTO);
    assert_int_equal(judge(&reply, WIRE_STDOUT, 0, 5, file), 0);
    assert_int_equal(judge(&reply, WIRE_STDOUT, 0, 6, file), EPROTO);
    assert_int_equal(judge(&reply, WIRE_DONE, 255, 0, run), 0);
    assert_int_equal(judge(&reply, WIRE_DONE, 256, 0, run), EPROTO);
    assert_int_equal(judge(&reply, WIRE_DONE, -1, 0, run), EPROTO);
    assert_int_equal(judge(&reply, WIRE_TIMED_OUT, 0, 0, run), 0);
    assert_int_equal(judge(&reply, WIRE_TIMED_OUT, 0, 0, file), EPROTO);
    assert_int_equal(judge(&reply, WIRE_WRITE, 0, 0, run), EPROTO);

    assert_int_equal(judge(&reply, WIRE_FAILED, 0, WIRE_REPLY_MAX, run), 0);
    assert_in_range(strlen(reply.note), REPLY_NOTE_MAX - 3, REPLY_NOTE_MAX);
    assert_true(utf8_is_valid(reply.note, strlen(reply.note)));
}

static void half_a_frame_runs_into_the_deadline(void **state)
{
    (void)state;
    cleanup_fd int host = -1;
    cleanup_fd int guest = -1;
    struct reply reply;
    assert_int_equal(stream_pair(&host, &guest, &err), 0);
    assert_int_equal(write(guest, "abc", 3), 3);
    assert_int_equal(reply_await(&reply, host, &(struct reply_rules){0}, deadline_in(20), &err),
                     -1);
    assert_int_equal(err.code, ETIMEDOUT);
}

static void a_transcript_does_not_depend_on_how_output_was_cut(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        char text[200];
        size_t length = next_random(&seed) % sizeof text;
        size_t max = next_random(&seed) % 100;
        for (size_t i = 0; i < length; i++)
            text[i] = (char)('a' + next_random(&seed) % 26);
        struct transcript transcript = transcript_new(max);
        for (size_t at = 0, size; at < length; at += size) {
            size = 1 + next_random(&seed) % (length - at);
            transcript_add(&transcript, 1, text + at, size);
        }
        size_t end = max - max / 2;
        cleanup_free char *kept = transcript_finish(&transcript);
        cleanup_free char *expected =
            length <= max ? xasprintf("%.*s", (int)length, text)
                          : xasprintf("%.*s\n[... %zu bytes left out ...]\n%.*s", (int)max / 2,
                                      text, length - max, (int)end, text + length - end);
        assert_string_equal(kept, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_limit_holds_at_its_value),
        cmocka_unit_test(half_a_frame_runs_into_the_deadline),
        cmocka_unit_test(a_transcript_does_not_depend_on_how_output_was_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
