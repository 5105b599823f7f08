#include "runner/workbench/checks.h"

#include "base/task.h"
#include "runner/common/pattern.h"
#include "runner/config/glob.h"
#include "runner/config/script.h"
#include "runner/report/commands.h"
#include "runner/workbench/check_scripts.h"

#include <stdlib.h>

/* A suite is long if it took this long, or if it has never been timed and has this many files. The
 * nearest tests get a share of its time, so that a review in which all pass is little slower. */
enum { LONG_SUITE_SECONDS = 60, LONG_SUITE_FILES = 100, NEAREST_SHARE = 4, NEAREST_SECONDS = 120 };

/* A command that names a linter, a formatter or a type check, and nothing that tests. */
#define ANALYSIS                                                                                   \
    "(?is)^(?!.*(?:test|spec|make "                                                                \
    ".*check)).*(?:lint|fmt|format|prettier|ruff|flake8|mypy|pyright|\\btsc\\b|"                   \
    "type-?check|clippy|\\bvet\\b|shellcheck|rubocop)"

bool check_concerns(const struct check_setting *check, const struct changed_file *file)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (file->version[side].path &&
            (!check->paths.count || glob_list_matches(&check->paths, file->version[side].path)))
            return true;
    return file->merged_path && glob_list_matches(&check->paths, file->merged_path);
}

void checks_select(struct checks *out, const struct project_plan *plan, const struct change *change)
{
    list_each (check, &plan->checks) {
        bool is_concerned = false;
        list_each (file, change)
            is_concerned = is_concerned || check_concerns(check, file);
        if (is_concerned)
            list_add(out)->setting = check;
    }
}

char *check_name(const struct check_setting *check)
{
    return check->name ? xstrdup(check->name) : script_display(check->run);
}

static bool looks_broken(const struct check_runs *runs, const struct test_edits *edits)
{
    CLEANUP(check_result_free) struct check_result result = {0};
    check_classify(&result, runs, edits);
    return result.result == CHECK_BROKEN;
}

static bool lacks_files(const struct check_attempt *base, const struct check_attempt *head,
                        const struct check_setting *check, const struct source *source)
{
    if (base->ending != ATTEMPT_EXITED || !attempt_failed(base) || attempt_is_fully_known(base))
        return false;
    struct missing missing = output_find_missing(base->output);
    cleanup_free char *name = missing.name;
    return (name && !head->obstacle) || source_added_file_named_in(source, check->run);
}

typedef int attempt_runner(struct check_attempt *out, struct sides *sides,
                           const struct check_setting *check, enum side side, struct error *err);

struct side_run {
    attempt_runner *run;
    struct check_attempt *out;
    struct sides *sides;
    const struct check_setting *check;
    int result;
    struct error err;
};

static void run_on_base(void *argument)
{
    struct side_run *run = argument;
    run->result = run->run(run->out, run->sides, run->check, SIDE_BASE, &run->err);
}

/* Either side may be NULL. */
static int run_sides(attempt_runner *run, struct check_attempt *head, struct check_attempt *base,
                     struct sides *sides, const struct check_setting *check, struct error *err)
{
    struct side_run on_base = {.run = run, .out = base, .sides = sides, .check = check};
    struct task *task = NULL;
    if (head && base && sides_fit_together(sides) &&
        task_start(&task, run_on_base, &on_base, err) < 0)
        return -1;
    int result = head ? run(head, sides, check, SIDE_HEAD, err) : 0;
    if (task && result < 0)
        task_cancel(task);
    if (task)
        task_join(task);
    else if (base && result == 0)
        run_on_base(&on_base);
    if (result == 0 && on_base.result < 0)
        *err = on_base.err;
    return SMALLER(result, on_base.result);
}

/* What all of one check's runs share. */
struct check_job {
    const struct check_setting *setting;
    struct check_runs *runs;
    struct sides *sides;
    const struct source *source;
    const struct test_edits *edits;
    const struct narrowing *narrowing;
};

char *label_narrowed_script(char *script, const char *which)
{
    cleanup_free char *taken = script;
    return taken ? xasprintf("# Only some tests: %s\n%s", which, taken) : NULL;
}

/* Makes no run if the tool cannot be asked for the tests that failed in `first`. */
static int rerun_failures(struct rerun *out, const struct check_job *job,
                          const struct check_attempt *first, bool on_base, struct error *err)
{
    cleanup_strings struct strings names = {0};
    list_each (test, &first->tests.tests) {
        if (test->status != TEST_FAILED)
            continue;
        if (test->stands_for_others)
            return 0;
        strings_add(&names, test->name);
    }
    cleanup_free char *script = label_narrowed_script(narrow_to_tests(job->narrowing, &names),
                                                      "a rerun of those that failed");
    struct check_setting narrowed = *job->setting;
    narrowed.run = script;
    return script && !sides_out_of_time(job->sides)
               ? run_sides(check_attempt_run_anew, &out->head, on_base ? &out->base : NULL,
                           job->sides, &narrowed, err)
               : 0;
}

/* The suite itself keeps its order, as another order can change its results. */
static int run_nearest(const struct check_job *job, struct error *err)
{
    cleanup_attempt struct check_attempt usual = {0};
    bool is_timed = check_attempt_last_pass(&usual, job->sides, job->setting);
    job->runs->usual_test_count = attempt_test_count(&usual);
    if ((is_timed && usual.seconds < LONG_SUITE_SECONDS) ||
        check_attempt_is_stored(job->sides, job->setting, SIDE_HEAD))
        return 0;
    CLEANUP(test_files_free) struct test_files files;
    test_files_list(&files, job->setting, job->narrowing, job->source);
    if (!is_timed && files.paths.count < LONG_SUITE_FILES)
        return 0;
    cleanup_strings struct strings paths = {0};
    test_files_nearest(&paths, &files, NULL);
    cleanup_free char *script =
        label_narrowed_script(narrow_to_files(job->narrowing, &paths), "those nearest the change");
    if (!script)
        return 0;
    struct check_setting narrowed = *job->setting;
    double minutes = (is_timed ? usual.seconds / NEAREST_SHARE : NEAREST_SECONDS) / 60;
    narrowed.run = script;
    if (narrowed.timeout_minutes <= 0 || narrowed.timeout_minutes > minutes)
        narrowed.timeout_minutes = minutes;
    if (check_attempt_run_anew(&job->runs->nearest, job->sides, &narrowed, SIDE_HEAD, err) < 0)
        return -1;
    return rerun_failures(&job->runs->nearest_failed, job, &job->runs->nearest, true, err);
}

static bool needs_head_again(const struct check_job *job)
{
    CLEANUP(check_result_free) struct check_result result = {0};
    check_classify(&result, job->runs, job->edits);
    return result.result == CHECK_BROKEN && !job->runs->head_again.ending &&
           !check_break_is_confirmed(&result, job->runs);
}

/* Whether runs of only some tests leave no doubt about a break, on either side. */
static bool is_settled(const struct check_job *job)
{
    const struct check_runs *runs = job->runs;
    const struct rerun *rerun = runs->failed.head.ending ? &runs->failed : &runs->nearest_failed;
    CLEANUP(check_result_free) struct check_result result = {0};
    check_classify(&result, runs, job->edits);
    return check_break_is_confirmed(&result, runs) &&
           (!runs->base.was_stored ||
            rerun_upholds(&runs->base, &rerun->base, &result.tests.broken)) &&
           (!result.tests.already_failing.count ||
            rerun_confirms(&runs->base, &rerun->base, &result.tests.already_failing));
}

/* A test may have begun to fail since the base's pass was stored, as with the date. So a new run
 * takes its place, unless that was cut short and nothing speaks against the stored one. */
static int renew_base(const struct check_job *job, struct error *err)
{
    struct check_runs *runs = job->runs;
    cleanup_attempt struct check_attempt base = {0};
    if (run_sides(check_attempt_run_anew, needs_head_again(job) ? &runs->head_again : NULL, &base,
                  job->sides, job->setting, err) < 0)
        return -1;
    if (base.ending == ATTEMPT_ABORTED && results_count(&base.tests, TEST_FAILED) == 0 &&
        results_count(&runs->failed.base.tests, TEST_FAILED) == 0)
        return 0;
    struct check_attempt stored = runs->base;
    runs->base = base;
    base = stored;
    return 0;
}

/* Only whole runs can excuse a failure: the head's second by passing, or the base's by failing,
 * which shows that its first failure was no accident. */
static int repeat_whole(const struct check_job *job, struct error *err)
{
    struct check_runs *runs = job->runs;
    if (runs->base.was_stored && renew_base(job, err) < 0)
        return -1;
    runs->base.lacks_files = lacks_files(&runs->base, &runs->head, job->setting, job->source);
    CLEANUP(check_result_free) struct check_result first = {0};
    check_classify(&first, runs, job->edits);
    bool repeats_head = needs_head_again(job);
    bool repeats_base =
        first.result != CHECK_NOT_RUN && attempt_failed(&runs->base) && !runs->base.lacks_files;
    if (run_sides(check_attempt_run_anew, repeats_head ? &runs->head_again : NULL,
                  repeats_base ? &runs->base_again : NULL, job->sides, job->setting, err) < 0)
        return -1;
    return !repeats_head && needs_head_again(job)
               ? check_attempt_run_anew(&runs->head_again, job->sides, job->setting, SIDE_HEAD, err)
               : 0;
}

static int confirm_failures(const struct check_job *job, struct error *err)
{
    struct check_runs *runs = job->runs;
    if (!attempt_failed(&runs->head))
        return 0;
    runs->base.lacks_files = lacks_files(&runs->base, &runs->head, job->setting, job->source);
    /* After a time-out, the base may not have reached the tests that failed on the head. */
    bool may_be_broken = looks_broken(runs, job->edits) || runs->base.ending == ATTEMPT_TIMED_OUT;
    return may_be_broken && !is_settled(job)
               ? rerun_failures(&runs->failed, job, &runs->head,
                                runs->base.was_stored || attempt_failed(&runs->base), err)
               : 0;
}

/* A run that fails while its lines are measured stands only if plain runs agree with it: the
 * base's, or a rerun of the failed tests. Otherwise a plain one takes its place. */
static int rule_out_measuring(const struct check_job *job, struct error *err)
{
    struct check_runs *runs = job->runs;
    if (!runs->head.was_instrumented || attempt_passed(&runs->head) || runs->head.is_host_fault ||
        sides_out_of_time(job->sides) ||
        (runs->head.ending == ATTEMPT_TIMED_OUT && runs->base.ending == ATTEMPT_TIMED_OUT))
        return 0;
    CLEANUP(check_result_free) struct check_result result = {0};
    check_classify(&result, runs, job->edits);
    if (result.result == CHECK_ALREADY_BROKEN || check_break_is_confirmed(&result, runs))
        return 0;
    cleanup_attempt struct check_attempt measured = runs->head;
    runs->head = (struct check_attempt){0};
    if (check_attempt_run_plain(&runs->head, job->sides, job->setting, err) < 0)
        return -1;
    if (attempt_failed(&runs->head) && attempt_failed(&measured)) {
        runs->head_again = measured;
        measured = (struct check_attempt){0};
    }
    return 0;
}

static int run_check(const struct check_job *job, struct error *err)
{
    struct check_runs *runs = job->runs;
    if (run_nearest(job, err) < 0 ||
        run_sides(check_attempt_run, &runs->head, &runs->base, job->sides, job->setting, err) < 0 ||
        confirm_failures(job, err) < 0 || rule_out_measuring(job, err) < 0)
        return -1;
    return !attempt_failed(&runs->head) || is_settled(job) ? 0 : repeat_whole(job, err);
}

static bool read_if_present(void *context, const char *path, enum side side, struct buf *out)
{
    struct error absent;
    return source_read_tested(context, path, side, out, &absent) == 0;
}

int checks_run_one(struct planned_check *check, struct sides *sides, const struct source *source,
                   const struct test_edits *edits, struct error *err)
{
    cleanup_free char *command = script_display(check->setting->run);
    check->runs.is_analysis = pattern_occurs(ANALYSIS, command);
    check_scripts_edited(&check->runs.edited_scripts, &check->runs.dropped_targets, command,
                         check->setting->dir,
                         &(struct script_reader){read_if_present, (void *)source});
    cleanup_narrowing struct narrowing narrowing = {0};
    check_narrowing(&narrowing, check->setting, source);
    return run_check(
        &(struct check_job){check->setting, &check->runs, sides, source, edits, &narrowing}, err);
}

bool checks_can_get_worse(const struct checks *checks)
{
    list_each (check, checks)
        if (attempt_is_fully_known(&check->runs.head))
            return true;
    return false;
}

int check_run_files(struct check_attempt *out, const struct check_files *files, struct sides *sides,
                    struct box *box, struct error *err)
{
    cleanup_free char *script =
        label_narrowed_script(narrow_to_files(files->narrowing, files->paths), files->which);
    if (!script)
        return 0;
    struct check_setting narrowed = *files->check;
    narrowed.run = script;
    return check_attempt_in(out, sides, box, &narrowed, SIDE_HEAD, files->step, err);
}

/* Sets `*pass` if the suite is long, the fixed file has tests near it, and all of those and of the
 * change's nearest that pass on the head still do. */
static int try_nearest(bool *pass, const struct planned_check *check, struct sides *sides,
                       const struct tried_fix *fix, struct error *err)
{
    if (check->runs.head.seconds < LONG_SUITE_SECONDS)
        return 0;
    cleanup_narrowing struct narrowing narrowing = {0};
    CLEANUP(test_files_free) struct test_files all;
    cleanup_strings struct strings paths = {0};
    check_narrowing(&narrowing, check->setting, fix->source);
    test_files_list(&all, check->setting, &narrowing, fix->source);
    test_files_nearest(&paths, &all, fix->path);
    if (!paths.count)
        return 0;
    test_files_nearest(&paths, &all, NULL);
    struct check_files files = {check->setting, &narrowing, &paths, LEDGER_FIX_CHECK,
                                "those nearest a suggested fix"};
    cleanup_attempt struct check_attempt fixed = {0};
    cleanup_strings struct strings expected = {0};
    if (!narrowing_passes_in(&expected, &narrowing, &paths, &check->runs.head.tests))
        return 0;
    if (check_run_files(&fixed, &files, sides, fix->box, err) < 0)
        return -1;
    *pass = attempt_is_fully_known(&fixed) && rerun_passes(&fixed, &expected);
    return 0;
}

/* Compares as for a change: the run with the fix plays the head, and the head's plays the base. */
static int judge_fix_by(const struct planned_check *check, struct sides *sides, struct box *box,
                        char **problem, struct error *err)
{
    cleanup_attempt struct check_attempt fixed = {0};
    cleanup_attempt struct check_attempt again = {0};
    if (check_attempt_in(&fixed, sides, box, check->setting, SIDE_HEAD, LEDGER_FIX_CHECK, err) < 0)
        return -1;
    struct check_runs borrowed = {.head = fixed, .base = check->runs.head};
    if (looks_broken(&borrowed, NULL) && !fixed.wants_learned_host &&
        check_attempt_in(&again, sides, box, check->setting, SIDE_HEAD, LEDGER_FIX_CHECK, err) < 0)
        return -1;
    borrowed.head_again = again;
    CLEANUP(check_result_free) struct check_result result = {.name = check_name(check->setting)};
    check_classify(&result, &borrowed, NULL);
    if (result.result == CHECK_BROKEN && fixed.wants_learned_host)
        *problem = xasprintf(
            "the check `%.100s` could not be run with it, as it downloads from a learned host",
            result.name);
    else if (result.tests.broken.count)
        *problem = xasprintf("with it the test `%s` fails", result.tests.broken.items[0]);
    else if (result.result == CHECK_BROKEN)
        *problem = xasprintf("with it the check `%.100s` fails", result.name);
    else if (fixed.ending == ATTEMPT_ABORTED)
        *problem = xasprintf("the check `%.100s` could not be run with it", result.name);
    else if (result.result == CHECK_INCONCLUSIVE && result.tests.missing.count)
        *problem = xasprintf("with it the test `%s` no longer runs", result.tests.missing.items[0]);
    return 0;
}

int checks_judge_fix(const struct checks *checks, struct sides *sides, const struct tried_fix *fix,
                     char **problem, struct error *err)
{
    list_each (check, checks) {
        bool nearest_pass = false;
        if (*problem || !attempt_is_fully_known(&check->runs.head))
            continue;
        if (try_nearest(&nearest_pass, check, sides, fix, err) < 0 ||
            (!nearest_pass && judge_fix_by(check, sides, fix->box, problem, err) < 0))
            return -1;
    }
    return 0;
}

void checks_free(struct checks *checks)
{
    list_each (check, checks)
        check_runs_free(&check->runs);
    free(checks->items);
    *checks = (struct checks){0};
}
