#include "runner/report/outcome.h"

#include "base/text.h"
#include "runner/report/lines_run.h"
#include "runner/report/wording.h"

#include <stdlib.h>
#include <string.h>

enum { CHECKS_NAMED_MAX = 5, MISSING_NAMED_MAX = 3 };

const char *const verdict_names[] = {"inconclusive", "findings", "clean", NULL};

bool file_is_gap(const struct file_coverage *file)
{
    static const char *const harmless[] = {LEFT_OUT_IGNORED,
                                           LEFT_OUT_GENERATED,
                                           LEFT_OUT_BINARY,
                                           LEFT_OUT_UNCHANGED,
                                           LEFT_OUT_OTHER_SHARD,
                                           LEFT_OUT_FIXTURE,
                                           NULL};
    return !file->reviewed && text_index(harmless, file->reason) < 0;
}

static bool was_read(const struct file_coverage *file)
{
    return file->reviewed || text_equal(file->reason, LEFT_OUT_UNCHANGED);
}

static void degrade_for_files(struct report *derived, const struct report *report)
{
    cleanup_strings struct strings reasons = {0};
    cleanup_buf struct buf why = {.max = KIB};
    size_t gaps = 0;
    list_each (file, &report->files) {
        const char *reason = text_or(file->reason, LEFT_OUT_ERROR);
        bool lacks_model = strcmp(reason, LEFT_OUT_NO_MODEL) == 0;
        if (!file_is_gap(file) || (lacks_model && report->status != STATUS_COMPLETE))
            continue;
        gaps++;
        if (!why.overflowed && !strings_contain(&reasons, reason)) {
            strings_add(&reasons, reason);
            buf_printf(&why, "%s%s", why.length ? ", " : "", reason);
        }
    }
    bool is_preview = report->plan && report->status == STATUS_SKIPPED;
    if (gaps && !is_preview)
        report_degrade(derived, STATUS_PARTIAL, "%zu of %zu changed files not reviewed (%s)", gaps,
                       report->files.count, buf_text(&why));
}

static void degrade_for_checks(struct report *derived, const struct report *report)
{
    size_t named = 0;
    list_each (check, &report->checks)
        if (check->result == CHECK_NOT_RUN && named++ < CHECKS_NAMED_MAX)
            report_degrade(derived, STATUS_PARTIAL, "the check `%.100s` could not run%s%s",
                           check->name, check->reason ? ": " : "", text_or(check->reason, ""));
}

static void add_file_caveats(struct report *derived, const struct report *report)
{
    cleanup_strings struct strings unread = {0};
    bool is_shard = false;
    bool nothing_known = report->files.count > 0;
    list_each (file, &report->files) {
        is_shard |= text_equal(file->reason, LEFT_OUT_OTHER_SHARD);
        nothing_known &= !was_read(file) && !file_is_gap(file) && file->unread == UNREAD_UNKNOWN;
        if (file->unread == UNREAD_CODE && !file_is_gap(file))
            strings_add(&unread, file->path);
    }
    cleanup_free char *names = wording_names(&unread);
    if (is_shard)
        report_caveat(derived, "This is one shard, and other shards review the other files.");
    else if (nothing_known)
        report_caveat(derived, "No file was read: every changed file is ignored, generated or "
                               "binary. `paths.include` has a generated file reviewed.");
    if (unread.count)
        report_caveat(
            derived,
            "No model read all of the change to %s, which can alter what runs. Review "
            "that yourself. `paths.include` has a generated file read, `git.submodules` a "
            "submodule, and `paths.ignore` accepts a file unread.",
            names);
}

static void add_check_caveats(struct report *derived, const struct report *report)
{
    list_each (check, &report->checks) {
        if (check->result == CHECK_INCONCLUSIVE)
            report_caveat(derived, "The check `%.100s` is inconclusive: %s.", check->name,
                          text_or(check->reason, "the sides could not be compared"));
        if (check->result >= CHECK_ALREADY_BROKEN && check->edited_scripts.count &&
            !check->edits_verified)
            report_caveat(derived,
                          "This change edits `%.200s`, which the check `%.100s` runs, so that "
                          "result says little.",
                          check->edited_scripts.items[0], check->name);
    }
}

static bool is_unexecuted(const struct file_coverage *file)
{
    return !file->tested_by.count && lines_run_count(file->coverage, false);
}

/* A check that does not vouch has a caveat of its own, which says more than this one could. */
static void add_untested_caveat(struct report *derived, const struct report *report)
{
    list_each (check, &report->checks)
        if (check->result < CHECK_ALREADY_BROKEN)
            return;
    cleanup_strings struct strings untested = {0};
    bool ran_no_line = report_ran_no_line(report);
    list_each (file, &report->files) {
        if (ran_no_line && is_unexecuted(file))
            report_caveat(derived, "The checks ran none of the changed lines, so they do not vouch "
                                   "for this change. Add a test that runs them.");
        else if (file->needs_tests && !file->tested_by.count)
            strings_add(&untested, file->path);
    }
    cleanup_free char *names = wording_names(&untested);
    bool is_automatic = report->environment.automatic;
    if (untested.count && report->status != STATUS_FAILED && !report->plan)
        report_caveat(derived,
                      "No check %svouches for %s. If tests cover that code, list them under "
                      "`checks`%s.",
                      is_automatic ? "that `auto` found " : "", names,
                      is_automatic ? "" : ", or turn on `auto`");
}

/* Whether most of the model's commands could not find a program or module. `missing` names some. */
static bool model_lacked_tools(struct strings *missing, const struct report *report)
{
    size_t commands = 0;
    size_t failed = 0;
    list_each (entry, &report->ledger) {
        if (!text_equal(entry->tool, "run"))
            continue;
        commands++;
        failed += entry->missing != NULL;
        if (entry->missing && missing->count < MISSING_NAMED_MAX &&
            !strings_contain(missing, entry->missing))
            strings_add(missing, entry->missing);
    }
    return 2 * failed > commands;
}

static void add_command_caveat(struct report *derived, const struct report *report)
{
    cleanup_strings struct strings missing = {0};
    if (!model_lacked_tools(&missing, report))
        return;
    cleanup_free char *names = wording_names(&missing);
    report_caveat(derived,
                  "Most of the model's commands could not run, for want of %s. %s what the project "
                  "needs with `packages`, `tools` or `setup`.",
                  names, report->environment.automatic ? "Install" : "Turn on `auto`, or install");
}

void caveats_derive(struct strings *out, const struct report *report)
{
    struct report derived = {.caveats = *out};
    add_file_caveats(&derived, report);
    add_check_caveats(&derived, report);
    add_untested_caveat(&derived, report);
    add_command_caveat(&derived, report);
    *out = derived.caveats;
}

/* What a green tick asserts. Each way to fall short of it also gets a reason or a caveat above, but
 * the verdict does not depend on that. */
static bool has_evidence(const struct report *report)
{
    bool ran_no_line = report_ran_no_line(report);
    list_each (file, &report->files) {
        bool is_read = file->unread == UNREAD_INERT ||
                       (file->unread == UNREAD_NOTHING && was_read(file)) ||
                       (file->unread == UNREAD_UNKNOWN && !file_is_gap(file));
        if (!is_read || (file->needs_tests && !file->tested_by.count) ||
            (ran_no_line && is_unexecuted(file)))
            return false;
    }
    list_each (check, &report->checks)
        if (check->result != CHECK_ALREADY_BROKEN && !check_vouches(check))
            return false;
    return true;
}

/* Sets `blocks` and the exit code together, so that they cannot disagree. */
static void apply_policy(struct outcome *outcome)
{
    static const char *const unfinished[] = {[STATUS_FAILED] = "the review failed",
                                             [STATUS_PARTIAL] = "the review is not complete",
                                             [STATUS_SKIPPED] = "the review was skipped"};
    const struct report *report = outcome->report;
    struct review_policy policy = policy_of_report(report);
    size_t open = 0;
    size_t dismissed = 0;
    list_each (finding, &report->findings) {
        if (finding->severity < policy.fail_on)
            continue;
        open += finding_is_open(finding);
        dismissed += finding->standing == STANDING_DISMISSED &&
                     strings_contain(&report->dismissed_by_author, finding->id);
    }
    size_t broken = policy.fail_on_checks ? outcome->broken_checks : 0;

    if (outcome->status != STATUS_COMPLETE)
        strings_add(&outcome->blocks, unfinished[outcome->status]);
    if (open)
        *list_add(&outcome->blocks) = xasprintf(
            "%zu finding%s %s%s (`review.fail_on`)", open, open == 1 ? " is" : "s are",
            severity_names[policy.fail_on], policy.fail_on < SEVERITY_CRITICAL ? " or worse" : "");
    if (broken)
        *list_add(&outcome->blocks) =
            xasprintf("this change breaks %zu check%s (`review.fail_on_checks`)", broken,
                      text_plural(broken));
    if (dismissed)
        *list_add(&outcome->blocks) = xasprintf(
            "the author dismissed %zu finding%s, and another maintainer must dismiss %s too",
            dismissed, text_plural(dismissed), dismissed == 1 ? "it" : "them");

    bool is_incomplete = outcome->status == STATUS_FAILED ||
                         (outcome->status == STATUS_PARTIAL && policy.fail_on_partial);
    outcome->exit_code = open || broken  ? EXIT_FINDINGS
                         : is_incomplete ? EXIT_INCOMPLETE
                                         : EXIT_CLEAN;
}

struct outcome outcome_of(const struct report *report)
{
    struct report derived = {.status = report->status};
    if (report->status != STATUS_COMPLETE)
        derived.reason = xstrdup(report->reason);
    degrade_for_files(&derived, report);
    degrade_for_checks(&derived, report);

    struct outcome outcome = {.report = report, .status = derived.status, .reason = derived.reason};
    strings_add_all(&outcome.caveats, &report->caveats);
    caveats_derive(&outcome.caveats, report);
    list_each (finding, &report->findings)
        outcome.open_findings += finding_is_open(finding);
    bool is_tested = false;
    list_each (check, &report->checks) {
        outcome.broken_checks += check->result == CHECK_BROKEN;
        is_tested |= check_vouches(check);
    }
    apply_policy(&outcome);
    if (outcome.open_findings || outcome.broken_checks)
        outcome.verdict = VERDICT_FINDINGS;
    else if (outcome.status == STATUS_COMPLETE && outcome.caveats.count == 0 &&
             outcome.blocks.count == 0 && has_evidence(report))
        outcome.verdict = VERDICT_CLEAN;
    outcome.is_only_read =
        outcome.verdict == VERDICT_CLEAN && !is_tested && report->files.count > 0;

    /* Otherwise the next run would skip every file, meet none of the trouble, and be clean. */
    cleanup_strings struct strings missing = {0};
    outcome.may_remember = !report->impaired && !model_lacked_tools(&missing, report);
    return outcome;
}

void outcome_free(struct outcome *outcome)
{
    free(TAKE(outcome->reason));
    strings_free(&outcome->caveats);
    strings_free(&outcome->blocks);
}

char *outcome_blocks_in_words(const struct outcome *outcome)
{
    struct buf words = {.max = KIB};
    list_each (clause, &outcome->blocks)
        buf_printf(&words, "%s%s", words.length ? "; " : "", *clause);
    return buf_take(&words);
}

void outcome_remembered(struct strings *out, const struct outcome *outcome,
                        const struct strings *known)
{
    const struct report *report = outcome->report;
    /* A run that stopped before it listed the files cannot tell which ids are stale: keep all. */
    if (report->files.count == 0 && outcome->status != STATUS_COMPLETE)
        strings_add_all(out, known);
    /* An id that is not in today's change is forgotten. If its patch comes back, so may a fault
     * whose finding has been closed since, and a model must then read it again. */
    list_each (file, &report->files) {
        if (!file->patch_id || out->count >= REMEMBERED_FILES_MAX)
            continue;
        if ((file->reviewed && outcome->may_remember) ||
            (text_equal(file->reason, LEFT_OUT_UNCHANGED) &&
             strings_contain(known, file->patch_id)))
            strings_add(out, file->patch_id);
    }
}
