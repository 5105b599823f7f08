/* Seeded histories of a pull request, reviewed by the product's pure code.
 *
 * Only the VM, git and the model are stand-ins. The model reports every fault in each file that it
 * is given, in varying words and whatever it was told before. The second opinion knows which of
 * those repeat an earlier finding. After each run these must hold:
 *
 * - no unread change or unrun check is clean;
 * - no open fault vanishes unless its code changed or a maintainer dismissed it;
 * - no fault is posted twice;
 * - text, Markdown, SARIF, JSON, the action's outputs and the exit code agree. */
#include "base/digest.h"
#include "runner/finding/identity.h"
#include "runner/finding/judgement.h"
#include "runner/finding/merge.h"
#include "runner/finding/reconcile.h"
#include "runner/github/actions.h"
#include "runner/github/marker.h"
#include "runner/github/state.h"
#include "runner/render/render.h"
#include "runner/report/comparison.h"
#include "tests/unit/project_model.h"

#include <stdio.h>
#include <stdlib.h>

enum { HISTORIES = 150, STEPS = 24, NAMES_MAX = 200 };

enum trouble {
    NO_TROUBLE,
    SETUP_FAILS,
    MODEL_FAILS_ON_A_FILE,
    CHECK_LACKS_A_PROGRAM,
    CHECK_BREAKS,
    PROGRAM_DIES_EARLY, /* so every script passes */
    TROUBLE_COUNT,
};

struct history {
    uint64_t seed;
    int number;
    struct project project;
    struct project commits[STEPS]; /* a commit's id is its index */
    int commit_count;
    int next_name;
    char *marker; /* all that one run leaves for the next */
    /* The truth, by a function's name. */
    int times_posted[NAMES_MAX];
    bool is_due[NAMES_MAX]; /* it was posted, and nothing has happened that may close it */
    bool is_dismissed[NAMES_MAX];
    struct strings read_changes;
};

/* So that the test fails if its histories stop reaching these cases. */
static struct {
    int verdicts[3], standings[STANDING_DISMISSED + 1], unchanged;
} seen;

static void fail_with_last_push(const struct history *history, const char *condition)
{
    for (int file = 0; file < FILE_COUNT && history->commit_count > 1; file++) {
        cleanup_free char *before =
            text_of(&history->commits[history->commit_count - 2], file, false);
        cleanup_free char *after = text_of(&history->project, file, false);
        cleanup_free char *patch = patch_between(before, after);
        printf("file %d:\n%s", file, patch);
    }
    fail_msg("history %d, commit %d: %s", history->number, history->commit_count, condition);
}

#define require(history, condition)                                                                \
    ((condition) ? (void)0 : fail_with_last_push(history, #condition))

static int roll(struct history *history, size_t sides)
{
    return (int)(next_random(&history->seed) % sides);
}

static void add_function(struct history *history, bool on_base)
{
    struct function function = {.name = history->next_name++, .on_base = on_base};
    function.file = roll(history, FILE_COUNT);
    function.expression = roll(history, 3);
    function.is_faulty = !on_base && roll(history, 2);
    function.has_script = roll(history, 2);
    function.severity = (enum severity)roll(history, SEVERITY_NONE);
    insert_function(&history->project, (size_t)roll(history, history->project.count + 1), function);
}

static void edit_function(struct history *history, struct function *function)
{
    enum { FIX, DELETE, RESPACE, RENAME_VARIABLE, MOVE, RETARGET, EDIT_COUNT };
    struct project *project = &history->project;
    int edit = roll(history, EDIT_COUNT);
    history->is_due[function->name] &=
        edit == RESPACE || edit == MOVE || (edit == RENAME_VARIABLE && function->has_script);
    if (edit == FIX) {
        function->is_faulty = false;
        function->expression = 100 + history->next_name++;
    } else if (edit == RESPACE) {
        function->is_spaced = !function->is_spaced;
    } else if (edit == RENAME_VARIABLE) {
        function->variable++;
    } else if (edit == RETARGET) {
        function->on_base = true;
    } else {
        struct function moved = remove_function(project, function);
        moved.file = roll(history, FILE_COUNT);
        if (edit == MOVE)
            insert_function(project, (size_t)roll(history, project->count + 1), moved);
    }
}

static void change_project(struct history *history)
{
    enum { PUSH, REBASE, RENAME_FILE, RUN_AGAIN, EDIT, CHOICES = EDIT + 4 };
    struct project *project = &history->project;
    struct function *function = &project->functions[roll(history, project->count)];
    int choice = roll(history, CHOICES);
    if (choice == RENAME_FILE)
        project->file_names[roll(history, FILE_COUNT)] = history->next_name++;
    else if (choice >= EDIT && !function->on_base)
        edit_function(history, function);
    else if (choice != RUN_AGAIN)
        add_function(history, choice == REBASE);
}

static int fault_of(const struct finding *finding)
{
    return (int)strtol(strstr(finding->body, "fault") + strlen("fault"), NULL, 10);
}

static int file_at(const struct project *project, const char *path)
{
    for (int file = 0; file < FILE_COUNT; file++) {
        cleanup_free char *own = path_of(project, file);
        if (text_equal(own, path))
            return file;
    }
    return -1;
}

static void read_head(void *project, const char *path, struct buf *out)
{
    cleanup_free char *text = text_of(project, file_at(project, path), false);
    buf_add_text(out, text);
}

static enum code_status follow_finding(struct history *history, struct finding *finding,
                                       char **lines)
{
    const struct project *then = &history->commits[strtol(finding->commit, NULL, 10)];
    cleanup_strings struct strings owned = {0};
    struct file_diff diffs[FILE_COUNT];
    for (int file = 0; file < FILE_COUNT; file++) {
        cleanup_free char *before = text_of(then, file, false);
        cleanup_free char *after = text_of(&history->project, file, false);
        diffs[file].old_path = *list_add(&owned) = path_of(then, file);
        diffs[file].path = *list_add(&owned) = path_of(&history->project, file);
        diffs[file].patch = *list_add(&owned) = patch_between(before, after);
    }
    CLEANUP(code_place_free)
    struct code_place place = {xstrdup(finding->path), finding->start_line, finding->line,
                               xstrdup(finding->quote)};
    enum code_status fate = follow_code(
        &place, &(struct follow_source){true, {diffs, FILE_COUNT}, read_head, &history->project});
    if (fate != CODE_GONE) {
        replace_text(&finding->path, TAKE(place.path));
        replace_text(&finding->commit, xasprintf("%d", history->commit_count - 1));
        finding->start_line = place.first_line;
        finding->line = place.last_line;
        *lines = TAKE(place.lines);
    }
    return fate;
}

static void rejudge(struct history *history, struct finding *finding, enum trouble trouble)
{
    struct recheck recheck = {0};
    recheck.code = follow_finding(history, finding, &recheck.lines);
    cleanup_free char *lines = recheck.lines;
    cleanup_free char *patch =
        patch_of(&history->project, file_at(&history->project, finding->path));
    recheck.left_change =
        lines && !patch_touches(patch, SIDE_HEAD, finding->start_line, finding->line);
    const struct function *function = function_named(&history->project, fault_of(finding));
    if (finding_was_reproduced(finding) && trouble != SETUP_FAILS) {
        bool shows = function && function->is_faulty && trouble != PROGRAM_DIES_EARLY;
        recheck.head = shows ? REPLAY_SHOWS_FAULT : REPLAY_PASSES;
        recheck.base = shows && function->on_base ? REPLAY_SHOWS_FAULT : REPLAY_PASSES;
    }
    /* With its line edited and its script silent, nothing could tell that the fault remains. */
    if (recheck.code != CODE_SAME && recheck.head != REPLAY_SHOWS_FAULT && function &&
        function->variable)
        history->is_due[function->name] = false;
    finding_rejudge(finding, &recheck);
}

static void report_fault(struct history *history, struct report *report,
                         const struct finding_list *earlier, const struct function *function)
{
    static const char *const wordings[] = {"Dividing in", "A division by zero in",
                                           "Wrong result of"};
    int n = function->name;
    struct finding finding = {
        .path = path_of(&history->project, function->file),
        .commit = xasprintf("%d", history->commit_count - 1),
        .quote = last_line_of(function),
        .proximity = PROXIMITY_DIFF,
        .severity = function->severity,
        .title = xasprintf("%s f%03d", wordings[roll(history, COUNT_OF(wordings))], n),
        .body =
            xasprintf("fault%d: f%03d with a%03d b%03d c%03d d%03d e%03d.", n, n, n, n, n, n, n),
        .reproducer = function->has_script ? xasprintf("try %d", n) : NULL,
        .evidence = function->has_script ? EVIDENCE_REGRESSION : EVIDENCE_UNVERIFIED};
    finding.start_line = finding.line = line_of(&history->project, function);
    finding.id = finding_new_id(&finding, &report->findings, earlier);
    *list_add(&report->findings) = finding;
}

/* A new string: the file's name and the functions that the change adds, which a rebase keeps. */
static char *patch_id_of(const struct project *project, int file)
{
    struct project added = {0};
    for (size_t i = 0; i < project->count; i++)
        if (!project->functions[i].on_base)
            insert_function(&added, added.count, project->functions[i]);
    cleanup_free char *text = text_of(&added, file, false);
    cleanup_free char *named = xasprintf("%d %s", project->file_names[file], text);
    return *text ? xstrndup(digest_of(named, strlen(named)).hex, PATCH_ID_LENGTH) : NULL;
}

static void read_file(struct history *history, struct report *report,
                      const struct comment_state *state, int file, enum trouble trouble)
{
    const struct project *project = &history->project;
    char *id = patch_id_of(project, file);
    if (!id)
        return;
    bool is_known = strings_contain(&state->patch_ids, id);
    bool fails = trouble == MODEL_FAILS_ON_A_FILE && file == 0;
    *list_add(&report->files) =
        (struct file_coverage){.path = path_of(project, file),
                               .reviewed = !is_known && !fails,
                               .reason = xstrdup(is_known ? LEFT_OUT_UNCHANGED
                                                 : fails  ? LEFT_OUT_ERROR
                                                          : NULL),
                               .patch_id = id};
    seen.unchanged += is_known;
    if (is_known || fails)
        return;
    if (trouble != SETUP_FAILS)
        strings_add(&history->read_changes, id);
    for (const struct function *at = project->functions; at < project->functions + project->count;
         at++)
        if (at->file == file && at->is_faulty && !at->on_base)
            report_fault(history, report, &state->last_report.findings, at);
}

static void give_second_opinion(struct finding_list *findings)
{
    cleanup_strings struct strings ids = {0}; /* copies, as judging changes the findings' own */
    struct judgements judgements = {0};
    list_each (fresh, findings) {
        list_each (old, findings) {
            if (!finding_is_pending(fresh) || !finding_is_earlier(old) ||
                fault_of(old) != fault_of(fresh))
                continue;
            strings_add(&ids, fresh->id);
            strings_add(&ids, old->id);
            *list_add(&judgements) = (struct judgement){.id = ids.items[ids.count - 2],
                                                        .keep = true,
                                                        .severity = SEVERITY_NONE,
                                                        .same_as = ids.items[ids.count - 1]};
        }
    }
    findings_judge(findings, &judgements, (struct thresholds){SEVERITY_LOW, SEVERITY_LOW});
    free(judgements.items);
}

static void run_check(struct report *report, enum trouble trouble)
{
    char missing[] = "`cargo` was not found";
    char output[] = "";
    struct check_attempt head = {ATTEMPT_EXITED, trouble == CHECK_BREAKS, .output = output};
    struct check_attempt base = {ATTEMPT_EXITED, 0, .output = output};
    if (trouble == CHECK_LACKS_A_PROGRAM)
        head = base = (struct check_attempt){ATTEMPT_EXITED, 127, output, .obstacle = missing};
    if (trouble == SETUP_FAILS)
        head = (struct check_attempt){.ending = ATTEMPT_ABORTED};
    struct check_result *check = list_add(&report->checks);
    check->name = xstrdup("unit");
    check_classify(check, &(struct check_runs){.head = head, .base = base, .head_again = head},
                   NULL);
    report->impaired = trouble == SETUP_FAILS;
}

static void assert_formats_agree(struct history *history, const struct outcome *outcome)
{
    bool clean = outcome->verdict == VERDICT_CLEAN;
    const char *verdict = verdict_names[outcome->verdict];
    const char *status = report_status_names[outcome->status];
    cleanup_free char *text = render_text(outcome, false);
    cleanup_free char *last_line = xasprintf("\nReview %s:", status);
    require(history, strstr(text, last_line) && (strstr(text, "no findings") != NULL) == clean);

    cleanup_free char *markdown = render_markdown(outcome);
    cleanup_free char *count = xasprintf(" %zu finding", outcome->open_findings);
    *strchr(markdown, '\n') = '\0';
    require(history, text_starts_with(markdown, "### ✅") == clean);
    require(history, (strstr(markdown, "partial") != NULL) == (outcome->status == STATUS_PARTIAL));
    require(history, !outcome->open_findings || (strstr(markdown, count) && strstr(text, count)));

    cleanup_free char *sarif = render_sarif(outcome);
    cleanup_json json_t *log = json_loads(sarif, 0, NULL);
    const json_t *run = json_array_get(json_at(log, "runs"), 0);
    require(history, text_equal(json_text_at(run, "properties.verdict"), verdict));
    require(history, json_array_size(json_at(run, "results")) == outcome->open_findings);
    require(history, json_true_at(json_array_get(json_at(run, "invocations"), 0),
                                  "executionSuccessful") == (outcome->status == STATUS_COMPLETE));

    cleanup_buf struct buf outputs = {.max = KIB};
    actions_list_outputs(&outputs, outcome);
    cleanup_free char *lines =
        xasprintf("status=%s\nverdict=%s\nfindings=%zu\n", status, verdict, outcome->open_findings);
    require(history, text_starts_with(buf_text(&outputs), lines));

    /* The settings fail the job for anything, and these histories have no caveats. */
    require(history, (outcome->exit_code == EXIT_CLEAN) == clean);
    require(history,
            (outcome->exit_code == EXIT_FINDINGS) == (outcome->verdict == VERDICT_FINDINGS));

    cleanup_free char *json = render_report_json(outcome);
    cleanup_report struct report saved = {0};
    struct error err;
    require(history, report_parse(&saved, json, strlen(json), &err) == 0);
    cleanup_outcome struct outcome published = outcome_of(&saved);
    require(history, published.verdict == outcome->verdict &&
                         published.exit_code == outcome->exit_code &&
                         text_equal(published.reason, outcome->reason));
}

static void assert_clean_is_earned(struct history *history, enum trouble trouble)
{
    require(history,
            trouble != SETUP_FAILS && trouble != CHECK_LACKS_A_PROGRAM && trouble != CHECK_BREAKS);
    for (int file = 0; file < FILE_COUNT; file++) {
        cleanup_free char *id = patch_id_of(&history->project, file);
        require(history, !id || strings_contain(&history->read_changes, id));
    }
}

static void assert_findings_are_true(struct history *history, const struct report *report)
{
    bool is_open[NAMES_MAX] = {false};
    list_each (finding, &report->findings) {
        if (finding->standing == STANDING_MERGED)
            continue;
        int fault = fault_of(finding);
        const struct function *function = function_named(&history->project, fault);
        seen.standings[finding->standing]++;
        is_open[fault] |= finding_is_open(finding);
        history->times_posted[fault] += finding_is_pending(finding);
        require(history, history->times_posted[fault] <= 1);
        require(history, (finding->standing == STANDING_DISMISSED) == history->is_dismissed[fault]);
        /* A repaired fault must not go on failing the job. */
        require(history, !finding_is_open(finding) || (function && function->is_faulty));
        history->is_due[fault] |= finding_is_open(finding) && !function->on_base;
    }
    for (int fault = 0; fault < NAMES_MAX; fault++)
        require(history, is_open[fault] || !history->is_due[fault]);
}

static void load_state(struct comment_state *out, struct history *history)
{
    cleanup_marker struct marker marker = {0};
    struct error err;
    if (!history->marker)
        return;
    require(history,
            marker_read(&marker, history->marker) && state_from_json(out, marker.data, &err) == 0);
    list_each (finding, &out->last_report.findings) {
        if (finding_is_open(finding) && roll(history, 12) == 0) {
            finding_dismiss(finding);
            history->is_dismissed[fault_of(finding)] = true;
            history->is_due[fault_of(finding)] = false;
        }
    }
}

static void review(struct history *history)
{
    enum trouble trouble =
        roll(history, 2) ? NO_TROUBLE : (enum trouble)roll(history, TROUBLE_COUNT);
    history->commits[history->commit_count++] = history->project;
    CLEANUP(state_free) struct comment_state state = {0};
    load_state(&state, history);
    list_each (finding, &state.last_report.findings)
        rejudge(history, finding, trouble);

    cleanup_report struct report report;
    report_init(&report);
    report.config = json_pack("{s{ss sb}}", "review", "fail_on", "low", "fail_on_checks", true);
    run_check(&report, trouble);
    for (int file = 0; file < FILE_COUNT; file++)
        read_file(history, &report, &state, file, trouble);
    findings_merge(&report.findings);
    findings_reconcile(&report.findings, &state.last_report.findings);
    give_second_opinion(&report.findings);
    findings_rank(&report.findings, 2);

    cleanup_outcome struct outcome outcome = outcome_of(&report);
    seen.verdicts[outcome.verdict]++;
    if (outcome.verdict == VERDICT_CLEAN)
        assert_clean_is_earned(history, trouble);
    assert_findings_are_true(history, &report);
    assert_formats_agree(history, &outcome);
    state_record(&state, &outcome);
    replace_text(&history->marker, state_marker(&state, NULL, "default", "run", 32 * KIB));
}

static void green_is_earned_in_every_history(void **unused)
{
    (void)unused;
    for (int number = 1; number <= HISTORIES; number++) {
        cleanup_free struct history *history = xcalloc(1, sizeof *history);
        history->number = number;
        history->seed = UINT64_C(0x9e3779b97f4a7c15) * (uint64_t)number;
        for (int file = 0; file < FILE_COUNT; file++)
            history->project.file_names[file] = history->next_name++;
        for (int i = 0; i < 8; i++)
            add_function(history, i < 4);
        for (int step = 0; step < STEPS; step++) {
            review(history);
            change_project(history);
        }
        free(history->marker);
        strings_free(&history->read_changes);
    }
    for (size_t verdict = 0; verdict < COUNT_OF(seen.verdicts); verdict++)
        assert_true(seen.verdicts[verdict] > 50);
    for (enum standing standing = STANDING_POSTED; standing <= STANDING_DISMISSED; standing++)
        assert_true(seen.standings[standing] > 50);
    assert_true(seen.unchanged > 50);
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {cmocka_unit_test(green_is_earned_in_every_history)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
