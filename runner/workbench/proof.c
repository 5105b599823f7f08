/* A proof has up to four stages. Every run gets a fresh VM, so none can depend on what the model or
 * an earlier run left behind.
 * - The reproducer runs twice on the head. If the two runs disagree, they prove nothing.
 * - It runs twice on the base, at the same time if the base is ready. Those runs count only if it
 *   shows the fault on the head, and are stopped if it does not.
 * - With the suggestion applied and built, it runs once more, and must pass.
 * - With the suggestion applied and built, the project's checks must do no worse than on the
 *   head. While the checks are still running there, this stage is put off. */
#include "runner/workbench/proof.h"

#include "base/log.h"
#include "base/pool.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/finding/quote.h"
#include "runner/git/change.h"
#include "runner/git/checkout.h"

#include <stdlib.h>
#include <string.h>

#define SEARCHED_OUTPUT_MAX MIB
#define KEPT_OUTPUT_MAX (3 * KIB)

/* Short checks are waited for, so that the model learns what its suggestion does to them. */
#define CHECKS_WAIT_MS (15 * SECOND_MS)
#define FIX_AWAITS_CHECKS "the checks have not been run with it"

enum { RUNS_PER_SIDE = 2, POLL_MS = 5, REPLAY_SECONDS_DEFAULT = 90, EMULATION_SLOWDOWN = 10 };

struct replay {
    const struct prover *prover;
    struct finding *finding;
    struct network_log *network;
    atomic_bool *shows_fault; /* set as soon as a run does; may be NULL */
};

/* Emulation gets longer, but a script that hangs must still leave most of the review's time. */
static int64_t default_seconds(const struct project *project)
{
    if (text_equal(sandbox_facts(project->sandbox).accel, "kvm"))
        return REPLAY_SECONDS_DEFAULT;
    int64_t share = deadline_left_ms(project->deadline) / SECOND_MS / 4;
    return LARGER(SMALLER(share, (int64_t)REPLAY_SECONDS_DEFAULT * EMULATION_SLOWDOWN),
                  REPLAY_SECONDS_DEFAULT);
}

/* The slot comes before the VM, as starting one is much of a replay's load, and takes memory. */
static int start_box(struct box **out, struct slot *slot, struct sides *sides, enum side side,
                     struct error *err)
{
    const struct project *project = sides_project(sides);
    const struct step_failure *failure;
    if (sides_prepare(sides, side, &failure, err) < 0 ||
        slot_take(slot, project->slots, SLOT_COMMAND, project->deadline, err) < 0)
        return -1;
    return sides_fresh_box(sides, side, false, out, err);
}

static int run_reproducer(const struct replay *replay, struct box *box, enum side side,
                          bool with_fix, struct side_replay *out, struct error *err)
{
    struct finding *finding = replay->finding;
    int64_t seconds = finding->timeout_seconds
                          ? finding->timeout_seconds
                          : default_seconds(sides_project(replay->prover->sides));
    struct shell_script script = {finding->reproducer, SMALLER(seconds, REPLAY_SECONDS_MAX),
                                  .output_max = SEARCHED_OUTPUT_MAX};
    cleanup_shell_result struct shell_result result = {0};
    log_info("replay on the %s%s", side_names[side], with_fix ? ", with the suggestion" : "");
    if (sides_run(replay->prover->sides, box, &script, &result, err) < 0)
        return -1;
    list_each (record, &result.box.network)
        network_log_add(replay->network, record);
    struct proof_run *run = list_add(&finding->runs);
    *run = (struct proof_run){side, shell_exit(&result.box),
                              shell_description(&result.box, KEPT_OUTPUT_MAX), with_fix,
                              TAKE(result.missing.name)};
    *out = (struct side_replay){replay_judge(run->exit, result.box.output, finding->expect),
                                run->missing, false};
    return 0;
}

static void add_failed_step(struct finding *finding, enum side side, bool with_fix,
                            const char *step, const char *output)
{
    cleanup_free char *excerpt = text_excerpt(output, strlen(output), KEPT_OUTPUT_MAX);
    *list_add(&finding->runs) = (struct proof_run){
        side, NO_VALUE, xasprintf("[Not run, because %s failed:]\n%s", step, excerpt), with_fix,
        NULL};
}

static int run_in_fresh_box(const struct replay *replay, enum side side, struct side_replay *out,
                            struct error *err)
{
    for (int tries = 1;; tries++) {
        cleanup_slot struct slot slot = {0};
        CLEANUP(box_stop_at) struct box *box = NULL;
        if (start_box(&box, &slot, replay->prover->sides, side, err) < 0 ||
            run_reproducer(replay, box, side, false, out, err) < 0)
            return -1;
        if (!box_is_lost(box) || tries == LOST_VM_ATTEMPTS)
            return 0;
        struct proof_run *lost = &replay->finding->runs.items[--replay->finding->runs.count];
        free(lost->output);
        free(lost->missing);
    }
}

static int replay_side(const struct replay *replay, enum side side, struct side_replay *out,
                       struct error *err)
{
    const struct step_failure *blocker;
    if (sides_find_blocker(replay->prover->sides, side, &blocker, err) < 0)
        return -1;
    *out = (struct side_replay){0};
    if (blocker) {
        add_failed_step(replay->finding, side, false, blocker->step, blocker->output);
        out->result = blocker->exit == NO_VALUE ? REPLAY_UNKNOWN : REPLAY_OTHER_FAILURE;
        return 0;
    }
    for (int run = 0; run < RUNS_PER_SIDE; run++) {
        enum replay_result before = out->result;
        if (run_in_fresh_box(replay, side, out, err) < 0)
            return -1;
        if (replay->shows_fault && out->result == REPLAY_SHOWS_FAULT)
            *replay->shows_fault = true;
        if (run > 0 && out->result != before)
            out->result = REPLAY_UNKNOWN;
        /* No second run could prove anything now, and a script that hangs is slow to repeat. */
        if (out->result == REPLAY_UNKNOWN ||
            (side == SIDE_HEAD && out->result == REPLAY_OTHER_FAILURE))
            break;
    }
    return 0;
}

int proof_replay_side(const struct prover *prover, struct finding *finding, enum side side,
                      struct side_replay *out, struct network_log *network, struct error *err)
{
    return replay_side(&(struct replay){prover, finding, network, NULL}, side, out, err);
}

struct base_replay {
    const struct prover *prover;
    struct finding finding; /* a copy, with only the base's runs */
    atomic_bool is_needed;
    struct network_log network;
    struct side_replay outcome;
    int result;
    struct error err;
};

/* Unless they are known to be needed, these runs are not worth preparing the base for, nor a slot
 * that another run could use. */
static void replay_base(void *argument)
{
    struct base_replay *base = argument;
    struct sides *sides = base->prover->sides;
    while (base->result == 0 && !base->is_needed &&
           !(sides_failure(sides, SIDE_BASE) && sides_failure(sides, SIDE_HEAD) &&
             slots_have_spare(sides_project(sides)->slots)))
        base->result = sleep_ms(POLL_MS, &base->err);
    if (base->result == 0)
        base->result = proof_replay_side(base->prover, &base->finding, SIDE_BASE, &base->outcome,
                                         &base->network, &base->err);
}

static int replay_sides(const struct prover *prover, struct finding *finding,
                        struct side_replay *head, struct side_replay *base,
                        struct network_log *network, struct error *err)
{
    struct base_replay other = {.prover = prover};
    record_copy(&finding_type, &other.finding, finding);
    struct task *task = NULL;
    int result = task_start(&task, replay_base, &other, err);
    if (result == 0)
        result = replay_side(&(struct replay){prover, finding, network, &other.is_needed},
                             SIDE_HEAD, head, err);
    bool counts = result == 0 && head->result == REPLAY_SHOWS_FAULT;
    if (task && !counts)
        task_cancel(task);
    if (task)
        task_join(task);
    if (counts) {
        *base = other.outcome;
        list_each (run, &other.finding.runs)
            *list_add(&finding->runs) = *run;
        other.finding.runs.count = 0;
        result = other.result;
        *err = other.err;
    }
    list_each (record, &other.network)
        network_log_add(network, record);
    network_log_free(&other.network);
    finding_free(&other.finding);
    return result;
}

/* A file of the head that runs, with the suggestion applied. */
struct fixed_file {
    const char *path;
    struct buf content;
};

static void fixed_file_free(struct fixed_file *fixed)
{
    buf_free(&fixed->content);
}

/* Returns why the suggestion cannot be applied, or NULL. */
static const char *make_fixed_file(struct fixed_file *out, const struct source *source,
                                   const struct finding *finding)
{
    static const char unwritable[] = "it cannot be written in the file's encoding";
    int64_t first = finding->start_line;
    int64_t last = finding->line;
    out->path = source_to_tested(source, finding->path, &first, &last);
    if (!out->path)
        return "the target branch has changed these lines too";
    cleanup_buf struct buf file = {.max = CHANGED_FILE_MAX};
    struct error ignored;
    if (repository_read_file(source->repository, TREE_HEAD, out->path, &file, &ignored) < 0)
        return unwritable;
    bool is_ascii = true;
    for (const char *at = finding->suggestion; *at; at++)
        is_ascii &= (unsigned char)*at < 0x80;
    if (strlen(buf_text(&file)) != file.length ||
        !(is_ascii || utf8_is_valid(file.data, file.length)))
        return unwritable;
    quote_replace_lines(&out->content, buf_text(&file), file.length, first, last,
                        finding->suggestion);
    return out->content.overflowed ? unwritable : NULL;
}

/* A fresh VM with the suggestion applied and built. If that fails, `*out` stays NULL and the
 * finding says why. */
static int start_fixed_box(struct box **out, struct slot *slot, const struct replay *replay,
                           const struct fixed_file *fixed, struct error *err)
{
    struct finding *finding = replay->finding;
    CLEANUP(box_stop_at) struct box *box = NULL;
    if (start_box(&box, slot, replay->prover->sides, SIDE_HEAD, err) < 0)
        return -1;
    cleanup_free char *path = xasprintf(CHECKOUT_FOLDER "/%s", fixed->path);
    cleanup_free char *failure = NULL;
    struct error problem;
    if (box_write_file(box, path, buf_text(&fixed->content), fixed->content.length, &problem) < 0) {
        add_failed_step(finding, SIDE_HEAD, true, "applying the fix", problem.message);
        finding->fix_problem = xstrdup("it could not be applied");
        return 0;
    }
    if (sides_rebuild(replay->prover->sides, box, &failure, err) < 0)
        return -1;
    if (failure) {
        add_failed_step(finding, SIDE_HEAD, true, "build", failure);
        finding->fix_problem =
            xstrdup(strstr(failure, "(" REASON_LEARNED ")")
                        ? "it could not be built, as the build downloads from a learned host"
                        : "the project does not build with it");
        return 0;
    }
    *out = TAKE(box);
    return 0;
}

static int replay_with_fix(const struct replay *replay, const struct fixed_file *fixed,
                           struct error *err)
{
    struct finding *finding = replay->finding;
    cleanup_slot struct slot slot = {0};
    CLEANUP(box_stop_at) struct box *box = NULL;
    struct side_replay with_fix = {0};
    if (start_fixed_box(&box, &slot, replay, fixed, err) < 0 ||
        (box && run_reproducer(replay, box, SIDE_HEAD, true, &with_fix, err) < 0))
        return -1;
    finding->fix_verified =
        with_fix.result == REPLAY_PASSES &&
        (!with_fix.missing || text_equal(with_fix.missing, finding->runs.items[0].missing));
    if (box && !finding->fix_verified)
        finding->fix_problem = xstrdup("the reproducer does not pass with it");
    return 0;
}

/* Runs the checks with the suggestion applied, in a VM that the reproducer has not touched. */
static int check_with_fix(const struct replay *replay, const struct fixed_file *fixed,
                          struct error *err)
{
    const struct prover *prover = replay->prover;
    if (!checks_can_get_worse(prover->checks))
        return 0;
    cleanup_slot struct slot slot = {0};
    CLEANUP(box_stop_at) struct box *box = NULL;
    if (start_fixed_box(&box, &slot, replay, fixed, err) < 0)
        return -1;
    return box ? checks_judge_fix(prover->checks, prover->sides,
                                  &(struct tried_fix){box, &prover->source, fixed->path},
                                  &replay->finding->fix_problem, err)
               : 0;
}

bool proof_await_checks(const struct prover *prover, struct deadline deadline)
{
    struct error ignored;
    while (prover->checks_are_running && *prover->checks_are_running)
        if (deadline_passed(deadline) || sleep_ms(POLL_MS, &ignored) < 0)
            return false;
    return true;
}

static int try_suggestion(const struct replay *replay, bool can_verify, struct error *err)
{
    struct finding *finding = replay->finding;
    CLEANUP(fixed_file_free) struct fixed_file fixed = {.content.max = BOX_FILE_MAX};
    finding->fix_problem = xstrdup(make_fixed_file(&fixed, &replay->prover->source, finding));
    if (finding->fix_problem)
        return 0;
    if (can_verify && replay_with_fix(replay, &fixed, err) < 0)
        return -1;
    if (!can_verify && !quote_keeps_indentation(text_or(finding->quote, ""), finding->suggestion))
        finding->fix_problem = xstrdup("it changes the indentation, and no replay has tried it");
    if (!finding->fix_problem && finding->evidence != EVIDENCE_REFUTED) {
        if (!proof_await_checks(replay->prover, deadline_in(CHECKS_WAIT_MS)))
            finding->fix_problem = xstrdup(FIX_AWAITS_CHECKS);
        else if (check_with_fix(replay, &fixed, err) < 0)
            return -1;
    }
    finding->committable = !finding->fix_problem;
    return 0;
}

bool proof_fix_awaits_checks(const struct finding *finding)
{
    return finding->suggestion && text_equal(finding->fix_problem, FIX_AWAITS_CHECKS);
}

struct late_fixes {
    const struct prover *prover;
    LIST_OF(struct finding *) findings;
};

/* After an error the suggestion stays as it was: shown, but not offered as a commit. */
static void check_late_fix(void *context, size_t index)
{
    const struct late_fixes *late = context;
    struct finding *finding = late->findings.items[index];
    CLEANUP(fixed_file_free) struct fixed_file fixed = {.content.max = BOX_FILE_MAX};
    if (make_fixed_file(&fixed, &late->prover->source, finding))
        return;
    replace_text(&finding->fix_problem, NULL);
    struct error err;
    if (check_with_fix(&(struct replay){.prover = late->prover, .finding = finding}, &fixed, &err) <
        0) {
        replace_text(&finding->fix_problem, xstrdup(FIX_AWAITS_CHECKS));
        if (!cancelled())
            log_warning("a suggestion was not tried with the checks: %s", err.message);
    }
    finding->committable = !finding->fix_problem;
}

int proof_check_late_fixes(const struct prover *prover, struct finding_list *findings,
                           struct error *err)
{
    const struct project *project = sides_project(prover->sides);
    struct late_fixes late = {.prover = prover};
    list_each (finding, findings)
        if (finding_is_pending(finding) && proof_fix_awaits_checks(finding))
            *list_add(&late.findings) = finding;
    int result = pool_run(&(struct pool_work){late.findings.count, project->slots->count,
                                              project->deadline, check_late_fix, NULL, &late},
                          err);
    free(late.findings.items);
    return result < 0 ? -1 : cancel_check(err);
}

/* Whether the reproducer needs code that the base lacks. The finding's last run must be the
 * base's. */
static bool base_lacks_code(const struct source *source, const struct finding *finding)
{
    const struct changed_file *file = change_find(source->change, finding->path);
    const struct proof_run *last = &finding->runs.items[finding->runs.count - 1];
    /* Without an exit code, the output may be that of a failed build and not of the script. */
    return (file && !file->version[SIDE_BASE].path) ||
           source_added_file_named_in(source, finding->reproducer) ||
           (last->exit != NO_VALUE &&
            output_lacks_code(last->output, finding->runs.items[0].output));
}

int proof_establish(const struct prover *prover, struct finding *finding,
                    struct network_log *network, struct error *err)
{
    finding_forget_runs(finding);
    finding->evidence = EVIDENCE_UNVERIFIED;
    finding->fix_verified = finding->committable = false;
    replace_text(&finding->fix_problem, NULL);

    struct side_replay head = {0};
    struct side_replay base = {0};
    if (finding->reproducer && replay_sides(prover, finding, &head, &base, network, err) < 0)
        return -1;
    if (head.result == REPLAY_SHOWS_FAULT)
        base.lacks_code = base_lacks_code(&prover->source, finding);
    finding->evidence = evidence_of(&head, &base);
    cleanup_free char *stub = script_stub(finding->reproducer);
    if (stub)
        finding->evidence = evidence_with_stubs(finding->evidence);
    if (!finding->suggestion || finding->side != SIDE_HEAD)
        return 0;
    bool can_verify =
        head.result == REPLAY_SHOWS_FAULT && (!head.missing || finding_was_reproduced(finding));
    return try_suggestion(&(struct replay){prover, finding, network, NULL}, can_verify, err);
}

static const char *const meanings[] = {
    [EVIDENCE_REFUTED] = "the script passes on the head",
    [EVIDENCE_PREEXISTING] =
        "the script shows the fault on the base too, so this change did not cause it",
    [EVIDENCE_UNCOMPARED] =
        "the script shows the fault on the head, but gave no result on the base",
    [EVIDENCE_STUBBED] =
        "the script shows the fault on the head only, but with stand-ins for real code",
    [EVIDENCE_DEMONSTRATED] = "the script shows the fault on the head, and cannot run on the base",
    [EVIDENCE_REGRESSION] = "the script passes on the base and shows the fault on the head",
};

void proof_describe(struct buf *out, const struct finding *finding)
{
    cleanup_free char *why = meanings[finding->evidence] ? NULL : evidence_why_unverified(finding);
    buf_printf(out, "%s: %s.\n", evidence_names[finding->evidence],
               text_or(meanings[finding->evidence], why));
    cleanup_free char *stub =
        finding->evidence == EVIDENCE_STUBBED ? script_stub(finding->reproducer) : NULL;
    if (stub)
        buf_printf(out, "The script or its harness has `%s`, which counts even if it never runs.\n",
                   stub);
    if (why && finding->runs.count)
        buf_add_text(out,
                     "To show the fault, a script must exit 1 to 124 or by a signal, print the "
                     "expected text, and do the same each time.\n");
    const struct proof_run *last = NULL;
    list_each (run, &finding->runs) {
        if (last && last->side == run->side && last->with_fix == run->with_fix &&
            last->exit == run->exit && outputs_alike(last->output, run->output))
            continue;
        last = run;
        buf_printf(out, "--- %s%s: ", side_names[run->side],
                   run->with_fix ? " with the suggestion" : "");
        if (run->exit == NO_VALUE)
            buf_add_text(out, "no exit code\n");
        else
            buf_printf(out, "exit %lld\n", (long long)run->exit);
        buf_printf(out, "%s%s", run->output,
                   !*run->output || text_ends_with(run->output, "\n") ? "" : "\n");
    }
}
