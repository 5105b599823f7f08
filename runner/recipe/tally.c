#include "runner/recipe/tally.h"

#include "base/text.h"
#include "runner/common/pattern.h"

#include <string.h>

#define LINES_MAX (24 * KIB)
#define FAILURES_MAX (20 * KIB)
#define OUTPUT_MAX (5 * KIB)
#define FAILURE_MAX (3 * KIB / 2)
#define FIRST_ERROR                                                                                \
    "(?im)^.{0,200}?(?:\\berror\\b[: \\[]|\\w+Error:|\\bfatal\\b|Traceback|ERR!|^E[: ] |panic:|"   \
    "not found|No such file)"

/* Up to one test in FEW_OF may fail in a plan that counts as good. */
enum { FEW_OF = 20, FAILURES_SHOWN_MAX = 3, FAILURES_NAMED_MAX = 30, HOSTS_MAX = 5 };

void output_excerpt(struct buf *out, const char *output, size_t max)
{
    size_t length = strlen(output);
    size_t end = length > max ? utf8_prefix(output, length, length - max * 2 / 3) : 0;
    cleanup_pattern struct pattern *error = pattern_compile(FIRST_ERROR);
    if (end && pattern_find(error, output, end, 0)) {
        size_t start = pattern_next_offset(error) - strlen(pattern_group(error, 0));
        buf_printf(out, "[The first error:]\n%.*s\n",
                   (int)utf8_prefix(output + start, end - start, max / 3), output + start);
    }
    buf_printf(out, "%s%s\n", end ? "[The end:]\n" : "", output + end);
}

/* A new string. */
static char *describe_failures(const char *name, const struct check_attempt *attempt)
{
    struct buf text = {.max = FAILURES_MAX};
    struct buf *out = &text;
    buf_printf(out, "\nFrom the check `%.100s`:\n", name);
    size_t named = 0;
    size_t shown = 0;
    list_each (test, &attempt->tests.tests) {
        if (test->status != TEST_FAILED || named++ >= FAILURES_NAMED_MAX)
            continue;
        buf_printf(out, "Fails: %.200s\n", test->name);
        if (test->output && shown++ < FAILURES_SHOWN_MAX)
            output_excerpt(out, test->output, FAILURE_MAX);
    }
    output_excerpt(out, text_or(attempt->whole_output, text_or(attempt->output, "")),
                   shown ? FAILURE_MAX : OUTPUT_MAX);
    return buf_take(out);
}

void tally_add_check(struct tally *tally, const struct check_setting *check,
                     const struct check_attempt *attempt)
{
    struct buf *out = &tally->lines;
    out->max = LINES_MAX;
    cleanup_free char *name = check_name(check);
    const struct test_results *tests = &attempt->tests;
    int64_t passed = results_total(tests, TEST_PASSED);
    int64_t failed = results_total(tests, TEST_FAILED);
    const char *doubt = attempt_doubt(attempt);
    if (!doubt && !attempt_is_fully_known(attempt))
        doubt = text_or(tests->incomplete, "it failed, and no failing test explains that");
    tally->checks++;
    /* A written linter that finds fault lacks nothing that a recipe could add. */
    if (!check->detected && attempt->ending == ATTEMPT_EXITED && attempt->exit != 0 &&
        !attempt->obstacle && !tests->formats.count && !tests->suggests_tests)
        return;
    tally->passed += LARGER(passed, !doubt && attempt_passed(attempt));
    tally->failed += failed;
    tally->net_comparable += doubt ? 0 : passed - failed;
    tally->check_shows_nothing |= doubt != NULL;
    if (attempt->ending == ATTEMPT_NOT_MADE)
        return;
    buf_printf(out, "Check `%.100s`: exit code %lld after %.0f s. ", name,
               (long long)attempt_exit(attempt), attempt->seconds);
    if (tests->formats.count)
        buf_printf(out, "%lld tests passed, %lld failed and %lld were skipped.\n",
                   (long long)passed, (long long)failed,
                   (long long)results_total(tests, TEST_SKIPPED));
    else
        buf_add_text(out, "No test results were recognised in its output.\n");
    if (doubt)
        buf_printf(out, "A review could not use this run: %s.\n", doubt);
    if (doubt || !attempt_passed(attempt))
        *list_add(&tally->failures) = describe_failures(name, attempt);
}

static void add_refused_hosts(struct tally *tally, const struct network_log *network)
{
    struct error ignored;
    list_each (record, network)
        if (text_equal(record->reason, REASON_HOST) && tally->hosts.count < HOSTS_MAX &&
            network_entry_check(record->host, &ignored) == 0)
            strings_add_once(&tally->hosts, record->host);
}

void tally_add_trial(struct tally *tally, const struct project *project,
                     const struct plan_trial *trial, size_t first_entry)
{
    struct buf *out = &tally->lines;
    out->max = LINES_MAX;
    for (size_t i = first_entry; i < project->ledger->entries.count; i++) {
        const struct ledger_entry *entry = &project->ledger->entries.items[i];
        if (!text_equal(entry->conversation, LEDGER_RUNNER))
            continue;
        if (entry->exit != 0)
            add_refused_hosts(tally, &entry->network);
        if (text_index(step_kind_names, entry->tool) >= 0)
            buf_printf(out, "Step `%s`: %s after %.0f s.\n", entry->tool,
                       entry->exit == 0 ? "passed" : "failed", entry->seconds);
    }
    if (trial->failure.step) {
        tally->step_failed = true;
        struct buf text = {.max = FAILURES_MAX};
        buf_printf(&text, "\nFrom the step `%s`, which failed first:\n", trial->failure.step);
        output_excerpt(&text, trial->failure.output, OUTPUT_MAX);
        *list_add(&tally->failures) = buf_take(&text);
    }
    list_each (check, &trial->checks)
        tally_add_check(tally, check->setting, &check->runs.head);
}

void tally_describe(struct buf *out, const struct tally *tally)
{
    buf_add_text(out, buf_text(&tally->lines));
    list_each (failure, &tally->failures) {
        cleanup_free char *excerpt =
            text_excerpt(*failure, strlen(*failure), FAILURES_MAX / tally->failures.count);
        buf_add_text(out, excerpt);
    }
}

bool tally_is_usable(const struct tally *tally)
{
    return tally->checks && !tally->check_shows_nothing && tally->passed >= tally->failed;
}

bool tally_is_good(const struct tally *tally)
{
    return tally_is_usable(tally) && tally->failed * FEW_OF <= tally->passed + tally->failed;
}

int64_t tally_score(const struct tally *tally)
{
    return tally_is_usable(tally) ? 1 + tally->passed - tally->failed
                                  : LARGER(tally->net_comparable / 2, 0);
}

void tally_free(struct tally *tally)
{
    buf_free(&tally->lines);
    strings_free(&tally->failures);
    strings_free(&tally->hosts);
    *tally = (struct tally){0};
}
