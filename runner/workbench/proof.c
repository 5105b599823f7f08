/* A proof has up to four stages. Every run gets a fresh VM, so none can depend on what the model or
 * an earlier run left behind.
 * - The reproducer runs twice on the head. If the two runs disagree, they prove nothing.
 * - If it shows the fault there, it runs twice on the base.
 * - With the suggestion applied and built, it runs once more, and must pass.
 * - With the suggestion applied and built, the project's checks must do no worse than on the
 *   head. */
#include "runner/workbench/proof.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/finding/quote.h"
#include "runner/git/change.h"
#include "runner/git/checkout.h"

#include <stdlib.h>
#include <string.h>

#define SEARCHED_OUTPUT_MAX MIB
#define KEPT_OUTPUT_MAX (3 * KIB)

enum { RUNS_PER_SIDE = 2 };

struct replay {
    const struct prover *prover;
    struct finding *finding;
    struct network_log *network;
};

static int run_reproducer(const struct replay *replay, struct box *box, enum side side,
                          bool with_fix, struct side_replay *out, struct error *err)
{
    struct finding *finding = replay->finding;
    int64_t seconds = finding->timeout_seconds ? finding->timeout_seconds : REPLAY_SECONDS_DEFAULT;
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
        CLEANUP(box_stop_at) struct box *box = NULL;
        if (sides_fresh_box(replay->prover->sides, side, false, &box, err) < 0 ||
            run_reproducer(replay, box, side, false, out, err) < 0)
            return -1;
        if (!box_is_lost(box) || tries == LOST_VM_ATTEMPTS)
            return 0;
        struct proof_run *lost = &replay->finding->runs.items[--replay->finding->runs.count];
        free(lost->output);
        free(lost->missing);
    }
}

int proof_replay_side(const struct prover *prover, struct finding *finding, enum side side,
                      struct side_replay *out, struct network_log *network, struct error *err)
{
    const struct step_failure *blocker;
    if (sides_find_blocker(prover->sides, side, &blocker, err) < 0)
        return -1;
    *out = (struct side_replay){0};
    if (blocker) {
        add_failed_step(finding, side, false, blocker->step, blocker->output);
        out->result = blocker->exit == NO_VALUE ? REPLAY_UNKNOWN : REPLAY_OTHER_FAILURE;
        return 0;
    }
    for (int run = 0; run < RUNS_PER_SIDE; run++) {
        enum replay_result before = out->result;
        if (run_in_fresh_box(&(struct replay){prover, finding, network}, side, out, err) < 0)
            return -1;
        if (run > 0 && out->result != before)
            out->result = REPLAY_UNKNOWN;
        /* No second run could prove anything now, and a script that hangs is slow to repeat. */
        if (out->result == REPLAY_UNKNOWN ||
            (side == SIDE_HEAD && out->result == REPLAY_OTHER_FAILURE))
            break;
    }
    return 0;
}

/* Appends the file with the suggestion applied. False if the file cannot be read, or the suggestion
 * cannot be written in its encoding. */
static bool make_fixed_file(struct buf *out, const struct repository *repository,
                            const struct finding *finding)
{
    cleanup_buf struct buf file = {.max = CHANGED_FILE_MAX};
    struct error ignored;
    if (repository_read_file(repository, TREE_HEAD, finding->path, &file, &ignored) < 0)
        return false;
    bool is_ascii = true;
    for (const char *at = finding->suggestion; *at; at++)
        is_ascii &= (unsigned char)*at < 0x80;
    if (strlen(buf_text(&file)) != file.length ||
        !(is_ascii || utf8_is_valid(file.data, file.length)))
        return false;
    quote_replace_lines(out, buf_text(&file), file.length, finding->start_line, finding->line,
                        finding->suggestion);
    return !out->overflowed;
}

/* A fresh VM with the suggestion applied and built. If that fails, `*out` stays NULL and the
 * finding says why. */
static int start_fixed_box(struct box **out, const struct replay *replay, const struct buf *fixed,
                           struct error *err)
{
    struct finding *finding = replay->finding;
    CLEANUP(box_stop_at) struct box *box = NULL;
    if (sides_fresh_box(replay->prover->sides, SIDE_HEAD, false, &box, err) < 0)
        return -1;
    cleanup_free char *path = xasprintf(CHECKOUT_FOLDER "/%s", finding->path);
    cleanup_free char *failure = NULL;
    struct error problem;
    if (box_write_file(box, path, buf_text(fixed), fixed->length, &problem) < 0) {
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

static int replay_with_fix(const struct replay *replay, const struct buf *fixed, struct error *err)
{
    struct finding *finding = replay->finding;
    CLEANUP(box_stop_at) struct box *box = NULL;
    struct side_replay with_fix = {0};
    if (start_fixed_box(&box, replay, fixed, err) < 0 ||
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
static int check_with_fix(const struct replay *replay, const struct buf *fixed, struct error *err)
{
    const struct prover *prover = replay->prover;
    CLEANUP(box_stop_at) struct box *box = NULL;
    if (start_fixed_box(&box, replay, fixed, err) < 0)
        return -1;
    return box ? checks_judge_fix(prover->checks, prover->sides, box, &replay->finding->fix_problem,
                                  err)
               : 0;
}

static int try_suggestion(const struct replay *replay, bool can_verify, struct error *err)
{
    struct finding *finding = replay->finding;
    cleanup_buf struct buf fixed = {.max = BOX_FILE_MAX};
    if (!make_fixed_file(&fixed, replay->prover->source.repository, finding)) {
        finding->fix_problem = xstrdup("it cannot be written in the file's encoding");
        return 0;
    }
    if (can_verify && replay_with_fix(replay, &fixed, err) < 0)
        return -1;
    if (!can_verify && !quote_keeps_indentation(text_or(finding->quote, ""), finding->suggestion))
        finding->fix_problem = xstrdup("it changes the indentation, and no replay has tried it");
    if (!finding->fix_problem && finding->evidence != EVIDENCE_REFUTED &&
        checks_can_get_worse(replay->prover->checks) && check_with_fix(replay, &fixed, err) < 0)
        return -1;
    finding->committable = !finding->fix_problem;
    return 0;
}

/* Whether the reproducer needs code that the base lacks. The finding's last run must be the
 * base's. */
static bool base_lacks_code(const struct source *source, const struct finding *finding)
{
    const struct changed_file *file = change_find(source->change, finding->path);
    return (file && !file->version[SIDE_BASE].path) ||
           source_added_file_named_in(source, finding->reproducer) ||
           output_lacks_code(finding->runs.items[finding->runs.count - 1].output,
                             finding->runs.items[0].output);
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
    if (finding->reproducer &&
        proof_replay_side(prover, finding, SIDE_HEAD, &head, network, err) < 0)
        return -1;
    if (head.result == REPLAY_SHOWS_FAULT) {
        if (proof_replay_side(prover, finding, SIDE_BASE, &base, network, err) < 0)
            return -1;
        base.lacks_code = base_lacks_code(&prover->source, finding);
    }
    finding->evidence = evidence_of(&head, &base);
    if (!finding->suggestion || finding->side != SIDE_HEAD)
        return 0;
    bool can_verify =
        head.result == REPLAY_SHOWS_FAULT && (!head.missing || finding_was_reproduced(finding));
    return try_suggestion(&(struct replay){prover, finding, network}, can_verify, err);
}

static const char *const meanings[] = {
    [EVIDENCE_REFUTED] = "the script passes on the head",
    [EVIDENCE_PREEXISTING] =
        "the script shows the fault on the base too, so this change did not cause it",
    [EVIDENCE_DEMONSTRATED] = "the script shows the fault on the head, and cannot run on the base",
    [EVIDENCE_REGRESSION] = "the script passes on the base and shows the fault on the head",
};

void proof_describe(struct buf *out, const struct finding *finding)
{
    cleanup_free char *why = meanings[finding->evidence] ? NULL : evidence_why_unverified(finding);
    buf_printf(out, "%s: %s.\n", evidence_names[finding->evidence],
               text_or(meanings[finding->evidence], why));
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
