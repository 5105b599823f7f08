/* The code around a change, and what else the runner looks up for the model. */
#include "runner/common/paths.h"
#include "runner/finding/lines.h"
#include "runner/github/links.h"
#include "runner/review/context/references.h"
#include "runner/review/precedents.h"
#include "tests/unit/shown.h"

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
        CLEANUP(parsed_file_free) struct parsed_file file = {"f", .text = xstrdup(cases[i].text)};
        add_tag(&file, "f", "function", 1, 0);
        add_tag(&file, "beyond", "function", 99, 0);
        add_tag(&file, "package", "package", 1, 0);
        parsed_file_complete(&file);
        assert_int_equal(file.definitions.count, 1);
        assert_int_equal(file.definitions.items[0].last_line, cases[i].last_line);
    }
}

static void a_hunk_grows_to_its_function_but_not_to_its_class(void **state)
{
    (void)state;
    const char *base = "class A\n z\n def f\n  a\n  b\n  c\n  d\n  e\n  g\n  h\n  i\n  j\n y\n";
    const char *text =
        "class A\n z\n def f\n  a\n  b\n  c\n  d\n  e\n  NEW\n  g\n  h\n  i\n  j\n y\n";
    for (size_t room = 22; room <= 23; room++) {
        struct changed_file file = {0};
        CLEANUP(rows_free) struct rows rows = rows_between(&file, base, text);
        struct parsed_file versions[SIDE_COUNT] = {0};
        parse_python(&versions[SIDE_HEAD], "a.py", text);
        size_t allowance = room;
        excerpt_choose(&rows, versions, false, &allowance);
        excerpt_apply(&rows, &versions[SIDE_HEAD]);
        cleanup_buf struct buf out = {.max = KIB};
        rows_write(&out, &rows);
        assert_string_equal(buf_text(&out),
                            room == 22
                                ? file.patch
                                : "@@ -3,10 +3,11 @@\n  def f\n   a\n   b\n   c\n   d\n   e\n"
                                  "+  NEW\n   g\n   h\n   i\n   j\n");
        assert_int_equal(allowance, room == 22 ? 22 : 0);
        parsed_file_free(&versions[SIDE_HEAD]);
        free(file.patch);
    }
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
        CLEANUP(parsed_file_free)
        struct parsed_file parsed = {"f", .text = xstrdup(buf_text(&head))};
        for (int i = 0; i < 6; i++) {
            int first = (int)(next_random(&seed) % 150);
            add_tag(&parsed, "f", "function", first, first + (int)(next_random(&seed) % 60));
        }
        parsed_file_complete(&parsed);
        struct changed_file file = {0};
        CLEANUP(rows_free) struct rows rows = rows_between(&file, buf_text(&base), buf_text(&head));
        size_t allowance = next_random(&seed) % 1000;
        excerpt_choose(&rows, (struct parsed_file[SIDE_COUNT]){[SIDE_HEAD] = parsed},
                       round % 5 == 0, &allowance);
        excerpt_apply(&rows, &parsed);
        cleanup_buf struct buf out = {.max = 32 * KIB};
        rows_write(&out, &rows);
        assert_faithful(buf_text(&out), file.patch, buf_text(&head), SIDE_HEAD);
        assert_faithful(buf_text(&out), file.patch, buf_text(&base), SIDE_BASE);
        cleanup_free char *undone = base_text_of(&file, buf_text(&head), MIB);
        assert_true(text_starts_with(undone, buf_text(&base)));
        assert_true(text_is_blank(undone + base.length));
        free(file.patch);
    }
}

/* A new string: the references for a change to lib/shop.py. `others` are paths and texts. */
static char *references_for(const char *base, const char *head, const char *const *others,
                            size_t max)
{
    struct indexed_file indexed[8];
    struct parsed_file parsed[COUNT_OF(indexed)];
    struct searched_file searched[COUNT_OF(indexed)];
    size_t count = 0;
    for (const char *path = "lib/shop.py", *text = head; path; count++) {
        indexed[count] = indexed_file_at(path);
        indexed[count].words = vocabulary_of(text, strlen(text));
        parse_python(&parsed[count], path, text);
        searched[count] = (struct searched_file){&indexed[count], &parsed[count]};
        path = *others++;
        text = path ? *others++ : NULL;
    }
    struct changed_file file = {0};
    CLEANUP(rows_free) struct rows rows = rows_between(&file, base, head);
    struct parsed_file versions[SIDE_COUNT] = {[SIDE_HEAD] = parsed[0]};
    parse_python(&versions[SIDE_BASE], "lib/shop.py", base);
    struct names names = {0};
    names_add(&names, indexed, &rows, versions);
    names_complete(&names, &(struct word_index){indexed, count, false});
    excerpt_choose(&rows, versions, false, &(size_t){KIB});
    struct buf out = {.max = 8 * KIB};
    references_write(&out, &names, &(struct searched_files){searched, count}, max);
    assert_in_range(out.length, 0, max);
    for (size_t i = 0; i < count; i++) {
        indexed_file_free(&indexed[i]);
        parsed_file_free(&parsed[i]);
    }
    parsed_file_free(&versions[SIDE_BASE]);
    free(names.items);
    free(file.patch);
    return buf_take(&out);
}

static void references_are_what_a_change_can_reach(void **state)
{
    (void)state;
    static const struct {
        const char *base, *head, *other, *shown;
    } cases[] = {
        /* a caller, but no comment, import or longer word */
        {"def cost():\n 1\n", "def cost():\n 2\n",
         "from shop import cost\n# cost()\nrecost()\ndef pay():\n a\n b\n c\n cost()\n",
         " in pay\n7: c\n8: cost()\n"},
        /* a field's reader, but no variable of that name */
        {"def f(a):\n a.total = 1\n", "def f(a):\n a.total = 2\n", "total = 1\nprint(x.total)\n",
         " at the top level\n2: print(x.total)\n"},
        /* a setting */
        {"def f(a):\n a['retries'] = 1\n", "def f(a):\n a['retries'] = 2\n",
         "go(s.get(\"retries\"))\n", " at the top level\n1: go(s.get(\"retries\"))\n"},
        /* what the new code calls, but not its other callers */
        {"def f():\n pass\n", "def f():\n charge(1)\n", "def charge(n):\n return n\ncharge(2)\n",
         " in charge\n1: def charge(n):\n2:  return n\n"},
        /* an override */
        {"class A:\n def cost():\n  1\n", "class A:\n def cost():\n  2\n",
         "class B(A):\n def cost():\n  three\n", " in B.cost\n2: def cost():\n3:  three\n"},
        /* what was removed, in an import too */
        {"LIMIT = 1\n", "", "from shop import LIMIT\n",
         " at the top level, which uses the removed LIMIT\n1: from shop import LIMIT\n"},
        /* nothing for a change within a comment or docstring */
        {"def cost():\n \"\"\"A\n b\n \"\"\"\n", "def cost():\n \"\"\"A\n c\n \"\"\"\n", "cost()\n",
         NULL},
        /* no local variable, and nothing that is private to the file */
        {"def f():\n result = 1\n", "def f():\n result = 2\n", "result = a.result\n", NULL},
        {"def _own():\n 1\n", "def _own():\n 2\n", "_own()\n", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *found = references_for(
            cases[i].base, cases[i].head, (const char *[]){"a\nb.py", cases[i].other, NULL}, KIB);
        cleanup_free char *expected =
            cases[i].shown ? xasprintf("a\\nb.py\n%s", cases[i].shown) : xstrdup("");
        assert_string_equal(found, expected);
    }
}

static void importers_come_before_neighbours_strangers_and_tests(void **state)
{
    (void)state;
    static const char *const others[] = {
        "tests/a.py", "import shop\nunit_cost()\n", "other/b.py", "pass\nunit_cost()\n",
        "lib/ccc.py", "pass\nunit_cost()\n",        "other/d.py", "import shop\nunit_cost()\n",
        NULL};
    static const char *const order[] = {"other/d.py", "lib/ccc.py", "other/b.py", "tests/a.py"};
    for (size_t room = 0; room <= COUNT_OF(order); room++) {
        cleanup_free char *found =
            references_for("def unit_cost():\n 1\n", "def unit_cost():\n 2\n", others, 45 * room);
        for (size_t i = 0; i < COUNT_OF(order); i++)
            assert_int_equal(strstr(found, order[i]) != NULL, i < room);
    }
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
        cmocka_unit_test(references_are_what_a_change_can_reach),
        cmocka_unit_test(importers_come_before_neighbours_strangers_and_tests),
        cmocka_unit_test(tests_are_known_by_their_paths),
        cmocka_unit_test(only_this_repositorys_issues_are_linked),
        cmocka_unit_test(precedents_are_chosen_by_likeness),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
