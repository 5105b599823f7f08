#include "runner/report/tested.h"

#include "base/text.h"
#include "runner/report/commands.h"
#include "runner/report/environment_words.h"
#include "runner/report/lines_run.h"
#include "runner/report/wording.h"

/* `verbs` are for one check and for several. */
static void name_checks(struct strings *out, const struct report *report, enum check_status result,
                        const char *const verbs[2])
{
    cleanup_strings struct strings names = {0};
    int64_t tests = 0;
    list_each (check, &report->checks) {
        if (check->result != result)
            continue;
        strings_add(&names, text_or(check->name, "a check"));
        tests = SMALLER(tests + check->tests.total, INT32_MAX);
    }
    if (!names.count)
        return;
    cleanup_free char *subject = wording_names(&names);
    struct buf sentence = {.max = 2 * KIB};
    buf_printf(&sentence, "%s %s", subject, verbs[names.count > 1]);
    if (tests) {
        buf_add_text(&sentence, " (");
        wording_add_number(&sentence, tests);
        buf_printf(&sentence, " test%s ran)", text_plural((size_t)tests));
    }
    buf_add_char(&sentence, '.');
    *list_add(out) = buf_take(&sentence);
}

static void describe_checks(struct strings *out, const struct report *report)
{
    if (!report->checks.count && report->files.count)
        strings_add(out, "No check ran.");
    name_checks(out, report, CHECK_PASSED, (const char *[]){"passes", "pass"});
    name_checks(out, report, CHECK_ALREADY_BROKEN,
                (const char *[]){"fails on the base too", "fail on the base too"});
    cleanup_strings struct strings changed = {0};
    list_each (check, &report->checks)
        if (check->result >= CHECK_ALREADY_BROKEN)
            strings_add_all(&changed, &check->tests.changed);
    cleanup_free char *names = wording_names(&changed);
    if (changed.count)
        *list_add(out) = xasprintf("Changed expectations: %s.", names);
}

static void describe_reading(struct strings *out, const struct report *report)
{
    size_t count = report->files.count;
    size_t unchanged = report_unchanged_files(report);
    size_t read = 0;
    size_t commands = 0;
    list_each (file, &report->files)
        read += file->reviewed;
    list_each (entry, &report->ledger)
        commands += ledger_is_command(entry) && text_equal(entry->tool, "run");
    if (!count)
        return;
    struct buf sentence = {.max = KIB};
    buf_printf(&sentence, "A model read %zu of %zu changed file%s", read, count,
               text_plural(count));
    if (unchanged)
        buf_printf(&sentence, " (%zu unchanged since the last review)", unchanged);
    if (commands)
        buf_printf(&sentence, " and ran %zu command%s", commands, text_plural(commands));
    else if (read)
        buf_add_text(&sentence, " and ran no command");
    buf_add_text(&sentence,
                 report->impaired ? ", in a VM that lacked its setup or its network." : ".");
    *list_add(out) = buf_take(&sentence);
}

static void describe_setup(struct strings *out, const struct report *report)
{
    const struct recipe_trial *trial = &report->environment.recipe_trial;
    cleanup_free char *left_out = wording_names(&trial->left_out);
    if (report->environment.recipe && trial->left_out.count)
        *list_add(out) = xasprintf("The recipe that a model wrote leaves out %s.", left_out);
    if (trial->failure)
        strings_add(out, "A model found no recipe with which the tests pass; see the details.");
    size_t refused = 0;
    list_each (record, &report->network)
        refused += !record->allowed;
    if (refused)
        *list_add(out) = xasprintf("Requests to %zu host%s were refused; see the details.", refused,
                                   text_plural(refused));
    char *advice = environment_advice(report);
    if (advice)
        *list_add(out) = advice;
}

void tested_sentences(struct strings *out, const struct report *report)
{
    describe_checks(out, report);
    report_test_remarks(out, report);
    describe_reading(out, report);
    describe_setup(out, report);
}
