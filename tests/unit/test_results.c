/* The readers of test results, on what the real tools printed (tests/results/recorded). */
#include "base/io.h"
#include "base/json.h"
#include "base/text.h"
#include "runner/results/junit/parse.h"
#include "runner/results/junit/reply.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum {
    PASSES = 1,     /* it names the tests that passed */
    NO_MESSAGE = 2, /* it does not print the assertion's message */
    NO_TOTALS = 4,
    CRASH_IS_A_TEST = 8, /* each test is a process, so a crash hides no other */
    BOTH_ONLY = 16,      /* recorded only with both tests failing */
};

struct recording {
    const char *tool;
    const char *variant;
    const char *old;
    const char *fresh;
    int traits;
};

#define PYTEST "test_a.py::test_old", "test_a.py::TestDeep::test_fresh[a - b]"
#define UNITTEST "test_a.Sums.test_old", "test_a.Sums.test_fresh (n=1)"
#define NESTED "sums > old", "sums > deep > fresh"
#define JEST "test/a.test.js › sums › old", "test/a.test.js › sums › deep › fresh"
#define VITEST "test/a.test.js > sums > old", "test/a.test.js > sums > deep > fresh"
#define GO "example.com/demo/a.TestOld", "example.com/demo/a.TestDeep/fresh"
#define JAVA "demo.SumsTest.old", "demo.SumsTest.fresh"
#define FLAT "sums old", "sums deep fresh"
#define MINITEST "SumsTest#test_old", "SumsTest#test_fresh"

static const struct recording recordings[] = {
    {"pytest", "plain", PYTEST, 0},
    {"pytest", "verbose", PYTEST, PASSES},
    {"pytest", "quiet", PYTEST, BOTH_ONLY},
    {"pytest", "colour", PYTEST, PASSES | BOTH_ONLY},
    {"pytest", "uncaptured", PYTEST, PASSES | BOTH_ONLY},
    {"pytest", "logged", PYTEST, PASSES | BOTH_ONLY},
    {"pytest", "parallel", PYTEST, PASSES | BOTH_ONLY},
    {"pytest", "unlisted", "test_old", "TestDeep.test_fresh[a - b]", BOTH_ONLY},
    {"unittest", "plain", UNITTEST, 0},
    {"unittest", "verbose", UNITTEST, PASSES},
    {"node", "spec", NESTED, PASSES},
    {"node", "tap", NESTED, PASSES},
    {"node20", "spec", NESTED, PASSES},
    {"node20", "tap", NESTED, PASSES},
    {"jest", "plain", JEST, 0},
    {"jest", "verbose", JEST, PASSES},
    {"jest", "colour", JEST, BOTH_ONLY},
    {"vitest", "plain", VITEST, 0},
    {"vitest", "verbose", VITEST, PASSES},
    {"mocha", "plain", NESTED, PASSES},
    {"mocha", "dot", NESTED, 0},
    {"mocha", "colour", NESTED, PASSES | BOTH_ONLY},
    {"mocha", "tap", FLAT, PASSES | BOTH_ONLY},
    {"tape", "plain", "old > should be strictly equal", "fresh > should be strictly equal", PASSES},
    {"perl", "plain", "old", "deep > fresh", PASSES},
    {"go", "plain", GO, NO_TOTALS},
    {"go", "verbose", GO, PASSES | NO_TOTALS},
    {"cargo", "plain", "demo::old", "deep::fresh", PASSES},
    {"cargo", "quiet", "old", "fresh", BOTH_ONLY},
    {"ctest", "plain", "old", "fresh", PASSES | CRASH_IS_A_TEST},
    {"ctest", "bare", "old", "fresh", PASSES | NO_MESSAGE | BOTH_ONLY},
    {"ctest", "verbose", "old", "fresh", PASSES | BOTH_ONLY},
    {"meson", "plain", "demo:old", "demo:fresh", PASSES | CRASH_IS_A_TEST},
    {"automake", "plain", "old", "fresh", PASSES | CRASH_IS_A_TEST},
    {"maven", "plain", JAVA, 0},
    {"maven", "quiet", JAVA, BOTH_ONLY},
    {"maven2", "plain", JAVA, 0},
    {"gradle", "plain", "SumsTest > old()", "SumsTest > fresh()", NO_MESSAGE},
    {"rspec", "plain", FLAT, 0},
    {"rspec", "verbose", FLAT, BOTH_ONLY},
    {"minitest", "plain", MINITEST, 0},
    {"minitest", "verbose", MINITEST, PASSES | BOTH_ONLY},
};

#define require(condition, what)                                                                   \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg("%s: not %s", what, #condition);                                              \
            abort(); /* for the analyser: cmocka has jumped away */                                \
        }                                                                                          \
    } while (0)

static char *load(const char *tool, const char *scenario, const char *variant, const char *type)
{
    cleanup_free char *path =
        xasprintf("tests/results/recorded/%s/%s.%s.%s", tool, scenario, variant, type);
    struct buf content = {.max = MIB};
    struct error err;
    if (file_read(&content, path, &err) < 0)
        fail_msg("%s", err.message);
    return buf_take(&content);
}

static struct test_results parse(const char *text)
{
    struct test_results results;
    results_from_output(&results, text, strlen(text));
    return results;
}

static struct test_results parse_recorded(const char *tool, const char *scenario,
                                          const char *variant)
{
    cleanup_free char *text = load(tool, scenario, variant, "txt");
    return parse(text);
}

/* As the jailed program and the runner do it together. */
static struct test_results parse_xml(const char *text)
{
    cleanup_results struct test_results parsed = {0};
    junit_parse(&parsed, text, strlen(text));
    cleanup_free char *reply = junit_reply_write(&parsed);
    struct test_results results;
    struct error err;
    if (junit_reply_read(&results, reply, strlen(reply), &err) < 0)
        fail_msg("%s", err.message);
    return results;
}

static char *failures_of(const struct test_results *results)
{
    struct buf names = {.max = MIB};
    list_each (test, &results->tests)
        if (test->status == TEST_FAILED)
            buf_printf(&names, "%s%s", names.length ? "; " : "", test->name);
    return buf_take(&names);
}

static size_t failure_count(const struct test_results *results)
{
    size_t count = 0;
    list_each (test, &results->tests)
        count += test->status == TEST_FAILED;
    return count;
}

static void require_both(const struct test_results *results, const struct recording *recording)
{
    const char *tool = recording->tool;
    const struct test_result *old = results_find(results, recording->old);
    const struct test_result *fresh = results_find(results, recording->fresh);
    require(old && old->status == TEST_FAILED && fresh && fresh->status == TEST_FAILED, tool);
    require(failure_count(results) == 2 && results_account_for_failure(results), tool);
    require(results->formats.count == 1, tool);
    require(results->names_passes == !!(recording->traits & PASSES), tool);
    require(recording->traits & NO_TOTALS ? !results->has_totals : results->totals.failed == 2,
            tool);
    if (recording->traits & NO_MESSAGE)
        return;
    require(strstr(old->output, "old is wrong") && strstr(fresh->output, "fresh is wrong"), tool);
    require(!strstr(old->output, "Error: fresh is wrong"), tool);
}

static void a_new_failure_shows_beside_an_old_one(void **state)
{
    (void)state;
    for (const struct recording *at = recordings; at < recordings + COUNT_OF(recordings); at++) {
        cleanup_results struct test_results both = parse_recorded(at->tool, "both", at->variant);
        require_both(&both, at);
        if (at->traits & BOTH_ONLY)
            continue;
        cleanup_results struct test_results old = parse_recorded(at->tool, "old", at->variant);
        cleanup_free char *failures = failures_of(&old);
        assert_string_equal(failures, at->old);
        require(results_account_for_failure(&old), at->tool);

        cleanup_results struct test_results pass = parse_recorded(at->tool, "pass", at->variant);
        require(failure_count(&pass) == 0 && !pass.incomplete, at->tool);
        const struct test_result *fixed = results_find(&pass, at->fresh);
        if ((at->traits & PASSES) && !text_equal(at->tool, "unittest"))
            require(fixed && fixed->status == TEST_PASSED, at->tool);
    }
}

static void an_old_failure_does_not_account_for_a_crash(void **state)
{
    (void)state;
    for (const struct recording *at = recordings; at < recordings + COUNT_OF(recordings); at++) {
        if (at->traits & BOTH_ONLY)
            continue;
        cleanup_results struct test_results broken =
            parse_recorded(at->tool, "broken", at->variant);
        cleanup_results struct test_results crash = parse_recorded(at->tool, "crash", at->variant);
        require(!results_account_for_failure(&broken), at->tool);
        require(at->traits & CRASH_IS_A_TEST ? failure_count(&crash) == 2
                                             : !results_account_for_failure(&crash),
                at->tool);
    }
    static const char *const stopping[] = {"pytest", "jest", "vitest", "cargo", "ctest"};
    for (size_t i = 0; i < COUNT_OF(stopping); i++) {
        cleanup_results struct test_results stopped = parse_recorded(stopping[i], "both", "stop");
        require(stopped.cut_short && failure_count(&stopped) > 0, stopping[i]);
    }
}

static void what_did_not_load_is_named(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"pytest", "plain", "test_b.py", "SyntaxError"},
        {"unittest", "plain", "unittest.loader._FailedTest.test_b", "SyntaxError"},
        {"node", "spec", "test/b.test.js", "SyntaxError"},
        {"node", "tap", "test/b.test.js", "SyntaxError"},
        {"jest", "plain", "test/b.test.js", "Unexpected token"},
        {"vitest", "plain", "test/b.test.js", "invalid JS syntax"},
        {"go", "plain", "example.com/demo/b", "syntax error"},
        {"cargo", "plain", "demo", "unexpected closing delimiter"},
        {"maven", "plain", "demo", "ZebraTest.java"},
        {"rspec", "plain", "./spec/b_spec.rb", "SyntaxError"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_results struct test_results results =
            parse_recorded(cases[i][0], "broken", cases[i][1]);
        const struct test_result *test = results_find(&results, cases[i][2]);
        require(test && test->stands_for_others && strstr(test->output, cases[i][3]), cases[i][0]);
    }
}

static void crlf_and_other_programs_change_nothing(void **state)
{
    (void)state;
    for (const struct recording *at = recordings; at < recordings + COUNT_OF(recordings); at++) {
        cleanup_free char *text = load(at->tool, "both", at->variant, "txt");
        cleanup_buf struct buf changed = {.max = MIB};
        buf_add_text(&changed,
                     "\n> demo@1.0.0 test\n> make check\n\n\xff make[1]: Entering directory\n");
        for (const char *byte = text; *byte; byte++)
            buf_printf(&changed, "%s%c", *byte == '\n' ? "\r" : "", *byte);
        buf_add_text(&changed, "\nmake[1]: *** [Makefile:2: check] Error 1\n");
        cleanup_results struct test_results results = parse(buf_text(&changed));
        require_both(&results, at);
    }
}

static void a_task_runners_labels_change_nothing(void **state)
{
    (void)state;
    static const char *const labels[] = {
        "web:test: ", "@acme/web2:test:e2e2: ", "packages/web test: ", "[0] ", "[web]: ",
        "web-1  | "};
    for (size_t i = 0; i < COUNT_OF(recordings) * COUNT_OF(labels); i++) {
        const struct recording *at = &recordings[i / COUNT_OF(labels)];
        cleanup_free char *text = load(at->tool, "both", at->variant, "txt");
        cleanup_buf struct buf changed = {.max = MIB};
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            buf_printf(&changed, "%s%s\nother:build: working\n", labels[i % COUNT_OF(labels)],
                       line);
        cleanup_results struct test_results results = parse(buf_text(&changed));
        require_both(&results, at);
    }
}

static void a_retry_in_a_junit_file_joins_its_failure(void **state)
{
    (void)state;
#define ATTEMPT(name, body) "<testcase name='" name "'>" body "</testcase>"
    cleanup_results struct test_results results = parse_xml(
        "<testsuite>" ATTEMPT("a", "<failure/>") ATTEMPT("b", "") ATTEMPT("a", "<failure/>")
            ATTEMPT("a", "") ATTEMPT("b", "<failure/>") "</testsuite>");
    results_join_retries(&results);
    cleanup_free char *failures = failures_of(&results);
    assert_string_equal(failures, "b (2)");
    assert_true(results_find(&results, "a")->was_retried && results.tests.count == 3);
    assert_int_equal(results_total(&results, TEST_FAILED), 1);
}

static void several_tools_in_one_check_are_all_read(void **state)
{
    (void)state;
    size_t count = COUNT_OF(recordings);
    for (size_t i = 0; i < count; i++) {
        const size_t partners[] = {i, (i + 7) % count, (i + 20) % count};
        for (size_t j = 0; j < COUNT_OF(partners); j++) {
            const struct recording *second = &recordings[partners[j]];
            cleanup_free char *a = load(recordings[i].tool, "both", recordings[i].variant, "txt");
            cleanup_free char *b = load(second->tool, "both", second->variant, "txt");
            cleanup_free char *joined = xasprintf("%s\n%s", a, b);
            cleanup_free char *pair =
                xasprintf("%s %s, %s %s", recordings[i].tool, recordings[i].variant, second->tool,
                          second->variant);
            cleanup_results struct test_results results = parse(joined);
            require(failure_count(&results) == 4 ||
                        (failure_count(&results) > 4 && results.incomplete),
                    pair);
            require(results_find(&results, second->fresh), pair);
        }
    }
}

/* Stands for any way in which a later version words a failure differently. */
static void a_failure_that_is_not_understood_is_noticed(void **state)
{
    (void)state;
    for (const struct recording *at = recordings; at < recordings + COUNT_OF(recordings); at++) {
        if (at->traits & NO_TOTALS)
            continue;
        cleanup_free char *text = load(at->tool, "both", at->variant, "txt");
        cleanup_buf struct buf without = {.max = MIB};
        char *rest = text;
        for (const char *line; (line = strsep(&rest, "\n"));)
            if (!strstr(line, "old"))
                buf_printf(&without, "%s\n", line);
        cleanup_results struct test_results results = parse(buf_text(&without));
        require(!results_account_for_failure(&results) || failure_count(&results) == 2, at->tool);
    }
}

static void names_are_stable_and_distinct(void **state)
{
    (void)state;
    static const struct {
        const char *output;
        const char *failures;
        bool accounts;
    } cases[] = {
        {"not ok 1 - a\nok 2 - a\n1..2\n", "a", true},
        {"ok 1 - a\nnot ok 2 - a\n1..2\n", "a (2)", true},
        {"not ok 1 - a (2)\nnot ok 2 - a\nnot ok 3 - a\n1..3\n", "a; a (2); a (3)", true},
        {"1..2\nnot ok 1 - a # TODO soon\nnot ok 2 - b # time=3.1ms\n", "b", true},
        {"1..3\nnot ok 1 - a\nok 2 - b\n", "a", false},
        {"1..1\nnot ok 1 - a\nok 2 - b\n", "a", false},
        {"not ok 1 - /tmp/tmpa8f_k2/x <O at 0x7f01a2b3c4>\n1..1\n", "/tmp/*/x <O at 0x*>", true},
        {"FAIL a.js\n  ✓ t\n  ✕ t\n\n  ● t\n\nTests: 1 failed, 1 passed, 2 total\n", "a.js › t (2)",
         true},
        {"FAIL a.js\n  ● t\n\nSummary of all failing tests\nFAIL a.js\n  ● t\n\nTests: 1 failed, 1 "
         "total\n",
         "a.js › t", true},
        {"running 1 test\ntest a.rs - f (line 9) ... FAILED\n\nfailures:\n    a.rs - f (line 9)\n\n"
         "test result: FAILED. 0 passed; 1 failed; 0 ignored;\nerror: 1 target failed:\n",
         "a.rs - f", true},
        /* A test that fails by itself, beside its subtest, may have stopped before the next. */
        {"--- FAIL: T (0.00s)\n    --- FAIL: T/a (0.00s)\n        t.go:1: x\n    t.go:2: "
         "y\nFAIL\nFAIL\tp\t0.1s\n",
         "p.T; p.T/a", false},
        {"PASS\ngoleak: found goroutines\nFAIL\tp\t0.1s\n", "p", false},
        {"  0 passing (1ms)\n  1 failing\n\n  1) s\n       \"before all\" hook for \"t\":\n     "
         "Error\n",
         "s > \"before all\" hook for \"t\"", false},
        {"> mocha --bail\n  0 passing (1ms)\n  1 failing\n\n  1) t:\n     Error\n", "t", false},
        {"> mocha --bail --no-bail\n  0 passing (1ms)\n  1 failing\n\n  1) t:\n     Error\n", "t",
         true},
        {"not ok 1 - a\n1..1\nsrc/a.ts(1,1): error TS2304: x\n", "a", false},
        {"not ok 1 - a\n1..1\nmake: *** [M:1: a] Error 1\nmake: *** [M:2: b] Error 1\n", "a",
         false},
        {"--- FAIL: T (0.00s)\n[... 9 bytes left out ...]\nFAIL\nFAIL\tp\t0.1s\n", "p.T", false},
        {"not ok 1 - t 1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed at 2020-01-02T03:04:05.6Z\n1..1\n",
         "t * at *Z", true},
        {"a:test: 1..1\nb:test: 1..1\nb:test: not ok 1 - t\na:test: ok 1 - t\nERROR: run failed\n",
         "b:test: t", true},
        {"ok\nFAIL: something\nERROR: else\n", "", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_results struct test_results results = parse(cases[i].output);
        cleanup_free char *failures = failures_of(&results);
        assert_string_equal(failures, cases[i].failures);
        require(results_account_for_failure(&results) == cases[i].accounts, cases[i].output);
    }
}

static void limits_hold(void **state)
{
    (void)state;
    cleanup_buf struct buf text = {.max = RESULTS_INPUT_MAX + 1};
    buf_printf(&text, "1..1\nnot ok 1 - %01000d\n# first\n", 0);
    for (int i = 0; i < 100; i++)
        buf_printf(&text, "# %01000d\n", i);
    buf_add_text(&text, "# last\n");
    cleanup_results struct test_results results = parse(buf_text(&text));
    const struct test_result *test = &results.tests.items[0];
    assert_true(strlen(test->name) <= TEST_NAME_MAX && strlen(test->output) <= TEST_OUTPUT_MAX);
    assert_true(text_starts_with(test->output, "# first") &&
                text_ends_with(test->output, "# last"));

    while (!text.overflowed)
        buf_printf(&text, "%065536d", 0);
    cleanup_results struct test_results cut = parse(buf_text(&text));
    assert_contains(cut.unfinished, "the output is too long");
}

static void junit_files_name_the_same_failures(void **state)
{
    (void)state;
    static const struct recording files[] = {
        {"pytest", "0", "test_a.test_old", "test_a.TestDeep.test_fresh[a - b]", PASSES},
        {"node", "0", NESTED, PASSES},
        {"jest", "0", FLAT, PASSES},
        {"vitest", "0", VITEST, PASSES},
        {"maven", "0", JAVA, PASSES},
        {"ctest", "0", "old", "fresh", PASSES},
        {"meson", "0", "demo.demo:old", "demo.demo:fresh", PASSES},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        cleanup_free char *text = load(files[i].tool, "both", "0", "xml");
        cleanup_results struct test_results results = parse_xml(text);
        require_both(&results, &files[i]);
    }
    static const char *const broken[] = {"pytest", "node", "vitest"};
    for (size_t i = 0; i < COUNT_OF(broken); i++) {
        cleanup_free char *text = load(broken[i], "broken", "0", "xml");
        cleanup_results struct test_results results = parse_xml(text);
        require(results.cut_short, broken[i]);
    }
}

static void the_output_tells_what_junit_files_omit(void **state)
{
    (void)state;
    cleanup_free char *text = load("jest", "broken", "0", "xml");
    struct test_results junit = parse_xml(text);
    assert_true(results_account_for_failure(&junit));
    cleanup_results struct test_results results = parse_recorded("jest", "broken", "plain");
    results_prefer_junit(&results, &junit);
    cleanup_free char *failures = failures_of(&results);
    assert_string_equal(failures, "sums old; test/b.test.js");
    assert_false(results_account_for_failure(&results));
}

static void bad_junit_files_are_incomplete(void **state)
{
    (void)state;
#define FAILURE "<testcase name='a'><failure/></testcase>"
    static const char *const cases[][2] = {
        {"<!DOCTYPE a [<!ENTITY e 'x'>]><testsuite>&e;</testsuite>", "DOCTYPE"},
        {"<testsuite>" FAILURE, "no element found"},
        {"<html>" FAILURE "</html>", "no <testsuite>"},
        {"<testsuite failures='2'>" FAILURE "</testsuite>", "more failures than it names"},
        {"<testsuite name='s'>" FAILURE "<error/></testsuite>", "s did not load"},
        {"", "no element found"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_results struct test_results results = parse_xml(cases[i][0]);
        assert_non_null(results.incomplete);
        assert_contains(results.incomplete, cases[i][1]);
    }
    static const char *const replies[] = {"", "{}", "{\"tests\":[[\"a\",3,false,null]]}",
                                          "{\"tests\":[1]}"};
    for (size_t i = 0; i < COUNT_OF(replies); i++) {
        struct test_results results;
        struct error err;
        assert_int_equal(junit_reply_read(&results, replies[i], strlen(replies[i]), &err), -1);
    }
}

static void the_first_test_after_djangos_migrations_is_named(void **state)
{
    (void)state;
    static const char output[] = "  Applying shop.0001_initial...test_a (shop.T.test_a) ... ok\n"
                                 "Ran 1 test in 0.1s\n\nOK\n";
    cleanup_results struct test_results results = {0};
    results_from_output(&results, output, strlen(output));
    assert_non_null(results_find(&results, "shop.T.test_a"));
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_failure_shows_beside_an_old_one),
        cmocka_unit_test(an_old_failure_does_not_account_for_a_crash),
        cmocka_unit_test(what_did_not_load_is_named),
        cmocka_unit_test(crlf_and_other_programs_change_nothing),
        cmocka_unit_test(a_task_runners_labels_change_nothing),
        cmocka_unit_test(a_retry_in_a_junit_file_joins_its_failure),
        cmocka_unit_test(several_tools_in_one_check_are_all_read),
        cmocka_unit_test(a_failure_that_is_not_understood_is_noticed),
        cmocka_unit_test(names_are_stable_and_distinct),
        cmocka_unit_test(limits_hold),
        cmocka_unit_test(the_first_test_after_djangos_migrations_is_named),
        cmocka_unit_test(junit_files_name_the_same_failures),
        cmocka_unit_test(the_output_tells_what_junit_files_omit),
        cmocka_unit_test(bad_junit_files_are_incomplete),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
