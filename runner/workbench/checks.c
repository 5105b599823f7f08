#include "runner/workbench/checks.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/config/glob.h"
#include "runner/config/script.h"
#include "runner/workbench/check_scripts.h"

#include <stdlib.h>
#include <string.h>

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
    return false;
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

struct side_run {
    struct check_attempt *out;
    struct sides *sides;
    const struct check_setting *check;
    int result;
    struct error err;
};

static void run_on_base(void *argument)
{
    struct side_run *run = argument;
    run->result = check_attempt_run(run->out, run->sides, run->check, SIDE_BASE, &run->err);
}

/* Either side may be NULL. */
static int run_sides(struct check_attempt *head, struct check_attempt *base, struct sides *sides,
                     const struct check_setting *check, struct error *err)
{
    struct side_run on_base = {.out = base, .sides = sides, .check = check};
    struct task *task = NULL;
    if (head && base && sides_fit_together(sides) &&
        task_start(&task, run_on_base, &on_base, err) < 0)
        return -1;
    int result = head ? check_attempt_run(head, sides, check, SIDE_HEAD, err) : 0;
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

static int run_check(struct planned_check *check, struct sides *sides, const struct source *source,
                     const struct test_edits *edits, struct error *err)
{
    struct check_runs *runs = &check->runs;
    if (run_sides(&runs->head, &runs->base, sides, check->setting, err) < 0)
        return -1;
    if (!attempt_failed(&runs->head))
        return 0;
    runs->base.lacks_files = lacks_files(&runs->base, &runs->head, check->setting, source);
    /* The base's failure excuses the head's only if it is no accident. */
    CLEANUP(check_result_free) struct check_result first = {0};
    check_classify(&first, runs, edits);
    bool repeats_head = first.result == CHECK_BROKEN;
    bool repeats_base =
        first.result != CHECK_NOT_RUN && attempt_failed(&runs->base) && !runs->base.lacks_files;
    if (run_sides(repeats_head ? &runs->head_again : NULL, repeats_base ? &runs->base_again : NULL,
                  sides, check->setting, err) < 0)
        return -1;
    return !repeats_head && looks_broken(runs, edits)
               ? run_sides(&runs->head_again, NULL, sides, check->setting, err)
               : 0;
}

static bool read_if_present(void *context, const char *path, enum side side, struct buf *out)
{
    struct error absent;
    return source_read(context, path, side, out, &absent) == 0;
}

int checks_run_one(struct planned_check *check, struct sides *sides, const struct source *source,
                   const struct test_edits *edits, struct error *err)
{
    cleanup_free char *command = script_display(check->setting->run);
    check->runs.is_analysis = pattern_occurs(ANALYSIS, command);
    check_scripts_edited(&check->runs.edited_scripts, &check->runs.dropped_targets, command,
                         check->setting->dir,
                         &(struct script_reader){read_if_present, (void *)source});
    return run_check(check, sides, source, edits, err);
}

bool checks_can_get_worse(const struct checks *checks)
{
    list_each (check, checks)
        if (attempt_is_fully_known(&check->runs.head))
            return true;
    return false;
}

/* The head is to the fix what the base is to the head. */
static int judge_fix_by(const struct planned_check *check, struct sides *sides, struct box *box,
                        char **problem, struct error *err)
{
    cleanup_attempt struct check_attempt fixed = {0};
    cleanup_attempt struct check_attempt again = {0};
    if (check_attempt_in(&fixed, sides, box, check->setting, SIDE_HEAD, "check", err) < 0)
        return -1;
    struct check_runs borrowed = {.head = fixed, .base = check->runs.head};
    if (looks_broken(&borrowed, NULL) && !fixed.wants_learned_host &&
        check_attempt_in(&again, sides, box, check->setting, SIDE_HEAD, "check", err) < 0)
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

int checks_judge_fix(const struct checks *checks, struct sides *sides, struct box *box,
                     char **problem, struct error *err)
{
    list_each (check, checks)
        if (!*problem && attempt_is_fully_known(&check->runs.head) &&
            judge_fix_by(check, sides, box, problem, err) < 0)
            return -1;
    return 0;
}

void checks_free(struct checks *checks)
{
    list_each (check, checks)
        check_runs_free(&check->runs);
    free(checks->items);
    *checks = (struct checks){0};
}
