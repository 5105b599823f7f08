#include "base/buf.h"
#include "runner/config/glob.h"
#include "tests/unit/unit.h"

#include <fnmatch.h>

static void follows_gitignore(void **state)
{
    (void)state;
    static const struct {
        const char *pattern;
        const char *path;
        bool matches;
    } cases[] = {
        {"*.lock", "a/b/c.lock", true},
        {"*.lock", "a.lock.txt", false},
        {"/*.c", "a/b.c", false},
        {"./src/*.c", "src/b.c", true},
        {"src/*.c", "src/a/b.c", false},
        {"src/*.c", "lib/src/b.c", false},
        {"vendor", "x/vendor/y/z", true},
        {"vendor", "vendored/z", false},
        {"vendor/", "vendor", false},
        {"vendor/", "a/vendor/b", true},
        {"vendor/**", "vendor/a/b", true},
        {"vendor/**", "vendor", false},
        {"**/gen/*.c", "gen/a.c", true},
        {"**/gen/*.c", "regen/a.c", false},
        {"a/**/b", "a/b", true},
        {"a/**/b", "a/x/y/b", true},
        {"a/**/b", "a/xb", false},
        {"docs/**.md", "docs/a/b.md", true},
        {"a?c", "a/c", false},
        {"caf?.txt", "café.txt", true},
        {"caf*??.txt", "café.txt", false},
        {"[à-ü]", "é", true},
        {"caf?", "caf\xe9", true},
        {"[!a-c].c", "d.c", true},
        {"[]].c", "].c", true},
        {"app/\\[id\\]/*", "app/[id]/page.js", true},
        {"app/(shop)/**", "app/(shop)/page.js", true},
        {"[oops", "[oops", true},
        {"", "a", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (glob_matches(cases[i].pattern, cases[i].path) != cases[i].matches)
            fail_msg("%s against %s", cases[i].pattern, cases[i].path);
}

static void the_last_match_decides(void **state)
{
    (void)state;
    cleanup_strings struct strings patterns = {0};
    assert_false(glob_list_matches(&patterns, "a"));
    strings_add(&patterns, "vendor/**");
    strings_add(&patterns, "!vendor/ours/**");
    strings_add(&patterns, "*.min.js");
    assert_true(glob_list_matches(&patterns, "vendor/a.js"));
    assert_false(glob_list_matches(&patterns, "vendor/ours/a.js"));
    assert_true(glob_list_matches(&patterns, "vendor/ours/a.min.js"));
}

static void agrees_with_fnmatch(void **state)
{
    (void)state;
    static const char *const pieces[] = {"a", "b", "a*", "?", "[ab]", "[!a]", "/a", "/*b"};
    static const char *const names[] = {"a", "b", "ab", "/a", "/b"};
    uint64_t seed = 1;
    size_t matched = 0;
    for (int round = 0; round < 20000; round++) {
        cleanup_buf struct buf pattern = {.max = KIB};
        cleanup_buf struct buf path = {.max = KIB};
        buf_add_text(&pattern, "/a");
        buf_add_text(&path, "a");
        for (uint64_t n = next_random(&seed) % 5; n > 0; n--)
            buf_add_text(&pattern, pieces[next_random(&seed) % COUNT_OF(pieces)]);
        for (uint64_t n = next_random(&seed) % 5; n > 0; n--)
            buf_add_text(&path, names[next_random(&seed) % COUNT_OF(names)]);
        bool expected = fnmatch(pattern.data + 1, path.data, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
        if (glob_matches(pattern.data, path.data) != expected)
            fail_msg("%s against %s", pattern.data, path.data);
        matched += expected;
    }
    assert_in_range(matched, 1000, 19000);
}

/* A matcher that backtracks would never end. */
static void has_no_exponential_case(void **state)
{
    (void)state;
    cleanup_buf struct buf pattern = {.max = KIB};
    cleanup_buf struct buf path = {.max = 8 * KIB};
    for (int i = 0; i < 100; i++)
        buf_add_text(&pattern, "**/*a*");
    for (int i = 0; i < 1000; i++)
        buf_add_text(&path, "aaa/");
    buf_add_char(&pattern, 'b');
    assert_false(glob_matches(pattern.data, path.data));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_gitignore),
        cmocka_unit_test(the_last_match_decides),
        cmocka_unit_test(agrees_with_fnmatch),
        cmocka_unit_test(has_no_exponential_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
