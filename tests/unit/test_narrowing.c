/* Commands that run only some tests, which tests are near a change, and what such runs show. */
#include "base/text.h"
#include "runner/report/comparison.h"
#include "runner/results/names.h"
#include "runner/workbench/nearest_tests.h"
#include "tests/unit/unit.h"

/* The tables leave out the runs that are not made. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define PYTEST " --verbosity=1 -rfE -k "

/* `asked` has a name or a path on each line. */
static void expect_script(const char *script, const char *asked, bool are_files,
                          const char *expected)
{
    cleanup_json json_t *scripts =
        json_pack("{s:s,s:s,s:s}", "test", "tsc && jest", "unit", "mocha", "all", "jest && tsc");
    cleanup_narrowing struct narrowing narrowing = {0};
    narrowing_find(&narrowing, script, scripts);
    cleanup_strings struct strings list = {0};
    text_each_line (line, asked)
        *list_add(&list) = xstrndup(line.start, line.length);
    cleanup_free char *narrowed =
        (are_files ? narrow_to_files : narrow_to_tests)(&narrowing, &list);
    if (!text_equal(narrowed, expected))
        fail_msg("%s gave %s", script, text_or(narrowed, "nothing"));
}

static void each_tool_is_asked_for_tests(void **state)
{
    (void)state;
    static const char *const rows[][3] = {
        {". v/bin/activate\npython -m pytest tests\n", "a.py::C::t[it's::x y]\na.py::u (i=0)",
         ". v/bin/activate\npython -m pytest tests" PYTEST "'t or u'"},
        {"cd a && X='1 2' uv run pytest \\\n  -q", "a.C.t[1]\na.C.t[2]",
         "cd a && X='1 2' uv run pytest \\\n  -q" PYTEST "'t'"},
        {"python3 -m unittest", "a.T.t (s='$(x)')", "python3 -m unittest -v '-ka.T.t'"},
        {"python manage.py test", "a.T.t", "python manage.py test -v 2 '-ka.T.t'"},
        {"npm test", "t/a+(b).test.js › s › it's",
         "npm test -- --verbose --watchAll=false 't/a\\+\\(b\\)\\.test\\.js$'"},
        {"P=\"$PWD\" sh -c 'jest --verbose'", "a.js › t",
         "P=\"$PWD\" sh -c 'jest --verbose \"$@\"' sh --watchAll=false 'a\\.js$'"},
        {"npx vitest run", "|web| it's.test.ts > a.js > t",
         "npx vitest run --reporter=verbose --watch=false 'it'\\''s.test.ts'"},
        {"pnpm run unit", "s > --bail (2)\ns > $(x) at /tmp/*",
         "pnpm run unit '--grep=(?:--bail|\\$\\(x\\) at /tmp/)'"},
        {"node --test", "a > b.c", "node --test '--test-name-pattern=(?:a|b\\.c)'"},
        {"go test ./... -race", "m/y.v2.TestA/x.TestB\nm/z.TestC",
         "go test ./... -race -v -count=1 '-run=^(TestA|TestC)$'"},
        {"cargo test", "my_c::tests::a", "cargo test --no-fail-fast -- 'tests::a'"},
        {"quick_jvm mvn -B test", "p.ATest$In.n\np.BTest.p(String)[1]",
         "quick_jvm mvn -B test -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false "
         "'-Dtest=ATest,BTest'"},
        {"./gradlew test", "p.ATest.[1] a b", "./gradlew test '--tests=ATest*'"},
        {"make\nctest", "-R\nc++|x", "make\nctest -R '^(-R|c\\+\\+\\|x)'"},
        {"meson test", "s - p:a b (2)", "meson test 'a b'"},
        /* A name that cannot be asked for, or would be an option. */
        {"meson test", "p:a\np:--list"},
        {"cargo test", "c::--help"},
        {"cargo test", "src/lib.rs - f"},
        {"pytest", ""},
        /* The last command is not plainly a tool, or chooses its own tests. */
        {"pytest | tee log", "a.py::t"},
        {"pytest || true", "a.py::t"},
        {"pytest > log", "a.py::t"},
        {"pytest # all", "a.py::t"},
        {"pytest\necho done", "a.py::t"},
        {"echo \\\npytest", "a.py::t"},
        {"echo 'a; pytest'", "a.py::t"},
        {"pytest -k fast", "a.py::t"},
        {"pytest -- tests", "a.py::t"},
        {"pytest-watch", "a.py::t"},
        {"make test", "a.py::t"},
        {"npm run all", "a.js › t"},
        {"npm run absent", "a.js › t"},
        {"node --test test/", "a"},
        {"gradle test lint", "p.ATest.a"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_script(rows[i][0], rows[i][1], false, rows[i][2]);
}

static void each_tool_is_asked_for_files(void **state)
{
    (void)state;
    static const char *const rows[][3] = {
        {"pytest", "t/test_a.py\nb_test.py", "pytest" PYTEST "'test_a. or b_test.'"},
        {"pytest", "t/test_a.py\nt/conftest.py"},
        {"go test ./...", "a/x_test.go\na/y_test.go", "go test -v -count=1 './a'"},
        {"go test ./...", "x_test.go"},
        {"go test ./a/...", "a/x_test.go"},
        {"gradle test", "src/test/java/p/ATest.java", "gradle test '--tests=ATest*'"},
        {"vitest", "--config=a.test.js"},
        {"vitest", "a.test.js\n-u.test.js"},
        {"ctest", "test_a.py"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_script(rows[i][0], rows[i][1], true, rows[i][2]);
}

static void tests_are_ranked_by_nearness(void **state)
{
    (void)state;
    static const struct {
        const char *test, *text, *changed;
        enum nearness nearness;
    } rows[] = {
        {"t/test_cart.py", "", "t/test_cart.py", NEAR_ITSELF},
        {"t/test_cart.py", "", "shop/cart.py", NEAR_NAMED_AFTER},
        {"t/test_cart.py", "", "cart/__init__.py", NEAR_NAMED_AFTER},
        {"t/CartTest.java", "", "m/Cart.java", NEAR_NAMED_AFTER},
        {"a/x_test.go", "", "a/y.go", NEAR_NAMED_AFTER},
        {"t/test_a.py", "import os\nfrom shop.cart import f\n", "shop/cart.py", NEAR_IMPORTS},
        {"t/a.test.js", "const c = require('../cart')", "cart/index.js", NEAR_IMPORTS},
        {"b/x_test.go", "import (\n\t\"m/cart\"\n)", "cart/y.go", NEAR_IMPORTS},
        {"s/a.test.js", "", "s/cart.js", NEAR_BESIDE},
        {"s/a.test.js", "", "s/deep/cart.js", NEAR_NOT},
        {"long/test_cartoon.py", "import cartoon\ncart = 1", "cart.py", NEAR_NOT},
        {"t/test_a.py", "import a", ".env", NEAR_NOT},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (nearness_of(rows[i].test, rows[i].text, rows[i].changed) != rows[i].nearness)
            fail_msg("row %zu", i);
}

/* A letter is a test that passes, and a capital one that fails. "!" gives the failure before it
 * another message, and a final "." cuts the run off at the review's deadline. */
static struct check_attempt run_of(const char *tests)
{
    struct check_attempt run = {0};
    if (!tests)
        return run;
    bool is_cut = text_ends_with(tests, ".");
    cleanup_buf struct buf tap = {.max = KIB};
    size_t count = 0;
    buf_add_text(&tap, "TAP version 13\n");
    for (const char *at = tests; *at; at++) {
        if (*at >= 'a')
            buf_printf(&tap, "ok %zu - %c\n", ++count, *at);
        else if (*at >= 'A')
            buf_printf(&tap, "not ok %zu - %c\n# %s\n", ++count, *at - 'A' + 'a',
                       at[1] == '!' ? "no fixture" : "1 != 2");
    }
    if (!is_cut)
        buf_printf(&tap, "1..%zu\n", count);
    results_from_output(&run.tests, tap.data, tap.length);
    run.ending = is_cut ? ATTEMPT_ABORTED : ATTEMPT_EXITED;
    run.exit = results_count(&run.tests, TEST_FAILED) > 0;
    run.obstacle = is_cut ? xstrdup("time ran out") : NULL;
    return run;
}

static void some_tests_confirm_but_never_excuse(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        enum check_status result;
        bool is_confirmed;
        const char *head, *base, *failed[2], *nearest, *nearest_failed[2], *reason;
    } rows[] = {
        {"fails again", CHECK_BROKEN, true, "aB", "ab", {"B"}, .reason = "only some tests"},
        {"passes alone", CHECK_BROKEN, false, "aB", "ab", {"b"}},
        {"is not run", CHECK_BROKEN, false, "aB", "ab", {"A"}},
        {"fails otherwise alone", CHECK_BROKEN, false, "aB", "ab", {"B!"}},
        {"fails alone on the base too", CHECK_BROKEN, false, "aB", "ab", {"B", "B"}},
        {"one of two fails again", CHECK_BROKEN, false, "AB", "ab", {"aB"}},
        {"an old failure passes alone", CHECK_ALREADY_BROKEN, false, "aB", "aB", {"B", "b"}},
        {"the base was cut off", CHECK_BROKEN, true, "aB", "a.", {"B", "b"}},
        {"near, then cut off",
         CHECK_BROKEN,
         true,
         "a.",
         "abc",
         {0},
         "C",
         {"C", "c"},
         "1 of about 3 tests passed, and `c` failed"},
        {"near, and in the suite", CHECK_BROKEN, true, "aC", "ac", {0}, "C", {"C", "c"}},
        {"near, but the suite passes", CHECK_PASSED, false, "ac", "ac", {0}, "C", {"C", "c"}},
        {"near, but passed before the cut", CHECK_NOT_RUN, false, "c.", "ac", {0}, "C", {"C", "c"}},
        {"near, once", CHECK_NOT_RUN, false, "a.", "ac", {0}, "C", {"c", "c"}, "`c` failed"},
        {"near, on both sides", CHECK_NOT_RUN, false, "a.", "a.", {0}, "C", {"C", "C"}},
        {"near, unknown on the base", CHECK_NOT_RUN, false, "a.", "a.", {0}, "C", {"C", "a"}},
        {"near, an old failure", CHECK_NOT_RUN, false, "a.", "aC", {0}, "C", {"C", "c"}},
        {"the nearest pass",
         CHECK_NOT_RUN,
         false,
         "ab.",
         "a.",
         {0},
         "c",
         .reason = "time ran out; when it was cut off, 2 of about 3,000 tests passed"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        CLEANUP(check_runs_free)
        struct check_runs runs = {.head = run_of(rows[i].head),
                                  .base = run_of(rows[i].base),
                                  .failed = {run_of(rows[i].failed[0]), run_of(rows[i].failed[1])},
                                  .nearest = run_of(rows[i].nearest),
                                  .nearest_failed = {run_of(rows[i].nearest_failed[0]),
                                                     run_of(rows[i].nearest_failed[1])},
                                  .usual_test_count = 3000};
        CLEANUP(check_result_free) struct check_result result = {0};
        check_classify(&result, &runs, NULL);
        if (result.result != rows[i].result || result.flaky ||
            check_break_is_confirmed(&result, &runs) != rows[i].is_confirmed ||
            !strstr(text_or(result.reason, ""), text_or(rows[i].reason, "")))
            fail_msg("%s: %s, %s", rows[i].name, check_status_names[result.result],
                     text_or(result.reason, "no reason"));
    }
}

static void a_break_is_reported_although_the_suite_ran_no_test(void **state)
{
    (void)state;
    CLEANUP(check_runs_free)
    struct check_runs runs = {
        .head = run_of("."), .nearest = run_of("C"), .nearest_failed = {run_of("C"), run_of("c")}};
    CLEANUP(check_result_free) struct check_result result = {0};
    check_classify(&result, &runs, NULL);
    cleanup_json json_t *json = record_to_json(&check_type, &result);
    assert_int_equal(json_array_size(json_at(json_at(json, "tests"), "broken")), 1);
}

static void a_run_counts_only_for_the_tests_that_it_names(void **state)
{
    (void)state;
    static const struct {
        const char *stored, *run;
        bool passes, covers, upholds;
    } rows[] = {
        {"ab", "b", true, true, true},    {"ab", "B", false, true, false},
        {"ab", "a", false, false, false}, {"ab", NULL, false, false, false},
        {"ab", "b.", true, false, true},  {"a", "", false, false, true},
    };
    cleanup_strings struct strings names = {0};
    strings_add(&names, "b");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        cleanup_attempt struct check_attempt stored = run_of(rows[i].stored);
        cleanup_attempt struct check_attempt run = run_of(rows[i].run);
        if (rerun_passes(&run, &names) != rows[i].passes ||
            rerun_covers(&run, &names) != rows[i].covers ||
            rerun_upholds(&stored, &run, &names) != rows[i].upholds)
            fail_msg("row %zu", i);
    }
}

static void a_failure_is_alike_in_another_run(void **state)
{
    (void)state;
    static const struct {
        const char *one, *other;
        bool alike;
    } rows[] = {
        {"thread 'a' (25) panicked at a.rs:1:1:\nx\nnote: run with `RUST_BACKTRACE=1` to",
         "thread 'a' (31) panicked at a.rs:1:1:\nx", true},
        {">>> ASAN_OPTIONS=a MALLOC_PERTURB_=4 ./t", ">>> MALLOC_PERTURB_=19 ASAN_OPTIONS=a ./t",
         true},
        {">>> MALLOC_PERTURB_=4 ./t", ">>> MALLOC_PERTURB_=4 ./u", false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct test_result one = {.name = (char *)"a", .output = (char *)rows[i].one};
        struct test_result other = {.name = (char *)"a", .output = (char *)rows[i].other};
        if (failures_alike(&one, &other, false) != rows[i].alike)
            fail_msg("row %zu", i);
    }
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_tool_is_asked_for_tests),
        cmocka_unit_test(each_tool_is_asked_for_files),
        cmocka_unit_test(tests_are_ranked_by_nearness),
        cmocka_unit_test(some_tests_confirm_but_never_excuse),
        cmocka_unit_test(a_break_is_reported_although_the_suite_ran_no_test),
        cmocka_unit_test(a_run_counts_only_for_the_tests_that_it_names),
        cmocka_unit_test(a_failure_is_alike_in_another_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
