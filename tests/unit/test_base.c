#include "base/digest.h"
#include "base/io.h"
#include "base/json.h"
#include "base/log.h"
#include "base/proxy_env.h"
#include "base/task.h"
#include "base/text.h"
#include "base/workdir.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static void a_buffer_holds_its_ceiling_and_no_more(void **state)
{
    (void)state;
    cleanup_buf struct buf buf = {.max = 4};
    buf_add_text(&buf, "abcd");
    assert_false(buf.overflowed);
    buf_add_char(&buf, 'e');
    assert_true(buf.overflowed);
    assert_string_equal(buf_text(&buf), "abcd");
    buf_consume(&buf, 3);
    assert_string_equal(buf_text(&buf), "d");
}

static void only_real_utf8_is_valid(void **state)
{
    (void)state;
    static const char *const invalid[] = {"\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80",
                                          "\xe2\x82", "\x80"};
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_false(utf8_is_valid(invalid[i], strlen(invalid[i])));
    for (uint32_t c = 1; c <= 0x10ffff; c += c == 0xd7ff ? 0x801 : 1) {
        cleanup_buf struct buf encoded = {.max = 4};
        uint32_t decoded = 0;
        utf8_encode(&encoded, c);
        assert_int_equal(utf8_decode(&decoded, encoded.data, encoded.length), encoded.length);
        assert_int_equal(decoded, c);
    }
}

static void an_escaped_line_is_never_a_command(void **state)
{
    (void)state;
    static const char alphabet[] = "#[:\r\n\x1b a\xc2\x85\xff";
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char text[16];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = alphabet[next_random(&seed) % sizeof alphabet];
        cleanup_buf struct buf line = {.max = KIB};
        log_escape(&line, text, sizeof text);
        assert_true(utf8_is_valid(line.data, line.length));
        assert_null(strpbrk(buf_text(&line), "\r\n\x1b"));
        assert_null(strstr(buf_text(&line), "##["));
        assert_null(strstr(buf_text(&line), "\xc2\x85"));
    }
}

static void secrets_are_hidden(void **state)
{
    (void)state;
    secret_add("ghs_0123456789");
    cleanup_json json_t *json =
        json_hide_secrets(json_pack("{s[si]}", "key ghs_0123456789", "value ghs_0123456789", 1));
    cleanup_free char *printed = json_print(json, 0);
    assert_string_equal(printed, "{\"key ***\":[\"value ***\",1]}");
    cleanup_free char *hidden = secret_hide("a ghs_0123456789ghs_0123456789 b");
    assert_string_equal(hidden, "a ****** b");
}

static void json_takes_every_escape_that_the_standard_allows(void **state)
{
    (void)state;
    static const char text[] = "{\"a\":{\"b\":\"\\u0000 \\ud83d \\ud83d\\ude00 \\\\u0000\"}}";
    cleanup_json json_t *value = NULL;
    struct error err;
    assert_int_equal(json_parse(&value, text, strlen(text), &err), 0);
    assert_string_equal(json_text_at(value, "a.b"), "\xef\xbf\xbd \xef\xbf\xbd 😀 \\u0000");
    assert_null(json_text_at(value, "a.b.c"));
}

static void no_proxy_matches_at_label_boundaries(void **state)
{
    (void)state;
    static const char list[] = "localhost, .corp.example,git.example:8443,10.0.0.0/9,::1";
    assert_true(proxy_env_exempts(list, "A.corp.example", 443));
    assert_true(proxy_env_exempts(list, "git.example", 8443));
    assert_true(proxy_env_exempts(list, "10.127.0.1", 80));
    assert_true(proxy_env_exempts(list, "::1", 80));
    assert_true(proxy_env_exempts("*", "any.example", 80));
    assert_false(proxy_env_exempts(list, "evilcorp.example", 443));
    assert_false(proxy_env_exempts(list, "git.example", 443));
    assert_false(proxy_env_exempts(list, "10.128.0.1", 80));
    assert_false(proxy_env_exempts(",.", "any.example", 80));
}

static void digests_match_the_standard(void **state)
{
    (void)state;
    struct digest digest = digest_of("abc", 3);
    assert_string_equal(digest.hex,
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

static void sleep_long(void *code)
{
    struct error err = {0};
    *(int *)code = sleep_ms(60 * MINUTE_MS, &err) < 0 ? err.code : 0;
}

static void start_a_sleeper(void *code)
{
    struct task *child = NULL;
    struct error err;
    if (task_start(&child, sleep_long, code, &err) == 0)
        task_join(child);
}

static void cancelling_a_task_ends_its_childrens_waits(void **state)
{
    (void)state;
    struct task *task = NULL;
    struct error err;
    int code = 0;
    assert_int_equal(task_start(&task, start_a_sleeper, &code, &err), 0);
    task_cancel(task);
    task_join(task);
    assert_int_equal(code, ECANCELED);
    assert_false(cancelled());
}

static void a_run_sweeps_dead_runs_folders_and_spares_live_ones(void **state)
{
    (void)state;
    char cache[] = "/tmp/glovebox-test-XXXXXX";
    assert_non_null(mkdtemp(cache));
    setenv("GLOVEBOX_CACHE", cache, 1);
    struct workdir live = {0};
    struct workdir dead = {0};
    struct workdir next = {0};
    struct error err;
    assert_int_equal(workdir_open(&live, &err), 0);
    assert_int_equal(workdir_open(&dead, &err), 0);
    cleanup_free char *link = xasprintf("%s/link", dead.path);
    assert_int_equal(symlink(live.path, link), 0);
    fd_close(&dead.lock_fd);
    assert_int_equal(workdir_open(&next, &err), 0);
    assert_int_equal(access(dead.path, F_OK), -1);
    assert_int_equal(access(live.path, F_OK), 0);
    workdir_close(&live);
    workdir_close(&dead);
    workdir_close(&next);
    assert_int_equal(folder_remove(cache, &err), 0);
}

static void lines_are_visited_with_their_numbers(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", ""}, {"a", "1:a "}, {"a\n", "1:a "}, {"\n\nbc\r\nd", "1: 2: 3:bc\r 4:d "}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_buf struct buf seen = {.max = KIB};
        text_each_line (line, cases[i][0])
            buf_printf(&seen, "%d:%.*s ", (int)line.number, (int)line.length, line.start);
        assert_string_equal(buf_text(&seen), cases[i][1]);
    }
    assert_int_equal(text_line_count("\na\n"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_visited_with_their_numbers),
        cmocka_unit_test(a_buffer_holds_its_ceiling_and_no_more),
        cmocka_unit_test(only_real_utf8_is_valid),
        cmocka_unit_test(an_escaped_line_is_never_a_command),
        cmocka_unit_test(secrets_are_hidden),
        cmocka_unit_test(json_takes_every_escape_that_the_standard_allows),
        cmocka_unit_test(no_proxy_matches_at_label_boundaries),
        cmocka_unit_test(digests_match_the_standard),
        cmocka_unit_test(cancelling_a_task_ends_its_childrens_waits),
        cmocka_unit_test(a_run_sweeps_dead_runs_folders_and_spares_live_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
