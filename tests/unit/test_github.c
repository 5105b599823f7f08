#include "base/embed.h"
#include "base/text.h"
#include "runner/github/anchor.h"
#include "runner/github/marker.h"
#include "runner/github/state.h"
#include "runner/github/target.h"
#include "tests/unit/unit.h"

#include <inttypes.h>

/* Comments like this one are on people's pull requests. Never edit it. */
EMBED_TEXT(stored_version_1, "tests/fuzz/corpus/state/version-1");

static void read_state(struct comment_state *out, const char *comment)
{
    struct error err;
    cleanup_marker struct marker marker = {0};
    assert_true(marker_read(&marker, comment));
    assert_int_equal(state_from_json(out, marker.data, &err), 0);
}

static void a_stored_version_1_is_still_read(void **unused)
{
    (void)unused;
    CLEANUP(state_free) struct comment_state state = {0};
    read_state(&state, stored_version_1);
    assert_int_equal(state.last_report.status, STATUS_COMPLETE);
    assert_int_equal(state.replies_through, 5000000042);
    assert_true(strings_contain(&state.patch_ids, "00112233aabbccdd"));
    const struct finding *open =
        posted_finding_with_id(&state.last_report.findings, "0123456789abcdef");
    assert_true(finding_is_open(open));
    assert_string_equal(open->quote, "a\nb");
    assert_string_equal(open->expect, "3-4h");
    assert_int_equal(open->evidence, EVIDENCE_REGRESSION);
    assert_int_equal(
        posted_finding_with_id(&state.last_report.findings, "fedcba9876543210")->standing,
        STANDING_DISMISSED);
}

static void a_marker_counts_only_at_the_start(void **unused)
{
    (void)unused;
    static const char *const others[] = {
        NULL,
        "",
        "> <!-- glovebox:summary v1 a b - -->",
        "\n<!-- glovebox:summary v1 a b - -->",
        "<!-- glovebox:summary v1 a b -",
        "<!-- glovebox:summary v0 a b - -->",
        "<!-- glovebox:summary v1 a/b c - -->",
        "<!-- glovebox:details -->",
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(marker_read(&(struct marker){0}, others[i]));
    cleanup_marker struct marker newer = {0};
    assert_true(marker_read(&newer, "<!-- glovebox:finding v2 a 12ab whatever -->\r\nText"));
    assert_string_equal(newer.key, "12ab");
    assert_null(newer.data);
}

static char *noise(uint64_t *seed, size_t words)
{
    struct buf text = {.max = MIB};
    while (words--)
        buf_printf(&text, "%016" PRIx64, next_random(seed));
    return buf_take(&text);
}

/* Stores that many findings and files in 32 KiB, and reads them back. */
static void store_and_read(struct comment_state *out, size_t findings, size_t files)
{
    uint64_t seed = 1;
    CLEANUP(state_free) struct comment_state state = {0};
    while (findings--)
        *list_add(&state.last_report.findings) = (struct finding){.id = noise(&seed, 1),
                                                                  .path = xstrdup("a.c"),
                                                                  .quote = noise(&seed, 2),
                                                                  .title = noise(&seed, 2),
                                                                  .body = noise(&seed, 100),
                                                                  .reproducer = noise(&seed, 20)};
    while (files--)
        *list_add(&state.patch_ids) = noise(&seed, 1);
    cleanup_free char *line = state_marker(&state, NULL, "default", "run", 32 * KIB);
    assert_in_range(strlen(line), 1, 32 * KIB);
    read_state(out, line);
}

static void a_full_state_loses_the_cheapest_first(void **unused)
{
    (void)unused;
    struct comment_state state;
    store_and_read(&state, 10, 100);
    assert_int_equal(strlen(state.last_report.findings.items[9].body), 1600);
    assert_int_equal(state.patch_ids.count, 100);
    state_free(&state);

    store_and_read(&state, 30, 4000);
    assert_int_equal(strlen(state.last_report.findings.items[29].reproducer), 320);
    assert_in_range(state.patch_ids.count, 500, 3999);
    state_free(&state);

    store_and_read(&state, 300, 4000);
    assert_int_equal(state.last_report.findings.count, 300);
    assert_non_null(state.last_report.findings.items[299].quote);
    assert_in_range(state.patch_ids.count, 100, 3999);
    state_free(&state);

    store_and_read(&state, 2000, 0);
    assert_in_range(state.last_report.findings.count, 200, 1999);
    state_free(&state);
}

static void data_that_inflates_too_far_is_not_stored(void **unused)
{
    (void)unused;
    cleanup_free char *spaces = xasprintf("%*s", (int)MARKER_JSON_MAX, "");
    cleanup_json json_t *data = json_string(spaces);
    char word[] = "a";
    assert_null(marker_write(&(struct marker){MARKER_SUMMARY, word, word, data}, SIZE_MAX));
}

static void assert_anchor(enum side side, int64_t start, int64_t end, int64_t expected_start,
                          int64_t expected_end)
{
    static const char patch[] = "@@ -1,4 +1,3 @@\n a\n-b\n-c\n+d\r\n e\n"
                                "@@ -20,2 +19,4 @@ f()\n f\n-g\n\\ No newline at end of file\n"
                                "+g\n+h\n+@@ -1 +99 @@";
    struct anchor anchor = {0};
    struct finding finding = {.side = side, .start_line = start, .line = end};
    assert_int_equal(anchor_find(&anchor, patch, &finding), expected_end != 0);
    assert_int_equal(anchor.start_line, expected_start);
    assert_int_equal(anchor.line, expected_end);
}

static void an_anchor_stays_in_one_hunk(void **unused)
{
    (void)unused;
    assert_anchor(SIDE_HEAD, 2, 2, 2, 2);
    assert_anchor(SIDE_HEAD, 1, 9, 1, 3);
    assert_anchor(SIDE_HEAD, 3, 21, 19, 21);
    assert_anchor(SIDE_HEAD, 4, 18, 0, 0);
    assert_anchor(SIDE_HEAD, 99, 99, 0, 0);
    assert_anchor(SIDE_BASE, 1, 4, 2, 3);
    assert_anchor(SIDE_BASE, 20, 20, 0, 0);
    assert_anchor(SIDE_BASE, 21, 21, 21, 21);
}

static void commands_are_read_as_people_type_them(void **unused)
{
    (void)unused;
    static const struct {
        const char *comment;
        enum command_kind kind;
        const char *argument;
    } cases[] = {
        {"/glovebox review", COMMAND_REVIEW, ""},
        {" \r\n/GloveBox   FULL please\r\n", COMMAND_FULL, "please\r\n"},
        {"/glovebox ask\nWhy?", COMMAND_ASK, "Why?"},
        {"/glovebox Dismiss 12ab34", COMMAND_DISMISS, "12ab34"},
        {"/glovebox ask ", COMMAND_HELP, ""},
        {"/glovebox Help", COMMAND_HELP, ""},
        {"/glovebox reviewer", COMMAND_UNKNOWN, "reviewer"},
        {"/gloveboxes review", COMMAND_NONE, "/gloveboxes review"},
        {"> /glovebox full", COMMAND_NONE, "> /glovebox full"},
        {NULL, COMMAND_NONE, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *argument = NULL;
        assert_int_equal(command_parse(cases[i].comment, &argument), cases[i].kind);
        assert_string_equal(argument, cases[i].argument);
    }
}

static void a_repository_name_cannot_change_a_url(void **unused)
{
    (void)unused;
    static const char *const bad[] = {NULL,   "a",    "a/",    "/b",   "a/b/c",
                                      "../b", "a/..", "a/b?x", "a/b c"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(is_repository_name(bad[i]));
    assert_true(is_repository_name("Octo_corp-1/.github"));
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_version_1_is_still_read),
        cmocka_unit_test(a_marker_counts_only_at_the_start),
        cmocka_unit_test(a_full_state_loses_the_cheapest_first),
        cmocka_unit_test(data_that_inflates_too_far_is_not_stored),
        cmocka_unit_test(an_anchor_stays_in_one_hunk),
        cmocka_unit_test(commands_are_read_as_people_type_them),
        cmocka_unit_test(a_repository_name_cannot_change_a_url),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
