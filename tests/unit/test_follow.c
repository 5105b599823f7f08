/* Following a finding's lines from one commit to the next. */
#include "runner/finding/follow.h"
#include "tests/unit/patches.h"

#include <stdlib.h>

#define TOTAL "def total(net, tax):\n    check(net)\n    return net\n"
#define OTHER "def other(net):\n    log(net)\n    return net\n"
#define FILLER "a = 1\nb = 2\nc = 3\nd = 4\ne = 5\nf = 6\ng = 7\nh = 8\n"

struct row {
    const char *name;
    const char *before;
    int64_t first, last;
    const char *quote;
    const char *after;
    enum code_status fate;
    int64_t now_first, now_last;
};

static const struct row rows[] = {
    {"untouched", TOTAL, 3, 3, "    return net", TOTAL, CODE_SAME, 3, 3},
    {"shifted by a hunk above", FILLER TOTAL, 11, 11, "    return net", "x\ny\n" FILLER TOTAL,
     CODE_SAME, 13, 13},
    {"above a hunk", TOTAL FILLER, 3, 3, "    return net", TOTAL FILLER "x\n", CODE_SAME, 3, 3},
    {"between two hunks", FILLER TOTAL FILLER, 11, 11, "    return net",
     "x\n" FILLER TOTAL FILLER "y\n", CODE_SAME, 12, 12},
    {"respaced", "x\nreturn a/b\n", 2, 2, "return a/b", "x\n\treturn a / b\n", CODE_SAME, 2, 2},
    {"with CRLF", "x\nreturn a/b\n", 2, 2, "return a/b", "x\r\nreturn a/b\r\n", CODE_SAME, 2, 2},
    {"split by a formatter", "x\nf(a, b)\ny\n", 2, 2, "f(a, b)", "x\nf(\n  a,\n  b\n)\ny\n",
     CODE_SAME, 2, 5},
    {"joined by a formatter", "x\nf(a,\n  b)\ny\n", 3, 3, "  b)", "x\nf(a, b)\ny\n", CODE_SAME, 2,
     2},
    {"respaced among edits", "x\na/b\ny\n", 2, 2, "a/b", "u\nv\na / b\nw\n", CODE_SAME, 3, 3},
    {"a blank line within", "a\nb\n", 1, 2, "a\nb", "a\n\nb\n", CODE_SAME, 1, 3},
    {"moved with its function", TOTAL FILLER, 3, 3, "    return net", FILLER TOTAL, CODE_SAME, 11,
     11},
    {"extended", TOTAL, 3, 3, "    return net",
     "def total(net, tax):\n    check(net)\n    return net + tax\n", CODE_EDITED, 3, 3},
    {"edited, with a twin that stays", TOTAL OTHER, 3, 3, "    return net",
     "def total(net, tax):\n    check(net)\n    return 0\n" OTHER, CODE_EDITED, 3, 3},
    {"edited, with a twin that is added", TOTAL FILLER, 3, 3, "    return net",
     "def total(net, tax):\n    check(net)\n    return 0\n" FILLER OTHER, CODE_EDITED, 3, 3},
    {"a variable renamed, among new lines", "x\nsum += net * rate\ny\n", 2, 2, "sum += net * rate",
     "x\nlog()\nsum += base * rate\ndone()\ny\n", CODE_EDITED, 3, 3},
    {"code put within", "a\nb\n", 1, 2, "a\nb", "a\nguard\nb\n", CODE_EDITED, 1, 2},
    {"deleted, with a twin", TOTAL FILLER OTHER, 3, 3, "    return net", FILLER OTHER, CODE_GONE, 3,
     3},
    {"the file emptied", TOTAL, 3, 3, "    return net", "", CODE_GONE, 3, 3},
    {"no quote was stored", TOTAL, 3, 3, NULL, "x\n" TOTAL, CODE_SAME, 4, 4},
};

static void read_text(void *context, const char *path, struct buf *out)
{
    (void)path;
    buf_add_text(out, context);
}

static void lines_are_followed_through_the_diff(void **state)
{
    (void)state;
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        cleanup_free char *patch = patch_between(row->before, row->after);
        struct file_diff diff = {"old.py", "new.py", patch};
        struct follow_source source = {true, {&diff, 1}, read_text, (void *)row->after};
        CLEANUP(code_place_free)
        struct code_place place = {xstrdup("old.py"), row->first, row->last, xstrdup(row->quote)};
        enum code_status fate = follow_code(&place, &source);
        if (fate != row->fate || place.first_line != row->now_first ||
            place.last_line != row->now_last)
            fail_msg("%s: fate %d at %d to %d", row->name, fate, (int)place.first_line,
                     (int)place.last_line);
        assert_string_equal(place.path, fate == CODE_GONE ? "old.py" : "new.py");
    }
}

static void code_is_followed_into_another_file(void **state)
{
    (void)state;
    cleanup_free char *removal = patch_between(TOTAL, "");
    cleanup_free char *addition = patch_between("", OTHER TOTAL);
    struct file_diff diffs[] = {{"a.py", NULL, removal}, {NULL, "b.py", addition}};
    CLEANUP(code_place_free)
    struct code_place place = {xstrdup("a.py"), 3, 3, xstrdup("    return net")};
    assert_int_equal(
        follow_code(&place, &(struct follow_source){true, {diffs, 2}, read_text, NULL}), CODE_SAME);
    assert_string_equal(place.path, "b.py");
    assert_int_equal(place.first_line, 6);
}

static void without_the_old_commit_only_whole_lines_count(void **state)
{
    (void)state;
    static const char *const files[] = {"x\n  return  net\n", "x\n  return net + tax\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        CLEANUP(code_place_free)
        struct code_place place = {xstrdup("a.py"), 3, 3, xstrdup("return net")};
        struct follow_source source = {.read = read_text, .context = (void *)files[i]};
        assert_int_equal(follow_code(&place, &source), i ? CODE_GONE : CODE_SAME);
    }
}

static void on_the_base_only_deleted_lines_are_in_the_change(void **state)
{
    (void)state;
    cleanup_free char *patch = patch_between("guard\n" FILLER, FILLER);
    assert_true(patch_touches(patch, SIDE_BASE, 1, 1) && !patch_touches(patch, SIDE_BASE, 2, 9));
    assert_true(patch_touches(patch, SIDE_HEAD, 3, 3) && !patch_touches(patch, SIDE_HEAD, 4, 8));
}

static void only_unchanged_lines_are_renumbered(void **state)
{
    (void)state;
    static const struct {
        const char *after;
        enum side from;
        int64_t first, last;
        int64_t moved; /* the first line's new number, or 0 */
    } cases[] = {
        {"top\na\nb\n" FILLER, SIDE_BASE, 1, 2, 2},    {"top\na\nb\n" FILLER, SIDE_BASE, 8, 8, 9},
        {"top\na\nb\n" FILLER, SIDE_HEAD, 9, 9, 8},    {"top\na\nb\n" FILLER, SIDE_HEAD, 1, 1, 0},
        {"a\nb\n" FILLER "end\n", SIDE_BASE, 1, 1, 1}, {"b\n" FILLER, SIDE_BASE, 2, 3, 1},
        {"a\nnew\nb\n" FILLER, SIDE_BASE, 1, 2, 0},    {"a\n b\n" FILLER, SIDE_BASE, 1, 3, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *patch = patch_between("a\nb\n" FILLER, cases[i].after);
        int64_t first = cases[i].first;
        int64_t last = cases[i].last;
        assert_int_equal(patch_renumber(patch, cases[i].from, &first, &last) ? first : 0,
                         cases[i].moved);
        assert_int_equal(last - first, cases[i].last - cases[i].first);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_followed_through_the_diff),
        cmocka_unit_test(code_is_followed_into_another_file),
        cmocka_unit_test(without_the_old_commit_only_whole_lines_count),
        cmocka_unit_test(only_unchanged_lines_are_renumbered),
        cmocka_unit_test(on_the_base_only_deleted_lines_are_in_the_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
