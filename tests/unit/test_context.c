/* The code around a change, and what else the runner looks up for the model. */
#include "runner/github/links.h"
#include "runner/review/context/excerpt.h"
#include "runner/review/context/uses.h"
#include "runner/review/plan.h"
#include "runner/review/precedents.h"
#include "tests/unit/patches.h"

#include <stdlib.h>

static void add_tag(struct definitions *list, const char *name, const char *kind, int line, int end)
{
    cleanup_json json_t *tag =
        json_pack("{ss ss si si}", "name", name, "kind", kind, "line", line, "end", end);
    definitions_add_tag(list, tag);
}

static void complete(struct definitions *list, const char *text)
{
    cleanup_lines struct lines lines = lines_of_text(text);
    definitions_complete(list, &lines);
}

static void read_range(struct hunk *hunk, enum side side, const char *header)
{
    char *end;
    hunk->start[side] = strtoll(strchr(header, side == SIDE_HEAD ? '+' : '-') + 1, &end, 10);
    hunk->lines[side] = *end == ',' ? strtoll(end + 1, NULL, 10) : 1;
}

static struct changed_file file_between(const char *before, const char *after)
{
    struct changed_file file = {.kind = PATCH_TEXT, .patch = patch_between(before, after)};
    file.patch_length = strlen(file.patch);
    for (const char *line = file.patch; *line; line = strchr(line, '\n') + 1) {
        if (*line != '@')
            continue;
        struct hunk *hunk = list_add(&file.hunks);
        hunk->offset = (size_t)(line - file.patch);
        read_range(hunk, SIDE_HEAD, line);
        read_range(hunk, SIDE_BASE, line);
    }
    return file;
}

static void file_free(struct changed_file *file)
{
    free(file->patch);
    free(file->hunks.items);
}

static void a_missing_end_is_found_by_indentation(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t last_line;
    } cases[] = {
        {"function f() {\n  a\n\n  b\n}\n\nnext()\n", 5},
        {"fn f(\n    a: u8,\n) -> u8\nwhere\n    T: X,\n{\n    a\n}\nfn g() {}\n", 8},
        {"  m() {\n    a\n  }\n}\n", 3},
        {"const a = 1\nconst b = 2\n", 1},
        {"f() {\r\n\ta\r\n}\r\n\r\n", 3},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(definitions_free) struct definitions list = {0};
        add_tag(&list, "f", "function", 1, 0);
        add_tag(&list, "beyond", "function", 99, 0);
        add_tag(&list, "package", "package", 1, 0);
        complete(&list, cases[i].text);
        assert_int_equal(list.count, 1);
        assert_int_equal(list.items[0].last_line, cases[i].last_line);
    }
}

static void a_hunk_grows_to_its_function_but_not_to_its_class(void **state)
{
    (void)state;
    const char *head =
        "class A\n z\n def f\n  a\n  b\n  c\n  d\n  e\n  NEW\n  g\n  h\n  i\n  j\n y\n";
    CLEANUP(file_free)
    struct changed_file file = file_between(
        "class A\n z\n def f\n  a\n  b\n  c\n  d\n  e\n  g\n  h\n  i\n  j\n y\n", head);
    CLEANUP(definitions_free) struct definitions list = {0};
    add_tag(&list, "A", "class", 1, 14);
    add_tag(&list, "f", "member", 3, 13);
    complete(&list, head);

    cleanup_buf struct buf out = {.max = KIB};
    size_t allowance = 23;
    excerpt_write(&out, &file, head, &list, &allowance);
    assert_string_equal(buf_text(&out), "@@ -3,10 +3,11 @@\n  def f\n   a\n   b\n   c\n   d\n   e\n"
                                        "@@ -9 +9 @@\n+  NEW\n   g\n   h\n   i\n   j\n");
    assert_int_equal(allowance, 0);
    buf_truncate(&out, 0);
    allowance = 22;
    excerpt_write(&out, &file, head, &list, &allowance);
    assert_string_equal(buf_text(&out), file.patch);

    cleanup_strings struct strings names = {0};
    definitions_changed(&names, &list, file.patch, SIDE_HEAD);
    assert_int_equal(names.count, 1);
    assert_string_equal(names.items[0], "f");
}

/* Each line stands once, under its true number, and the changed ones are the patch's. */
static void assert_faithful(const char *excerpt, const char *patch, const char *text,
                            enum side side)
{
    cleanup_lines struct lines shown = lines_of_patch(excerpt, side);
    cleanup_lines struct lines plain = lines_of_patch(patch, side);
    cleanup_lines struct lines file = lines_of_text(text);
    int64_t last = 0;
    int64_t changed = 0;
    list_each (line, &shown) {
        assert_in_range(line->number, last + 1, file.count);
        last = line->number;
        assert_int_equal(line->length, file.items[last - 1].length);
        assert_memory_equal(line->text, file.items[last - 1].text, line->length);
        changed += line->block ? line->number : 0;
    }
    list_each (line, &plain)
        changed -= line->block ? line->number : 0;
    assert_int_equal(changed, 0);
}

static void any_excerpt_is_a_true_diff(void **state)
{
    (void)state;
    uint64_t seed = 14;
    for (int round = 0; round < 500; round++) {
        cleanup_buf struct buf base = {.max = 8 * KIB};
        cleanup_buf struct buf head = {.max = 8 * KIB};
        for (uint64_t line = next_random(&seed) % 150; line > 0; line--) {
            uint64_t roll = next_random(&seed) % 40;
            const char *end = line == 1 && round % 3 == 0 ? "" : "\n";
            if (roll != 0)
                buf_printf(&base, "line %d%s", (int)line, end);
            if (roll != 1)
                buf_printf(&head, "%s %d%s", roll == 2 ? "edited" : "line", (int)line, end);
        }
        CLEANUP(definitions_free) struct definitions list = {0};
        for (int i = 0; i < 6; i++) {
            int first = (int)(next_random(&seed) % 150);
            add_tag(&list, "f", "function", first, first + (int)(next_random(&seed) % 60));
        }
        complete(&list, buf_text(&head));
        CLEANUP(file_free)
        struct changed_file file = file_between(buf_text(&base), buf_text(&head));
        cleanup_buf struct buf out = {.max = 32 * KIB};
        size_t allowance = next_random(&seed) % 1000;
        excerpt_write(&out, &file, buf_text(&head), &list, &allowance);
        assert_faithful(buf_text(&out), file.patch, buf_text(&head), SIDE_HEAD);
        assert_faithful(buf_text(&out), file.patch, buf_text(&base), SIDE_BASE);
    }
}

static void uses_are_whole_words_outside_the_hunks(void **state)
{
    (void)state;
    cleanup_json json_t *uses = uses_new();
    uses_watch(uses, "count");
    uses_watch(uses, "id");
    const char *head = "count()\n2\n3\n4\n5\n  a.count + count\r\n";
    CLEANUP(file_free)
    struct changed_file file = file_between("old\n2\n3\n4\n5\n  a.count + count\r\n", head);
    uses_search(uses, "own.py", head, &file, &(struct definitions){0});
    uses_search(uses, "a\nb.py", "recount count_all id\ncount\ncount\ncount\ncount", NULL,
                &(struct definitions){0});
    cleanup_buf struct buf out = {.max = KIB};
    uses_describe(&out, uses, "count", 2);
    uses_describe(&out, uses, "id", 2);
    assert_string_equal(
        buf_text(&out),
        "`count`:\n  own.py:6: a.count + count\n  a\\nb.py:2: count\n  and 3 more\n");
}

static void tests_are_known_by_their_paths(void **state)
{
    (void)state;
    static const char *const tests[] = {"tests/a.py",
                                        "a/test_b.py",
                                        "a_test.go",
                                        "src/a.spec.ts",
                                        "src/test/java/A.java",
                                        "lib/FooTest.kt",
                                        "test.js",
                                        "t/1.t",
                                        "a/__snapshots__/b.snap",
                                        "spec/a_spec.rb"};
    static const char *const others[] = {"src/latest.py", "contest/a.c", "inspect.js",
                                         "src/testing.go", "attest.rs"};
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        assert_true(path_is_test(tests[i]));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(path_is_test(others[i]));
}

static void only_this_repositorys_issues_are_linked(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t numbers[LINKED_ISSUES_MAX];
    } cases[] = {
        {"See #1 and GH-2. Fixes: #3, #1 (#4)", {3, 1, 2}},
        {"Octo/Project#5 other/project#6 a#8 &#39; #7 #12ab", {5}},
        {"https://git.example.com/octo/project/issues/9#issuecomment-1", {9}},
        {"https://git.example.com/octo/secret/issues/9 https://example.org/octo/project/issues/9",
         {0}},
        {"<!-- such as\nFixes #123 --> closes #2", {2}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct issue_links links =
            issue_links_in(cases[i].text, "https://git.example.com", "octo/project", 7);
        assert_memory_equal(links.numbers, cases[i].numbers, sizeof links.numbers);
    }
}

static void precedents_are_chosen_by_likeness(void **state)
{
    (void)state;
    static const char *const texts[][2] = {
        {"The lock is not released", "When the write fails, then this returns with the lock."},
        {"Negative sizes are accepted", "A caller can pass anything."},
        {"A negative page size is not rejected", "With a negative size, the loop never ends."},
    };
    struct precedent items[COUNT_OF(texts)] = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        items[i] = (struct precedent){.title = (char *)texts[i][0], .body = (char *)texts[i][1]};
    struct finding finding = {.path = (char *)"a.c",
                              .title = (char *)"A negative chunk size is not rejected",
                              .body =
                                  (char *)"When the size is negative, then this loop never ends."};
    struct relevant_precedents chosen =
        precedents_for(&(struct precedents){items, COUNT_OF(items)}, &finding);
    assert_int_equal(chosen.count, 2);
    assert_ptr_equal(chosen.items[0], &items[2]);
    assert_ptr_equal(chosen.items[1], &items[1]);
    assert_int_equal(precedents_for(&(struct precedents){0}, &finding).count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_end_is_found_by_indentation),
        cmocka_unit_test(a_hunk_grows_to_its_function_but_not_to_its_class),
        cmocka_unit_test(any_excerpt_is_a_true_diff),
        cmocka_unit_test(uses_are_whole_words_outside_the_hunks),
        cmocka_unit_test(tests_are_known_by_their_paths),
        cmocka_unit_test(only_this_repositorys_issues_are_linked),
        cmocka_unit_test(precedents_are_chosen_by_likeness),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
