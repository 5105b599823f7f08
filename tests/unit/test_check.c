/* Comparing a check's runs, and finding the scripts that define it. */
#include "base/text.h"
#include "runner/report/comparison.h"
#include "runner/workbench/check_scripts.h"
#include "tests/unit/unit.h"

/* The tables leave out the runs that are not made. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define TAP(a, b) "TAP version 13\n1..3\n" a " 1 - a\n" b " 2 - b\nok 3 - c\n"
#define GO_STOPS                                                                                   \
    "--- FAIL: T (0.00s)\n    --- FAIL: T/a (0.00s)\n        testing.go:1: test executed "         \
    "panic(nil) or runtime.Goexit: "                                                               \
    "subtest may have called FailNow on a parent test\nFAIL\nFAIL\tp\t0.1s\nok  \tq\t0.1s\n"
#define GO_LAST                                                                                    \
    "=== RUN   U\n--- PASS: U (0.00s)\n=== RUN   T\n=== RUN   T/a\n--- FAIL: T (0.00s)\n    --- "  \
    "FAIL: T/a (0.00s)\nFAIL\nFAIL\tp\t0.1s\n"
#define OK "ok"
#define NO "not ok"

struct run {
    enum attempt_ending ending;
    int64_t exit;
    const char *output;
    const char *obstacle;
    bool lacks_files;
};

#define EXITS(...)                                                                                 \
    {                                                                                              \
        .ending = ATTEMPT_EXITED, .exit = __VA_ARGS__                                              \
    }
#define MISSING(exit)                                                                              \
    EXITS(exit, .output = "cargo: command not found", .obstacle = "`cargo` was not found")
#define TIMED_OUT                                                                                  \
    {                                                                                              \
        .ending = ATTEMPT_TIMED_OUT, .output = ""                                                  \
    }
#define LOST                                                                                       \
    {                                                                                              \
        .ending = ATTEMPT_ABORTED, .obstacle = "the VM crashed"                                    \
    }
#define PRINTS(exit, text) EXITS(exit, .output = text)

static const struct row {
    const char *name;
    enum check_status result;
    const char *tests; /* broken/already failing/fixed/flaky */
    struct run head, base, again, base_again;
} rows[] = {
    {"passes", CHECK_PASSED, "///", .head = PRINTS(0, TAP(OK, OK))},
    {"no test runs", CHECK_INCONCLUSIVE, "///", PRINTS(0, "TAP version 13\n1..0\n"),
     .base = PRINTS(0, "TAP version 13\n1..0\n")},
    {"a tool finds no test", CHECK_INCONCLUSIVE, "///",
     .head = PRINTS(0, "No tests were found!!!\n")},
    {"Go finds no test", CHECK_INCONCLUSIVE, "///",
     .head = PRINTS(0, "?   \ta\t[no test files]\nok  \tb\t0.1s [no tests to run]\n")},
    {"Go finds tests in one package", CHECK_PASSED, "///",
     .head = PRINTS(0, "?   \ta\t[no test files]\nok  \tb\t0.1s\n")},
    {"Gradle finds no test", CHECK_INCONCLUSIVE, "///",
     .head = PRINTS(0, "> Task :test NO-SOURCE\nBUILD SUCCESSFUL in 1s\n")},
    {"every test fails on both sides", CHECK_INCONCLUSIVE, "/a//",
     PRINTS(1, "1..1\nnot ok 1 - a\n"), .base = PRINTS(1, "1..1\nnot ok 1 - a\n")},
    {"the tool dies at its start", CHECK_INCONCLUSIVE, "///", PRINTS(1, "> jest\nno DATABASE_URL"),
     .base = PRINTS(1, "> jest\nno DATABASE_URL")},
    {"both sides stop halfway", CHECK_INCONCLUSIVE, "///", PRINTS(0, "1..2\nok 1 - a\n"),
     .base = PRINTS(0, "1..2\nok 1 - a\n")},
    {"a harness that prints no plan", CHECK_PASSED, "///", PRINTS(0, "ok 1 - a\nok 2 - b\n"),
     .base = PRINTS(0, "ok 1 - a\n")},
    {"a pipe hides a failed build", CHECK_INCONCLUSIVE, "///",
     PRINTS(0, "make: *** [M:1: a] Error 1\n"), .base = PRINTS(0, "")},
    {"a pipe hides a failure with no name", CHECK_BROKEN, "///",
     PRINTS(0, "1 failed, 1 passed in 0.1s\n"), .base = PRINTS(0, "2 passed in 0.1s\n")},
    {"the base's VM is lost beside a pass", CHECK_INCONCLUSIVE, "///", PRINTS(0, ""), .base = LOST},
    {"the base flakes", CHECK_BROKEN, "b///", PRINTS(1, TAP(OK, NO)), PRINTS(1, TAP(OK, NO)),
     PRINTS(1, TAP(OK, NO)), PRINTS(0, TAP(OK, OK))},
    {"the base flakes beside an old failure", CHECK_BROKEN, "b/a//", PRINTS(1, TAP(NO, NO)),
     PRINTS(1, TAP(NO, NO)), PRINTS(1, TAP(NO, NO)), PRINTS(1, TAP(NO, OK))},
    {"a random name", CHECK_BROKEN, "t qwe///", PRINTS(1, "1..1\nnot ok 1 - t qwe\n"),
     PRINTS(0, "1..1\nok 1 - t asd\n"), PRINTS(1, "1..1\nnot ok 1 - t zxc\n")},
    {"an old failure moves", CHECK_ALREADY_BROKEN, "/new.py::x//",
     PRINTS(1, "1..2\nok 1 - a\nnot ok 2 - new.py::x\n"),
     .base = PRINTS(1, "1..2\nok 1 - a\nnot ok 2 - old.py::x\n")},
    {"a row comes before an old failure", CHECK_ALREADY_BROKEN, "/r[2]//",
     PRINTS(1, "1..3\nok 1 - r[0]\nok 2 - r[1]\nnot ok 3 - r[2]\n# 5 != 6\n"),
     .base = PRINTS(1, "1..2\nok 1 - r[0]\nnot ok 2 - r[1]\n# 5 != 6\n")},
    {"a row comes before two old failures", CHECK_ALREADY_BROKEN, "/r2r3//",
     PRINTS(1, "1..3\nok 1 - r1\nnot ok 2 - r2\n# 5 != 6\nnot ok 3 - r3\n# 7 != 8\n"),
     .base = PRINTS(1, "1..2\nnot ok 1 - r1\n# 5 != 6\nnot ok 2 - r2\n# 7 != 8\n")},
    {"a new row takes an old failure's name", CHECK_BROKEN, "r1/r2//",
     PRINTS(1, "1..3\nok 1 - a\nnot ok 2 - r1\n# 8 != 9\nnot ok 3 - r2\n# 5 != 6\n"),
     .base = PRINTS(1, "1..2\nok 1 - a\nnot ok 2 - r1\n# 5 != 6\n")},
    {"a row with no message", CHECK_INCONCLUSIVE, "//r1/",
     PRINTS(1, "1..2\nok 1 - r1\nnot ok 2 - r2\n"), .base = PRINTS(1, "1..1\nnot ok 1 - r1\n")},
    {"a script lacks a variable", CHECK_INCONCLUSIVE, "///", PRINTS(1, "KeyError: 'DATABASE_URL'"),
     .base = PRINTS(1, "KeyError: 'DATABASE_URL'")},
    {"the last subtest fails", CHECK_INCONCLUSIVE, "/p.T/a//", PRINTS(1, GO_LAST),
     .base = PRINTS(1, GO_LAST)},
    {"a new row fails otherwise", CHECK_BROKEN, "r[2]//r[1]/",
     PRINTS(1, "1..3\nok 1 - r[0]\nok 2 - r[1]\nnot ok 3 - r[2]\n# 7 != 8\n"),
     .base = PRINTS(1, "1..2\nok 1 - r[0]\nnot ok 2 - r[1]\n# 5 != 6\n")},
    {"a subtest stops its parent", CHECK_INCONCLUSIVE, "/p.T/a//", PRINTS(1, GO_STOPS),
     .base = PRINTS(1, GO_STOPS)},
    {"broken", CHECK_BROKEN, "///", PRINTS(1, "no"), PRINTS(0, ""), PRINTS(1, "no")},
    {"no program", CHECK_NOT_RUN, "///", MISSING(127), .base = MISSING(127)},
    {"no program, in a script", CHECK_NOT_RUN, "///", MISSING(2), .base = MISSING(2)},
    {"no program, behind a pipe", CHECK_INCONCLUSIVE, "///", .head = MISSING(0)},
    {"127 with no message", CHECK_NOT_RUN, "///", PRINTS(127, ""), .base = PRINTS(127, "")},
    {"the change deletes the script", CHECK_BROKEN, "///", MISSING(127), PRINTS(0, ""),
     MISSING(127)},
    {"a second test breaks", CHECK_BROKEN, "b/a//", PRINTS(1, TAP(NO, NO)), PRINTS(1, TAP(NO, OK)),
     PRINTS(1, TAP(NO, NO))},
    {"one is fixed and one breaks", CHECK_BROKEN, "b//a/", PRINTS(1, TAP(OK, NO)),
     PRINTS(1, TAP(NO, OK)), PRINTS(1, TAP(OK, NO))},
    {"the same test fails", CHECK_ALREADY_BROKEN, "/a//", PRINTS(1, TAP(NO, OK)),
     .base = PRINTS(1, TAP(NO, OK))},
    {"fewer tests run", CHECK_INCONCLUSIVE, "/a//",
     PRINTS(1, "TAP version 13\n1..1\nnot ok 1 - a\n"), .base = PRINTS(1, TAP(NO, OK))},
    {"a pipe hides the exit code", CHECK_BROKEN, "b///", PRINTS(0, TAP(OK, NO)),
     PRINTS(0, TAP(OK, OK)), PRINTS(0, TAP(OK, NO))},
    {"flaky", CHECK_PASSED, "///b", PRINTS(1, TAP(OK, NO)), PRINTS(0, TAP(OK, OK)),
     PRINTS(0, TAP(OK, OK))},
    {"flaky beside an old failure", CHECK_ALREADY_BROKEN, "/a//b", PRINTS(1, TAP(NO, NO)),
     PRINTS(1, TAP(NO, OK)), PRINTS(1, TAP(NO, OK))},
    {"flaky beside a broken one", CHECK_BROKEN, "a///b", PRINTS(1, TAP(NO, NO)),
     PRINTS(0, TAP(OK, OK)), PRINTS(1, TAP(NO, OK))},
    {"another test each time", CHECK_INCONCLUSIVE, "///a", PRINTS(1, TAP(NO, OK)),
     PRINTS(0, TAP(OK, OK)), PRINTS(1, TAP(OK, NO))},
    {"the second run is lost", CHECK_BROKEN, "b///", PRINTS(1, TAP(OK, NO)), PRINTS(0, TAP(OK, OK)),
     LOST},
    {"no names, the same failure", CHECK_ALREADY_BROKEN, "///", PRINTS(1, "a (0.1s)"),
     .base = PRINTS(1, "a (0.3s)")},
    {"no names, another failure", CHECK_INCONCLUSIVE, "///", PRINTS(1, "a\nb"),
     .base = PRINTS(1, "a")},
    {"the tests no longer start", CHECK_BROKEN, "///", PRINTS(1, "SyntaxError"),
     PRINTS(1, TAP(NO, OK)), PRINTS(1, "SyntaxError")},
    {"a later command is missing", CHECK_NOT_RUN, "/a//",
     EXITS(127, .output = TAP(NO, OK), .obstacle = "x"), .base = PRINTS(127, TAP(NO, OK))},
    {"hangs on both sides", CHECK_NOT_RUN, "///", TIMED_OUT, .base = TIMED_OUT},
    {"hangs on the head", CHECK_BROKEN, "///", TIMED_OUT, PRINTS(0, ""), TIMED_OUT},
    {"hangs on the base", CHECK_INCONCLUSIVE, "///", PRINTS(1, ""), .base = TIMED_OUT},
    {"the head's VM is lost", CHECK_NOT_RUN, "///", .head = LOST},
    {"the base's VM is lost", CHECK_INCONCLUSIVE, "///", PRINTS(1, "no"), .base = LOST},
    {"a new check that fails", CHECK_BROKEN, "///", PRINTS(1, "no"),
     EXITS(127, .output = "", .lacks_files = true), PRINTS(1, "no")},
};

static struct check_attempt attempt_of(const struct run *run)
{
    struct check_attempt attempt = {run->ending, run->exit, xstrdup(run->output),
                                    xstrdup(run->obstacle), .lacks_files = run->lacks_files};
    if (run->output)
        results_from_output(&attempt.tests, run->output, strlen(run->output));
    return attempt;
}

static char *names_in(const struct test_names *tests)
{
    const struct strings *lists[] = {&tests->broken, &tests->already_failing, &tests->fixed,
                                     &tests->flaky};
    struct buf text = {.max = KIB};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        buf_add_text(&text, i ? "/" : "");
        list_each (name, lists[i])
            buf_add_text(&text, *name);
    }
    return buf_take(&text);
}

static void the_sides_are_compared(void **state)
{
    (void)state;
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        CLEANUP(check_runs_free)
        struct check_runs runs = {.head = attempt_of(&row->head),
                                  .base = attempt_of(&row->base),
                                  .head_again = attempt_of(&row->again),
                                  .base_again = attempt_of(&row->base_again)};
        CLEANUP(check_result_free) struct check_result check = {.name = xstrdup("c")};
        check_classify(&check, &runs, NULL);
        cleanup_free char *names = names_in(&check.tests);
        if (check.result != row->result || !text_equal(names, row->tests))
            fail_msg("%s: %s %s (%s)", row->name, check_status_names[check.result], names,
                     text_or(check.reason, ""));

        cleanup_json json_t *json = record_to_json(&check_type, &check);
        CLEANUP(check_result_free) struct check_result stored = {0};
        struct error err;
        assert_int_equal(record_from_json(&check_type, &stored, json, &err), 0);
        assert_int_equal(stored.result, row->result);
    }
}

static void a_run_that_stops_early_is_never_already_broken(void **state)
{
    (void)state;
    cleanup_attempt struct check_attempt both =
        attempt_of(&(struct run)PRINTS(1, "TAP version 13\n1..3\nok 1 - a\nnot ok 2 - b\n"));
    CLEANUP(check_result_free) struct check_result check = {0};
    check_classify(&check, &(struct check_runs){.head = both, .base = both}, NULL);
    assert_int_equal(check.result, CHECK_INCONCLUSIVE);
}

#define T(name) "ok - " name "\n"
#define F(name) "not ok - " name "\n"
#define S(name) "ok - " name " # SKIP\n"
#define TWO(a, b) "TAP version 13\n" a b "1..2\n"
#define ONE(a) "TAP version 13\n" a "1..1\n"
#define COUNTS(text) "===== " text " in 0.1s =====\n"
#define FULL_FAILS                                                                                 \
    "= short test summary info =\nFAILED t.py::test_full - no\n" COUNTS("1 failed, 1 passed")

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order suits the rows. */
static const struct {
    const char *name;
    bool is_clean;
    const char *tests; /* missing/changed */
    const char *base, *head, *old;
    const char *patch;
    bool may_disable;
} losses[] = {
    {"deleted", false, "full/", TWO(T("a"), T("full")), ONE(T("a")), .old = TWO(T("a"), F("full"))},
    {"skipped", false, "full/", TWO(T("a"), T("full")), TWO(T("a"), S("full")),
     .old = TWO(T("a"), F("full"))},
    {"deleted, and its old version cannot run", false, "full/", TWO(T("a"), T("full")),
     .head = ONE(T("a"))},
    {"deleted, and it still passes", true, "full/", TWO(T("a"), T("full")), ONE(T("a")),
     .old = TWO(T("a"), T("full"))},
    {"replaced by another test", false, "pages full/", TWO(T("a"), T("pages full")),
     TWO(T("a"), T("pages empty")), .old = TWO(T("a"), F("pages full"))},
    {"a changed expectation", true, "/full", TWO(T("a"), T("full")), TWO(T("a"), T("full")),
     .old = TWO(T("a"), F("full"))},
    {"an expectation in the name", true, "gives 2/gives 2", TWO(T("a"), T("gives 2")),
     TWO(T("a"), T("gives 3")), .old = TWO(T("a"), F("gives 2"))},
    {"a sibling in another place", false, "error 404/", ONE(T("error 404")), ONE(T("error 500")),
     ONE(F("error 404")), "@@\n-check error 404\n same\n+check error 500\n"},
    {"renamed with its function", true, "TestFoo/", ONE(T("TestFoo")), ONE(T("TestBar")),
     .patch = "@@\n-func TestFoo() {\n-  Foo(2)\n+func TestBar() {\n+  Bar(2)\n"},
    {"replaced in its place", false, "TestFoo/", ONE(T("TestFoo")), ONE(T("TestBar")),
     ONE(F("TestFoo")), "@@\n-func TestFoo() {\n-  Foo(2)\n+func TestBar() {\n+  Bar(2)\n"},
    {"a second task", true, "/", "a:test: 1..1\na:test: ok 1 - t\n",
     .head = "a:test: 1..1\na:test: ok 1 - t\nb:test: 1..1\nb:test: ok 1 - u\n"},
    {"counted: out of the pattern", false, "t.py::test_full/", COUNTS("2 passed"),
     COUNTS("2 passed"), FULL_FAILS,
     "@@\n-def test_full():\n+def _test_full():\n same\n+def test_new():\n"},
    {"counted: a row is removed", false, "t.py::test_full/", COUNTS("2 passed"), COUNTS("2 passed"),
     FULL_FAILS, "@@\n-  (20, 2),\n same\n+def test_new():\n"},
    {"counted: changed beside a deletion", true, "/t.py::test_full", COUNTS("2 passed"),
     COUNTS("1 passed"), FULL_FAILS, "@@\n-  assert 2\n+  assert 3\n same\n-def test_other():\n"},
    {"an uncounted test beside a tool", false, "/", COUNTS("2 passed"), COUNTS("2 passed"),
     COUNTS("2 passed") "wrong", .may_disable = true},
    {"moved", true, "a::full/", ONE(T("a::full")), .head = ONE(T("b::full"))},
    {"a common title in another suite", false, "b > works/", TWO(T("a > works"), T("b > works")),
     TWO(T("a > works"), T("c > works")), .old = TWO(T("a > works"), F("b > works"))},
    {"a row that a later one replaces", false, "r[1]r[0]/", TWO(T("r[0]"), T("r[1]")),
     ONE(T("r[0]")), .old = TWO(F("r[0]"), T("r[1]"))},
    {"renamed in a source file", true, "m::it_works/", ONE(T("m::it_works")), ONE(T("m::adds")),
     .patch = "@@\n-fn it_works() {\n+fn adds() {\n body\n"},
    {"replaced in a source file", false, "m::it_works/", ONE(T("m::it_works")), ONE(T("m::adds")),
     .patch = "@@\n-fn it_works() {\n-f(1)\n+fn adds() {\n+f(2)\n"},
    {"counted: deleted", false, "t.py::test_full/", COUNTS("2 passed"), COUNTS("1 passed"),
     .old = FULL_FAILS},
    {"counted: skipped beside a new test", false, "t.py::test_full/", COUNTS("2 passed"),
     COUNTS("2 passed, 1 skipped"), .old = FULL_FAILS},
    {"counted: replaced", false, "t.py::test_full/", COUNTS("2 passed"), COUNTS("2 passed"),
     FULL_FAILS, .patch = "@@\n-def test_full():\n-  a\n+def test_other():\n+  b\n"},
    {"counted: replaced, and the old version does not load", false, "/", COUNTS("2 passed"),
     COUNTS("2 passed"), COUNTS("1 failed"),
     .patch = "@@\n-def test_full():\n-  f(1)\n+def test_other():\n+  f(2)\n"},
    {"counted: edited, and the old version does not load", true, "/", COUNTS("2 passed"),
     COUNTS("2 passed"), COUNTS("1 failed"),
     .patch = "@@\n-def test_full(a):\n-  old\n+def test_full(b):\n+  new\n"},
    {"counted: deselected beside a new test", false, "/", COUNTS("2 passed"),
     .head = COUNTS("2 passed, 1 deselected")},
    {"counted: changed", true, "/t.py::test_full", COUNTS("2 passed"), COUNTS("2 passed"),
     FULL_FAILS, .patch = "@@\n-  assert 2\n+  assert 3\n"},
    {"counted: deleted, and it still passes", true, "/", COUNTS("2 passed"), COUNTS("1 passed"),
     .old = COUNTS("2 passed")},
    {"counted: skipped from elsewhere", false, "/", COUNTS("2 passed"),
     COUNTS("1 passed, 1 skipped"), .old = COUNTS("1 passed, 1 skipped")},
    {"silent: changed", true, "/t.py", "", "", .old = "wrong"},
    {"silent: shortened", false, "/", "", "", "wrong", .may_disable = true},
    {"silent: shortened, and it still passes", true, "/", "", "", "", .may_disable = true},
};

static struct check_attempt printing(const char *output)
{
    bool fails =
        output && (strstr(output, "not ok") || strstr(output, "failed") || strstr(output, "wrong"));
    return output ? attempt_of(&(struct run)PRINTS(fails, output)) : (struct check_attempt){0};
}

static void a_test_that_has_gone_is_accounted_for(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        CLEANUP(check_runs_free)
        struct check_runs runs = {.head = printing(losses[i].head),
                                  .base = printing(losses[i].base),
                                  .old = {printing(losses[i].old)}};
        CLEANUP(test_edits_free)
        struct test_edits edits = {.rewrites = true, .may_disable = losses[i].may_disable};
        *list_add(&edits.files) = (struct test_file_edit){"t.py", "t.py"};
        test_edits_add_patch(&edits, text_or(losses[i].patch, ""), true);
        CLEANUP(check_result_free) struct check_result check = {0};
        check_classify(&check, &runs, &edits);
        cleanup_buf struct buf names = {.max = KIB};
        list_each (name, &check.tests.missing)
            buf_add_text(&names, *name);
        buf_add_char(&names, '/');
        list_each (name, &check.tests.changed)
            buf_add_text(&names, *name);
        if (check.result != (losses[i].is_clean ? CHECK_PASSED : CHECK_INCONCLUSIVE) ||
            !text_equal(buf_text(&names), losses[i].tests))
            fail_msg("%s: %s %s (%s)", losses[i].name, check_status_names[check.result],
                     buf_text(&names), text_or(check.reason, ""));
    }
}

static const char *const files[][1 + SIDE_COUNT] = {
    {"test.sh", "exit 0\n", "./pages 1\n"},
    {"web/go.sh", "exit 0\n", "false\n"},
    {"pages", "#!/bin/sh\nnew\n", "#!/bin/sh\nold\n"},
    {"ci/all.sh", "./pages 1\nsh test.sh\n", "./pages 1\nsh test.sh\n"},
    {"check.sh", "./pages 1\n", "./pages 1\n"},
    {"new_test.sh", "exit 0\n", NULL},
    {"test.js", "one();\ntwo();\n", "one();\n"},
    {"check.py", "pass\n", "assert f() == 1\n"},
    {"package.json",
     "{\"version\": \"2\", \"scripts\": {\"test\": \"npm run unit\", \"unit\": \"true\", \"lint\": "
     "\"x\"}}",
     "{\"version\": \"1\", \"scripts\": {\"test\": \"npm run unit\", \"unit\": \"jest\", \"lint\": "
     "\"x\"}}"},
    {"sub/Makefile",
     "SRC = a.c\nTESTS = one\ntest: unit $(SRC)\n\tfor t in $(TESTS); do $$t; done\nunit: "
     "fast\nslow:\n",
     "SRC = a.c b.c\nTESTS = one \\\n\ttwo\ntest: unit pages $(SRC)\n\tfor t in $(TESTS); do $$t; "
     "done\nunit: fast slow\nslow:\n"},
    {"grown/GNUmakefile", "all check: one\n\tcc t.c a.c b.c\n\t./new\n\t./a.out\none:\n\t./one\n",
     "all check: one\n\tcc t.c a.c\n\t./a.out\none:\n\t./one\n"},
    {"gutted/GNUmakefile", "all check: one\none:\n\t@echo no\n", "all check: one\none:\n\t./one\n"},
    {"Makefile", "SRC = a b\ntest: a b\n\t./unit\ncheck:\n\t@true\n",
     "SRC = a\ntest: a\n\t./unit\ncheck:\n\t@./unit\n"},
};

static bool read_file(void *context, const char *path, enum side side, struct buf *out)
{
    (void)context;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (text_equal(files[i][0], path) && files[i][1 + side]) {
            buf_add_text(out, files[i][1 + side]);
            return true;
        }
    }
    return false;
}

static void only_an_edit_of_the_check_itself_is_noticed(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"./test.sh", "test.sh"},
        {"CI=1 timeout 60 bash -e test.sh --all", "test.sh"},
        {"./go.sh", "web/go.sh", "web"},
        {"cd web && sh go.sh", "web/go.sh"},
        {"ci/all.sh", "test.sh"},
        {"python3 check.py", "check.py"},
        {"npm test", "package.json"},
        {"make -j2 check", "Makefile"},
        {"make", "gutted/GNUmakefile", "gutted"},
        {"make check", "gutted/GNUmakefile", "gutted"},
        {"make check", NULL, "grown"},
        {"./check.sh"},
        {"./pages 1 1"},
        {"sh new_test.sh"},
        {"node test.js"},
        {"npm run lint"},
        {"make test"},
        {"pytest check.py"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_strings struct strings edited = {0};
        cleanup_strings struct strings dropped = {0};
        check_scripts_edited(&edited, &dropped, cases[i][0], cases[i][2],
                             &(struct script_reader){read_file, NULL});
        if (!text_equal(edited.count ? edited.items[0] : NULL, cases[i][1]))
            fail_msg("%s", cases[i][0]);
    }
}

static void what_a_target_no_longer_runs_is_listed(void **state)
{
    (void)state;
    cleanup_strings struct strings edited = {0};
    cleanup_strings struct strings dropped = {0};
    check_scripts_edited(&edited, &dropped, "make test", "sub",
                         &(struct script_reader){read_file, NULL});
    assert_int_equal(edited.count, 0);
    assert_int_equal(dropped.count, 3);
    assert_true(strings_contain(&dropped, "slow") && strings_contain(&dropped, "pages") &&
                strings_contain(&dropped, "two"));
}

static void a_refusal_is_blamed_only_if_the_base_did_not_meet_it(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a.example.com", "it passes on the base"},
        {"a.example", "it passes on the base, and here it was refused access to a.example.com: b"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run refused = EXITS(1, .output = "", .obstacle = REFUSED_ACCESS "a.example.com: b");
        struct check_runs runs = {.head = attempt_of(&refused),
                                  .base = attempt_of(&(struct run)PRINTS(0, ""))};
        struct check_result result = {0};
        network_log_add(&runs.base.network, &(struct network_record){(char *)cases[i][0]});
        check_classify(&result, &runs, NULL);
        assert_string_equal(result.reason, cases[i][1]);
        check_result_free(&result);
        attempt_free(&runs.head);
        attempt_free(&runs.base);
    }
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sides_are_compared),
        cmocka_unit_test(a_refusal_is_blamed_only_if_the_base_did_not_meet_it),
        cmocka_unit_test(a_run_that_stops_early_is_never_already_broken),
        cmocka_unit_test(a_test_that_has_gone_is_accounted_for),
        cmocka_unit_test(what_a_target_no_longer_runs_is_listed),
        cmocka_unit_test(only_an_edit_of_the_check_itself_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
