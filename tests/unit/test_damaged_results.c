/* A property: no damage to what a real test tool printed for a passing run leaves a review clean,
 * although the exit code stays 0. */
#include "base/io.h"
#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/report/comparison.h"
#include "runner/report/outcome.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum { SEED = 20270101, ROUNDS = 12 };

/* A pattern, and what it becomes if the tests are skipped, and if they fail. */
struct edit {
    const char *pattern;
    const char *into[2];
};

struct recording {
    const char *file;
    const char *closing; /* in the last line that belongs to the results */
    const char *victim;  /* in the lines of one test that passes */
    struct edit mark;    /* of a test that passes, if the tool names those */
    struct edit total;   /* of all that pass, if it gives that */
};

#define NONE                                                                                       \
    {                                                                                              \
        "(*FAIL)",                                                                                 \
        {                                                                                          \
            "", ""                                                                                 \
        }                                                                                          \
    }
#define PASSED                                                                                     \
    {                                                                                              \
        "\\b4 passed",                                                                             \
        {                                                                                          \
            "4 skipped", "4 failed"                                                                \
        }                                                                                          \
    }
#define TAP {"^( *)ok (\\d+(?!.*(?i:skip)).*)", {"$1ok $2 # SKIP", "$1not ok $2"}}, NONE
#define NODE                                                                                       \
    "duration_ms", "old", {"✔(.*)", {"﹣$1 # SKIP", "✖$1"}},                                       \
    {                                                                                              \
        "ℹ pass 4",                                                                                \
        {                                                                                          \
            "ℹ skipped 4", "ℹ fail 4"                                                            \
        }                                                                                          \
    }
#define MOCHA                                                                                      \
    {                                                                                              \
        "4 passing(.*)",                                                                           \
        {                                                                                          \
            "0 passing$1\n  4 pending", "0 passing$1\n  4 failing"                                 \
        }                                                                                          \
    }
#define UNITTEST                                                                                   \
    {                                                                                              \
        "OK \\(skipped=1\\)",                                                                      \
        {                                                                                          \
            "OK (skipped=5)", "FAILED (errors=4, skipped=1)"                                       \
        }                                                                                          \
    }
#define MAVEN                                                                                      \
    "Tests run: 5", "old", NONE,                                                                   \
    {                                                                                              \
        "(Tests run: 5, Failures: 0,).*",                                                          \
        {                                                                                          \
            "$1 Errors: 0, Skipped: 5", "$1 Errors: 4, Skipped: 1"                                 \
        }                                                                                          \
    }

static const struct recording recordings[] = {
    {"pytest/pass.plain", " passed", "old", NONE, PASSED},
    {"pytest/pass.verbose", " passed", "old", {"PASSED", {"SKIPPED", "FAILED"}}, PASSED},
    {"unittest/pass.plain", "OK", "old", NONE, UNITTEST},
    {"unittest/pass.verbose", "OK", "old", {"\\bok$", {"skipped 'no'", "ERROR"}}, UNITTEST},
    {"node/pass.spec", NODE},
    {"node/pass.tap", "1..2", "old", TAP},
    {"node20/pass.spec", NODE},
    {"node20/pass.tap", "1..2", "old", TAP},
    {"jest/pass.plain", "Tests:", "old", NONE, PASSED},
    {"jest/pass.verbose", "Tests:", "old", {"✓", {"○ skipped", "✕"}}, PASSED},
    {"vitest/pass.plain", " Tests ", "old", NONE, PASSED},
    {"vitest/pass.verbose", " Tests ", "old", {"✓", {"↓", "×"}}, PASSED},
    {"mocha/pass.plain", " passing", "old", {"✔", {"-", "1)"}}, MOCHA},
    {"mocha/pass.dot", " passing", "old", NONE, MOCHA},
    {"tape/pass.plain", "1..4", "ok 3", TAP},
    {"perl/pass.plain", "other", "old", TAP},
    {"go/pass.plain",
     "demo/b",
     "demo/b",
     {"^ok  (.*)", {"ok  $1 [no tests to run]", "FAIL$1"}},
     NONE},
    {"go/pass.verbose", "demo/b", "Old", {"--- PASS", {"--- SKIP", "--- FAIL"}}, NONE},
    {"cargo/pass.plain",
     "test result",
     "old",
     {" ok$", {" ignored", " FAILED"}},
     {"(\\d) passed; 0 failed; \\d", {"0 passed; 0 failed; $1", "0 passed; $1 failed; 0"}}},
    {"ctest/pass.plain", "% tests passed", "old", {"   Passed", {"***Skipped", "***Failed"}}, NONE},
    {"meson/pass.plain",
     "Full log",
     "old",
     {" OK ", {" SKIP ", " FAIL "}},
     {"^Ok:", {"Skipped:", "Fail:"}}},
    {"automake/pass.plain",
     "# ERROR",
     "old",
     {"^PASS", {"SKIP", "FAIL"}},
     {"^# PASS", {"# SKIP", "# FAIL"}}},
    {"maven/pass.plain", MAVEN},
    {"maven2/pass.plain", MAVEN},
    {"gradle/pass.plain",
     "BUILD SUCCESSFUL",
     "Task :test",
     {"Task :test$", {"$0 SKIPPED", "$0 FAILED"}},
     {"BUILD SUCCESSFUL", {"$0", "Execution failed for task ':test'.\nBUILD FAILED"}}},
    {"rspec/pass.plain",
     " examples",
     "old",
     NONE,
     {"0 failures, 1", {"0 failures, 5", "4 failures, 1"}}},
    {"minitest/pass.plain",
     " runs, ",
     "old",
     NONE,
     {"0 errors, 1", {"0 errors, 5", "4 errors, 1"}}},
};

/* The last is a label that we do not know. */
static const char *const labels[] = {"", "", "web:test: ", "[0] ", "web-1  | ", "12:00:01 >> "};

static struct strings load(const struct recording *recording)
{
    cleanup_free char *path = xasprintf("tests/results/recorded/%s.txt", recording->file);
    cleanup_buf struct buf content = {.max = MIB};
    struct error err;
    if (file_read(&content, path, &err) < 0)
        fail_msg("%s", err.message);
    cleanup_pattern struct pattern *colours = pattern_compile("\\e\\[[\\d;]*m");
    cleanup_free char *plain = pattern_replace(colours, buf_text(&content), "");
    struct strings lines = {0};
    for (char *rest = plain, *line; (line = strsep(&rest, "\n"));)
        strings_add(&lines, line);
    return lines;
}

static char *join(const struct strings *lines, size_t count, const char *label)
{
    struct buf text = {.max = MIB};
    for (size_t i = 0; i < count; i++)
        buf_printf(&text, "%s%s\n", label, lines->items[i]);
    return buf_take(&text);
}

static struct check_attempt printing(const char *output)
{
    struct check_attempt attempt = {.ending = ATTEMPT_EXITED, .output = xstrdup("")};
    results_from_output(&attempt.tests, output, strlen(output));
    return attempt;
}

/* A review of one file, in which the model reports nothing and every further run prints what the
 * head did. */
static bool is_clean(const char *base, const char *head)
{
    cleanup_attempt struct check_attempt on_head = printing(head);
    cleanup_attempt struct check_attempt on_base = printing(base);
    struct check_runs runs = {.head = on_head,
                              .base = on_base,
                              .head_again =
                                  attempt_failed(&on_head) ? on_head : (struct check_attempt){0},
                              .old = {on_head, on_head}};
    cleanup_report struct report report;
    report_init(&report);
    *list_add(&report.files) =
        (struct file_coverage){.path = xstrdup("a"), .reviewed = true, .unread = UNREAD_NOTHING};
    struct check_result *check = list_add(&report.checks);
    check->name = xstrdup("tests");
    check_classify(check, &runs, NULL);
    cleanup_outcome struct outcome outcome = outcome_of(&report);
    return outcome.verdict == VERDICT_CLEAN;
}

/* The damage is there with and without a label, and the base has that label unless it is unknown.
 */
static void require_noticed(const struct strings *whole, const struct strings *damaged,
                            size_t count, uint64_t *seed)
{
    size_t choice = next_random(seed) % COUNT_OF(labels);
    cleanup_free char *base =
        join(whole, whole->count, choice + 1 < COUNT_OF(labels) ? labels[choice] : "");
    cleanup_free char *head = join(damaged, count, labels[choice]);
    if (is_clean(base, head))
        fail_msg("this is clean:\n%s", head);
}

static void the_undamaged_output_is_clean(void **state)
{
    (void)state;
    for (const struct recording *at = recordings; at < recordings + COUNT_OF(recordings); at++) {
        cleanup_strings struct strings lines = load(at);
        cleanup_free char *plain = join(&lines, lines.count, "");
        for (size_t i = 1; i < COUNT_OF(labels); i++) {
            cleanup_free char *labelled = join(&lines, lines.count, labels[i]);
            if (is_clean(plain, labelled) != (i + 1 < COUNT_OF(labels)))
                fail_msg("%s with the label \"%s\"", at->file, labels[i]);
        }
    }
}

static void cut_short_at_any_line(void **state)
{
    (void)state;
    uint64_t seed = SEED;
    for (const struct recording *at = recordings; at < recordings + COUNT_OF(recordings); at++) {
        cleanup_strings struct strings lines = load(at);
        size_t closing = lines.count - 1;
        while (!strstr(lines.items[closing], at->closing))
            closing--;
        for (size_t count = 0; count <= closing; count++)
            require_noticed(&lines, &lines, count, &seed);
    }
}

/* Each count of two or more falls by one, as if the tool had never known the test. */
static void lower_counts(char *line)
{
    for (char *at = line; *at; at++)
        if (*at >= '2' && *at <= '9' &&
            (at == line || at[-1] == ' ' || at[-1] == '/' || at[-1] == '(' ||
             (at - line > 1 && at[-2] == '.' && at[-1] == '.')) &&
            strchr(" ,/)", at[1]))
            (*at)--;
}

static void a_test_dropped(void **state)
{
    (void)state;
    uint64_t seed = SEED;
    for (const struct recording *at = recordings; at < recordings + COUNT_OF(recordings); at++) {
        cleanup_strings struct strings lines = load(at);
        cleanup_strings struct strings damaged = {0};
        list_each (line, &lines) {
            strings_add(&damaged, strstr(*line, at->victim) ? "" : *line);
            lower_counts(damaged.items[damaged.count - 1]);
        }
        for (int round = 0; round < ROUNDS / 2; round++)
            require_noticed(&lines, &damaged, damaged.count, &seed);
    }
}

/* Changes the totals, the first test that passes, and each later one with a chance of one in
 * `odds`. */
static struct strings turn_passes(const struct strings *lines, const struct recording *recording,
                                  int kind, uint64_t odds, uint64_t *seed)
{
    cleanup_pattern struct pattern *mark = pattern_compile(recording->mark.pattern);
    cleanup_pattern struct pattern *total = pattern_compile(recording->total.pattern);
    struct strings damaged = {0};
    bool is_first = true;
    list_each (line, lines) {
        bool turns = pattern_find(mark, *line, strlen(*line), 0) &&
                     (is_first || next_random(seed) % odds == 0);
        *list_add(&damaged) = turns ? pattern_replace(mark, *line, recording->mark.into[kind])
                                    : pattern_replace(total, *line, recording->total.into[kind]);
        is_first &= !turns;
    }
    return damaged;
}

static void tests_skipped_or_failed(void **state)
{
    (void)state;
    uint64_t seed = SEED;
    for (const struct recording *at = recordings; at < recordings + COUNT_OF(recordings); at++) {
        cleanup_strings struct strings lines = load(at);
        for (int round = 0; round < ROUNDS; round++) {
            cleanup_strings struct strings damaged =
                turn_passes(&lines, at, round % 2, round < 2 ? 1 : 3, &seed);
            require_noticed(&lines, &damaged, damaged.count, &seed);
        }
    }
}

static void no_test_passes_on_either_side(void **state)
{
    (void)state;
    uint64_t seed = SEED;
    for (const struct recording *at = recordings; at < recordings + COUNT_OF(recordings); at++) {
        cleanup_strings struct strings lines = load(at);
        for (int round = 0; round < 2; round++) {
            cleanup_strings struct strings damaged = turn_passes(&lines, at, round, 1, &seed);
            cleanup_free char *text = join(&damaged, damaged.count, "");
            if (is_clean(text, text))
                fail_msg("this is clean on both sides:\n%s", text);
        }
    }
}

/* What lies past a limit is not read, and may hold a failure. Each limit is slow to reach, so it is
 * tried with one tool. */
static void past_each_limit(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        size_t count;
    } fillers[] = {
        {"[... 9 bytes left out ...]\n", 1},
        {"\n", RESULTS_LINES_MAX},
        {"ok 1\n1..1\n", RESULTS_TESTS_MAX},
        {"0123456789abcdef", RESULTS_INPUT_MAX / 16},
    };
    uint64_t seed = SEED;
    for (size_t i = 0; i < COUNT_OF(fillers); i++) {
        cleanup_strings struct strings lines =
            load(&recordings[next_random(&seed) % COUNT_OF(recordings)]);
        cleanup_free char *whole = join(&lines, lines.count, "");
        cleanup_buf struct buf text = {.max = 2 * RESULTS_INPUT_MAX};
        buf_printf(&text, "%sok 1\n1..1\n", whole);
        for (size_t n = 0; n < fillers[i].count; n++)
            buf_add_text(&text, fillers[i].line);
        assert_false(is_clean(whole, buf_text(&text)));
    }
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_undamaged_output_is_clean),
        cmocka_unit_test(cut_short_at_any_line),
        cmocka_unit_test(a_test_dropped),
        cmocka_unit_test(tests_skipped_or_failed),
        cmocka_unit_test(no_test_passes_on_either_side),
        cmocka_unit_test(past_each_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
