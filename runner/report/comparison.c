#include "runner/report/comparison.h"

#include "base/text.h"
#include "runner/finding/command_output.h"
#include "runner/report/missing_tests.h"
#include "runner/report/wording.h"
#include "runner/results/names.h"

#include <stdlib.h>

/* Past MOVED_MAX, a failure that has moved is taken for a new one. */
enum { OUTPUTS_KEPT_MAX = 20, MOVED_MAX = 200 };

static const struct test_edits no_edits;

static int64_t passes_of(const struct check_attempt *attempt)
{
    return results_total(&attempt->tests, TEST_PASSED);
}

/* If no row of a table came or went, a failure in another row is another failure. */
static bool rows_may_shift(const struct compared *compared)
{
    return compared->edits->files.count > 0 ||
           attempt_test_count(compared->head) != attempt_test_count(compared->base);
}

/* Whether a failure on the base may be another name of this one on the head. */
static bool has_moved(const struct compared *compared, const struct test_result *old,
                      const struct test_result *test)
{
    const struct test_result *now = compared_counterpart(compared, old->name);
    cleanup_free char *old_title = test_title(old->name, 1);
    cleanup_free char *title = test_title(test->name, 1);
    cleanup_free char *old_family = test_family(old->name);
    cleanup_free char *family = test_family(test->name);
    const struct test_result *before = results_find(&compared->base->tests, test->name);
    bool is_renamed = !now && !before && compared->head->tests.names_passes;
    bool has_shifted = text_equal(old_family, family) && rows_may_shift(compared);
    bool may_have_moved =
        !now && !before && compared->edits->files.count > 0 && text_equal(old_title, title);
    if (is_renamed && (text_equal(old_title, title) || text_equal(old_family, family)))
        return failures_alike(old, test, true);
    return (is_renamed || has_shifted || may_have_moved) && failures_alike(old, test, false);
}

/* The failure on the head that this one has become under another name, or NULL. */
static const struct test_result *find_moved(const struct compared *compared,
                                            const struct test_result *old,
                                            const struct test_result **matches)
{
    const struct test_results *head = &compared->head->tests;
    size_t tried = 0;
    list_each (test, &head->tests)
        if (test->status == TEST_FAILED && !matches[test - head->tests.items] &&
            tried++ < MOVED_MAX && has_moved(compared, old, test))
            return test;
    return NULL;
}

/* For each test of the head, the failure on the base that it continues, or NULL. Rows are numbered,
 * so the same message counts for more than the same name. */
static const struct test_result **match_failures(const struct compared *compared)
{
    enum { BY_NAME_AND_MESSAGE, BY_MESSAGE, BY_NAME, ROUND_COUNT };
    const struct test_results *head = &compared->head->tests;
    const struct test_results *base = &compared->base->tests;
    const struct test_result **matches = xcalloc(head->tests.count, sizeof(struct test_result *));
    cleanup_free bool *is_matched = xcalloc(base->tests.count, sizeof *is_matched);
    for (int round = 0; round < ROUND_COUNT; round++) {
        size_t tried = 0;
        list_each (old, &base->tests) {
            if (old->status != TEST_FAILED || is_matched[old - base->tests.items] ||
                (round != BY_NAME && tried++ >= MOVED_MAX))
                continue;
            const struct test_result *now = round == BY_MESSAGE
                                                ? find_moved(compared, old, matches)
                                                : compared_counterpart(compared, old->name);
            if (!now || now->status != TEST_FAILED || matches[now - head->tests.items] ||
                (round == BY_NAME_AND_MESSAGE && !failures_alike(old, now, true)))
                continue;
            matches[now - head->tests.items] = old;
            is_matched[old - base->tests.items] = true;
        }
    }
    return matches;
}

/* A row that fails with no message may be an old failure that has shifted, or a new one. */
static bool may_be_shifted_row(const struct compared *compared, const struct test_result *test)
{
    if (!text_is_blank(test->output) || !rows_may_shift(compared))
        return false;
    cleanup_free char *family = test_family(test->name);
    size_t tried = 0;
    list_each (old, &compared->base->tests.tests) {
        if (old->status != TEST_FAILED || attempt_fails(compared->head, old->name) ||
            tried++ >= MOVED_MAX)
            continue;
        cleanup_free char *old_family = test_family(old->name);
        if (text_equal(old_family, family))
            return true;
    }
    return false;
}

/* Whether the second run fails in a test that the first did not even have, as when names are
 * random. */
static bool fails_under_new_name(const struct check_attempt *again,
                                 const struct check_attempt *first)
{
    list_each (test, &again->tests.tests)
        if (test->status == TEST_FAILED && !results_find(&first->tests, test->name))
            return true;
    return false;
}

/* Whether a test that failed in `first` did not when it ran again. */
static bool recovered(const struct check_attempt *first, const struct check_attempt *again,
                      const char *name)
{
    return attempt_clears(again, name) &&
           (results_find(&again->tests, name) || !fails_under_new_name(again, first));
}

struct failures {
    bool has_unknown;     /* a test fails on the head, and its result on the base is not known */
    const char *unloaded; /* a file or package that fails to load on both sides */
};

static void add_broken(struct check_result *out, const struct test_result *test)
{
    check_add_name(&out->tests.broken, test->name);
    if (out->failures.count < OUTPUTS_KEPT_MAX)
        *list_add(&out->failures) =
            (struct broken_test){xstrdup(test->name), xstrdup(test->output)};
}

static void blame_tests(struct check_result *out)
{
    check_set_result(out, CHECK_BROKEN, "%zu test%s here and not on the base",
                     out->tests.broken.count, out->tests.broken.count == 1 ? " fails" : "s fail");
}

static struct failures compare_failures(struct check_result *out, const struct compared *compared)
{
    const struct check_attempt *head = compared->head;
    const struct check_attempt *base = compared->base;
    const struct check_runs *runs = compared->runs;
    struct failures failures = {0};
    cleanup_free const struct test_result **matches = match_failures(compared);
    cleanup_free bool *is_continued = xcalloc(base->tests.tests.count, sizeof *is_continued);
    list_each (test, &head->tests.tests) {
        const struct test_result *old = matches[test - head->tests.tests.items];
        if (old)
            is_continued[old - base->tests.tests.items] = true;
        if (test->was_retried)
            check_add_name(&out->tests.flaky, test->name);
        if (test->status != TEST_FAILED)
            continue;
        if (old && !recovered(base, &runs->base_again, old->name)) {
            check_add_name(&out->tests.already_failing, test->name);
            failures.unloaded = test->stands_for_others ? test->name : failures.unloaded;
        } else if (recovered(head, &runs->head_again, test->name)) {
            check_add_name(&out->tests.flaky, test->name);
        } else if (!old && ((!results_find(&base->tests, test->name) &&
                             !attempt_is_fully_known(base) && !base->lacks_files) ||
                            (out->tests.broken.count == 0 && !failures.has_unknown &&
                             may_be_shifted_row(compared, test)))) {
            failures.has_unknown = true;
        } else {
            add_broken(out, test);
        }
    }
    list_each (test, &base->tests.tests) {
        if (test->status != TEST_FAILED || is_continued[test - base->tests.tests.items])
            continue;
        const struct test_result *now = compared_counterpart(compared, test->name);
        if (now ? now->status == TEST_PASSED
                : attempt_is_fully_known(head) && !head->tests.names_passes &&
                      !attempt_falls_short(head, base))
            check_add_name(&out->tests.fixed, test->name);
    }
    return failures;
}

static bool has_new_failure(const struct check_attempt *again, const struct check_attempt *base)
{
    list_each (test, &again->tests.tests)
        if (test->status == TEST_FAILED && !attempt_fails(base, test->name))
            return true;
    return false;
}

/* For a head that fails, where no single test is known to have been broken. */
static void classify_by_tests(struct check_result *out, const struct check_attempt *head,
                              const struct check_attempt *base, struct failures failures)
{
    const char *gap = text_or(head->tests.incomplete, base->tests.incomplete);
    if (head->obstacle && (exit_is_failed_start(head->exit) || passes_of(head) == 0))
        check_set_result(out, CHECK_NOT_RUN, "%s", head->obstacle);
    else if (failures.unloaded)
        check_set_result(out, CHECK_INCONCLUSIVE, "`%s` does not load or finish on either side",
                         failures.unloaded);
    else if (failures.has_unknown || !attempt_is_fully_known(head) || head->exit != base->exit)
        check_set_result(out, CHECK_INCONCLUSIVE, "it fails on both sides, and %s",
                         text_or(gap, "not only in the same tests"));
    else if (head->tests.may_hide_subtests)
        check_set_result(out, CHECK_INCONCLUSIVE,
                         "it fails on both sides, and the last subtest to start failed, so later "
                         "ones may not have run");
    else
        check_set_result(out, CHECK_ALREADY_BROKEN, "the same tests fail on the base");
}

static void classify_by_output(struct check_result *out, const struct check_attempt *head,
                               const struct check_attempt *base)
{
    if (head->ending == ATTEMPT_TIMED_OUT && base->ending == ATTEMPT_TIMED_OUT)
        check_set_result(out, CHECK_NOT_RUN,
                         "it timed out on both sides; raise its `timeout_minutes`");
    else if (passes_of(base) > 0 && base->ending == ATTEMPT_EXITED &&
             (head->ending == ATTEMPT_TIMED_OUT || passes_of(head) == 0))
        check_set_result(out, CHECK_BROKEN, "its tests run on the base, and no longer do");
    else if (head->obstacle && (base->obstacle || exit_is_failed_start(head->exit)))
        check_set_result(out, CHECK_NOT_RUN, "%s", head->obstacle);
    else if (exit_is_failed_start(head->exit) && head->exit == base->exit)
        check_set_result(out, CHECK_NOT_RUN, "a program that it needs is missing or cannot be run");
    else if (attempt_exit(head) == attempt_exit(base) &&
             results_total(&head->tests, TEST_FAILED) == 0 &&
             outputs_alike(text_or(head->whole_output, head->output),
                           text_or(base->whole_output, base->output)))
        check_set_result(out, CHECK_ALREADY_BROKEN, "it fails in the same way on the base");
    else
        check_set_result(out, CHECK_INCONCLUSIVE,
                         "it fails on both sides, and names no tests that could be compared");
}

/* The head's obstacle, unless it is a refusal that the base met too and passed in spite of. */
static const char *new_obstacle(const struct check_attempt *head, const struct check_attempt *base)
{
    list_each (record, &base->network) {
        cleanup_free char *words = xasprintf(REFUSED_ACCESS "%s:", record->host);
        if (!record->allowed && text_starts_with(text_or(head->obstacle, ""), words))
            return NULL;
    }
    return head->obstacle;
}

static void classify_failure(struct check_result *out, const struct compared *compared,
                             struct failures failures)
{
    const struct check_attempt *head = compared->head;
    const struct check_attempt *base = compared->base;
    if (out->tests.broken.count) {
        blame_tests(out);
    } else if (out->flaky && has_new_failure(&compared->runs->head_again, base)) {
        check_set_result(out, CHECK_INCONCLUSIVE, "it failed twice, each time in other tests");
    } else if (attempt_passed(base)) {
        const char *obstacle = new_obstacle(head, base);
        check_set_result(out, CHECK_BROKEN, "it passes on the base%s%s",
                         obstacle ? ", and here " : "", text_or(obstacle, ""));
    } else if (base->lacks_files && !head->obstacle) {
        check_set_result(out, CHECK_BROKEN,
                         "it needs files that this change adds, and fails with them");
    } else if (base->ending <= ATTEMPT_ABORTED) {
        check_set_result(out, head->obstacle ? CHECK_NOT_RUN : CHECK_INCONCLUSIVE, "%s%s",
                         head->obstacle ? "" : "it fails here, and could not run on the base: ",
                         text_or(head->obstacle, text_or(base->obstacle, "it was not tried")));
    } else if (results_count(&head->tests, TEST_FAILED) > 0 && head->ending == ATTEMPT_EXITED) {
        classify_by_tests(out, head, base, failures);
    } else {
        classify_by_output(out, head, base);
    }
}

/* Why a run that exits with 0 looks worse than the base's, or NULL. Tests may print such things on
 * purpose, so they count only if they are new. */
static const char *new_trouble(const struct check_attempt *head, const struct check_attempt *base)
{
    if (!attempt_passed(head) || !attempt_passed(base))
        return NULL;
    if (head->tests.incomplete && !base->tests.incomplete)
        return head->tests.incomplete;
    return head->tests.failed_commands > base->tests.failed_commands ? "a command in it failed"
                                                                     : NULL;
}

/* No test is broken so far. That stands only if the run vouches, and nothing is missing from it. */
static void demand_evidence(struct check_result *out, const struct compared *compared,
                            const char *lost)
{
    const struct check_attempt *head = compared->head;
    const struct check_attempt *base = compared->base;
    const struct test_edits *edits = compared->edits;
    const char *doubt = text_or(attempt_doubt(head), new_trouble(head, base));
    /* A base that a failed step keeps from running has no passing test to lose, unless the failure
     * is only ours. So it matters when the change may have removed a test. */
    bool lacks_base = base->ending == ATTEMPT_ABORTED ||
                      (base->tests.unfinished && attempt_passed(base)) ||
                      (base->ending == ATTEMPT_NOT_MADE && edits->may_disable);
    if (doubt)
        check_set_result(out, CHECK_INCONCLUSIVE, "it %s, but %s%s%s",
                         attempt_passed(head) ? "exits with 0" : "fails no worse than on the base",
                         doubt, lost && !head->tests.unfinished ? "; " : "",
                         lost && !head->tests.unfinished ? lost : "");
    else if (lost)
        check_set_result(out, CHECK_INCONCLUSIVE, "%s", lost);
    else if (lacks_base)
        check_set_result(out, CHECK_INCONCLUSIVE,
                         "it could not be compared with the base, where %s", attempt_doubt(base));
}

static struct compared choose_runs(const struct check_runs *runs, const struct test_edits *edits)
{
    return (struct compared){&runs->head,
                             attempt_passed(&runs->base_again) ? &runs->base_again : &runs->base,
                             runs, edits ? edits : &no_edits};
}

/* Returns whether a test has gone that is not known to be harmless. */
static bool classify(struct check_result *out, const struct check_runs *runs,
                     const struct test_edits *edits)
{
    struct compared compared = choose_runs(runs, edits);
    const struct check_attempt *head = compared.head;
    out->head_exit = attempt_exit(head);
    out->base_exit = attempt_exit(compared.base);
    out->output = xstrdup(head->output);
    out->base_output = xstrdup(compared.base->output);
    out->tests.total = attempt_test_count(head);
    list_each (test, &head->tests.tests)
        out->tests.total -= test->stands_for_others && test->status == TEST_PASSED;
    strings_add_all(&out->edited_scripts, &runs->edited_scripts);
    if (head->ending <= ATTEMPT_ABORTED || runs->base.is_host_fault) {
        const struct check_attempt *stopped = head->ending <= ATTEMPT_ABORTED ? head : &runs->base;
        check_set_result(out, CHECK_NOT_RUN, "%s", text_or(stopped->obstacle, "it was not tried"));
        return false;
    }
    struct failures failures = compare_failures(out, &compared);
    out->flaky = attempt_passed(&runs->head_again) || out->tests.flaky.count > 0;
    if (attempt_passed(&runs->head_again)) {
        out->head_exit = 0;
        compared.head = &runs->head_again;
    }
    if (attempt_failed(compared.head))
        classify_failure(out, &compared, failures);
    else if (out->flaky)
        check_set_result(out, CHECK_PASSED,
                         "it is flaky: it failed once, and passed when run again");
    else
        out->result = CHECK_PASSED;
    /* After a crash, the tests that did not run say nothing of what the author removed. */
    if (out->result < CHECK_ALREADY_BROKEN && !attempt_is_fully_known(compared.head))
        return false;
    cleanup_free char *lost = missing_tests_account(out, &compared);
    if (out->result >= CHECK_ALREADY_BROKEN)
        demand_evidence(out, &compared, lost);
    return lost != NULL;
}

/* Where a whole run has a result for the test, that stands. */
static void add_rerun_breaks(struct check_result *out, const struct check_runs *runs,
                             const struct check_attempt *first, const struct rerun *rerun)
{
    list_each (test, &first->tests.tests)
        if (rerun_shows_break(first, rerun, test->name) &&
            !attempt_clears(&runs->head, test->name) &&
            !attempt_clears(&runs->head_again, test->name) &&
            !attempt_fails(&runs->base, test->name) &&
            !strings_contain(&out->tests.broken, test->name))
            add_broken(out, results_find(&rerun->head.tests, test->name));
}

bool check_break_is_confirmed(const struct check_result *result, const struct check_runs *runs)
{
    list_each (name, &result->tests.broken)
        if (!rerun_confirms_on_head(&runs->head, &runs->failed, *name) &&
            !rerun_confirms_on_head(&runs->nearest, &runs->nearest_failed, *name))
            return false;
    return result->tests.broken.count > 0;
}

/* Adds to the reason how far the head's run got before it was cut off. */
static void add_progress(struct check_result *out, const struct check_runs *runs)
{
    cleanup_strings struct strings failed = {0};
    list_each (test, &runs->head.tests.tests)
        if (test->status == TEST_FAILED)
            check_add_name(&failed, test->name);
    list_each (test, &runs->nearest.tests.tests)
        if (test->status == TEST_FAILED && !results_find(&runs->head.tests, test->name))
            check_add_name(&failed, test->name);
    int64_t passes = passes_of(&runs->head);
    if (passes == 0 && failed.count == 0)
        return;
    int64_t usual = attempt_is_fully_known(&runs->base) ? attempt_test_count(&runs->base)
                                                        : runs->usual_test_count;
    cleanup_buf struct buf progress = {.max = 8 * KIB};
    wording_add_number(&progress, passes);
    if (usual > passes) {
        buf_add_text(&progress, " of about ");
        wording_add_number(&progress, usual);
    }
    cleanup_free char *names = wording_names(&failed);
    buf_printf(&progress, " test%s passed", text_plural((size_t)LARGER(usual, passes)));
    if (failed.count)
        buf_printf(&progress, ", and %s failed", names);
    check_set_result(out, out->result, "%s; when it was cut off, %s", out->reason,
                     buf_text(&progress));
}

void check_classify(struct check_result *out, const struct check_runs *runs,
                    const struct test_edits *edits)
{
    classify(out, runs, edits);
    if (attempt_passed(&runs->head_again))
        return;
    size_t broken = out->tests.broken.count;
    add_rerun_breaks(out, runs, &runs->head, &runs->failed);
    add_rerun_breaks(out, runs, &runs->nearest, &runs->nearest_failed);
    if (out->tests.broken.count > broken)
        blame_tests(out);
    if (!runs->head_again.ending && check_break_is_confirmed(out, runs))
        check_set_result(out, CHECK_BROKEN, "%s, as a rerun of only some tests confirmed",
                         out->reason);
    if (runs->head.ending == ATTEMPT_ABORTED || runs->head.ending == ATTEMPT_TIMED_OUT)
        add_progress(out, runs);
}

bool check_needs_old_run(const struct check_runs *runs, const struct test_edits *edits,
                         enum old_version version)
{
    const struct check_attempt *head =
        attempt_passed(&runs->head_again) ? &runs->head_again : &runs->head;
    if (!attempt_is_fully_known(head) || runs->base.ending < ATTEMPT_TIMED_OUT)
        return false;
    CLEANUP(check_result_free) struct check_result result = {0};
    bool has_lost = classify(&result, runs, edits);
    struct compared compared = choose_runs(runs, edits);
    compared.head = head;
    bool needs_suite =
        has_lost || runs->edited_scripts.count > 0 || compared_lacks_tests(&compared);
    if (version == OLD_SUITE)
        return needs_suite && !edits->suite_is_tests;
    /* Where lines and tests were only added, the old tests are among those that have run. */
    bool only_adds = !edits->rewrites && !edits->may_disable &&
                     attempt_test_count(head) > attempt_test_count(&runs->base);
    return edits->files.count > 0 && (has_lost || (needs_suite && edits->suite_is_tests) ||
                                      (!only_adds && !runs->is_analysis));
}

bool check_has_all_tests(const struct check_runs *runs, const struct test_edits *edits)
{
    CLEANUP(check_result_free) struct check_result result = {0};
    return !classify(&result, runs, edits) && !result.tests.missing.count &&
           runs->head.tests.names_passes && runs->base.tests.names_passes &&
           attempt_is_fully_known(&runs->head) && attempt_is_fully_known(&runs->base) &&
           !runs->edited_scripts.count && !runs->dropped_targets.count;
}

void check_runs_free(struct check_runs *runs)
{
    attempt_free(&runs->head);
    attempt_free(&runs->base);
    attempt_free(&runs->head_again);
    attempt_free(&runs->base_again);
    rerun_free(&runs->failed);
    attempt_free(&runs->nearest);
    rerun_free(&runs->nearest_failed);
    for (enum old_version version = 0; version < OLD_VERSION_COUNT; version++)
        attempt_free(&runs->old[version]);
    strings_free(&runs->edited_scripts);
    strings_free(&runs->dropped_targets);
}
