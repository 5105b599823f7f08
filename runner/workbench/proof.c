#include "runner/workbench/proof.h"

#include "base/text.h"
#include "runner/finding/quote.h"
#include "runner/git/change.h"
#include "runner/git/checkout.h"

#include <stdlib.h>
#include <string.h>

#define SEARCHED_OUTPUT_MAX MIB
#define KEPT_OUTPUT_MAX (3 * KIB)

enum { RUNS_A_SIDE = 2, EXIT_LAST_OWN = 124, EXIT_SIGNAL_BASE = 128 };

struct replay {
    struct workbench *workbench;
    struct finding *finding;
    struct network_log *network;
};

enum run_outcome proof_judge_run(int64_t exit, const char *output, const char *expect)
{
    if (exit == 0)
        return RUN_PASSES;
    bool failed = (exit >= 1 && exit <= EXIT_LAST_OWN) || exit > EXIT_SIGNAL_BASE;
    return failed && (!expect || strstr(output, expect)) ? RUN_SHOWS : RUN_VOID;
}

enum evidence proof_label(enum run_outcome head, enum run_outcome base)
{
    if (head == RUN_PASSES)
        return EVIDENCE_REFUTED;
    if (head != RUN_SHOWS || base == RUN_UNSTEADY)
        return EVIDENCE_UNVERIFIED;
    return base == RUN_PASSES ? EVIDENCE_REGRESSION
           : base == RUN_VOID ? EVIDENCE_DEMONSTRATED
                              : EVIDENCE_PREEXISTING;
}

/* Takes `output`. */
static void add_run(struct finding *finding, enum side side, int64_t exit, char *output,
                    bool with_fix)
{
    *list_add(&finding->runs) = (struct proof_run){side, exit, output, with_fix};
}

static int run_reproducer(const struct replay *replay, struct box *box, enum side side,
                          bool with_fix, enum run_outcome *out, struct error *err)
{
    struct finding *finding = replay->finding;
    int64_t seconds = finding->timeout_seconds ? finding->timeout_seconds : REPLAY_SECONDS_DEFAULT;
    struct shell_script script = {finding->reproducer, SMALLER(seconds, REPLAY_SECONDS_MAX),
                                  workbench_parts(replay->workbench)->deadline,
                                  SEARCHED_OUTPUT_MAX};
    cleanup_box_result struct box_result result = {0};
    if (shell_run(box, &script, &result, err) < 0)
        return -1;
    list_each (record, &result.network)
        network_log_add(replay->network, record);
    add_run(finding, side, shell_exit(&result), shell_description(&result, KEPT_OUTPUT_MAX),
            with_fix);
    *out = proof_judge_run(shell_exit(&result), result.output, finding->expect);
    return 0;
}

static char *describe_failed_step(const char *step, const char *output)
{
    cleanup_free char *excerpt = text_excerpt(output, strlen(output), KEPT_OUTPUT_MAX);
    return xasprintf("[Not run, because %s failed:]\n%s", step, excerpt);
}

static int replay_twice(struct workbench *workbench, struct finding *finding, enum side side,
                        enum run_outcome *out, struct network_log *network, struct error *err)
{
    const struct preparation *preparation;
    if (workbench_prepare(workbench, side, &preparation, err) < 0)
        return -1;
    *out = RUN_VOID;
    if (preparation->failed_step) {
        add_run(finding, side, NO_VALUE,
                describe_failed_step(preparation->failed_step, preparation->output), false);
        return 0;
    }
    struct replay replay = {workbench, finding, network};
    for (int run = 0; run < RUNS_A_SIDE; run++) {
        CLEANUP(box_stop_at) struct box *box = NULL;
        enum run_outcome outcome;
        if (workbench_fresh_box(workbench, side, false, &box, err) < 0 ||
            run_reproducer(&replay, box, side, false, &outcome, err) < 0)
            return -1;
        *out = run == 0 || outcome == *out ? outcome : RUN_UNSTEADY;
        /* No second run could prove anything now, and a script that hangs is slow to repeat. */
        if (side == SIDE_HEAD && outcome == RUN_VOID)
            break;
    }
    return 0;
}

int proof_replay_side(struct workbench *workbench, struct finding *finding, enum side side,
                      enum run_outcome *out, struct network_log *network, struct error *err)
{
    int result = replay_twice(workbench, finding, side, out, network, err);
    /* A base that our own clock cut short must not pass for one on which the script cannot run. */
    if (deadline_passed(workbench_parts(workbench)->deadline))
        *out = RUN_UNSTEADY;
    return result;
}

/* The file with the suggestion in it, or false if it cannot be written in that file's encoding. */
static bool make_fixed_file(struct buf *out, const struct repository *repository,
                            const struct finding *finding)
{
    cleanup_buf struct buf file = {.max = CHANGED_FILE_MAX};
    struct error ignored;
    if (repository_read_file(repository, TREE_HEAD, finding->path, &file, &ignored) < 0)
        return false;
    enum text_encoding encoding = text_detect(buf_text(&file), file.length);
    bool is_ascii = true;
    for (const char *at = finding->suggestion; *at; at++)
        is_ascii &= (unsigned char)*at < 0x80;
    if (encoding != TEXT_UTF8 && !(encoding == TEXT_LATIN1 && is_ascii))
        return false;
    quote_replace_lines(out, buf_text(&file), file.length, finding->start_line, finding->line,
                        finding->suggestion);
    return !out->overflowed;
}

static int try_fix(const struct replay *replay, const struct buf *fixed, struct error *err)
{
    struct finding *finding = replay->finding;
    CLEANUP(box_stop_at) struct box *box = NULL;
    if (workbench_fresh_box(replay->workbench, SIDE_HEAD, false, &box, err) < 0)
        return -1;
    cleanup_free char *path = xasprintf(CHECKOUT_FOLDER "/%s", finding->path);
    struct error problem;
    if (box_write_file(box, path, buf_text(fixed), fixed->length, &problem) < 0) {
        add_run(finding, SIDE_HEAD, NO_VALUE,
                describe_failed_step("applying the fix", problem.message), true);
        return 0;
    }
    const char *build = workbench_parts(replay->workbench)->settings->build;
    cleanup_box_result struct box_result built = {0};
    if (build &&
        workbench_run_step(replay->workbench, box, SIDE_HEAD, "build", build, &built, err) < 0)
        return -1;
    if (build && !shell_passed(&built)) {
        add_run(finding, SIDE_HEAD, NO_VALUE, describe_failed_step("build", built.output), true);
        return 0;
    }
    enum run_outcome outcome;
    if (run_reproducer(replay, box, SIDE_HEAD, true, &outcome, err) < 0)
        return -1;
    finding->fix_verified = outcome == RUN_PASSES;
    return 0;
}

static void forget_proof(struct finding *finding)
{
    list_each (run, &finding->runs)
        free(run->output);
    free(TAKE(finding->runs.items));
    finding->runs.count = 0;
    finding->evidence = EVIDENCE_UNVERIFIED;
    finding->fix_verified = false;
    finding->committable = false;
}

int proof_establish(struct workbench *workbench, struct finding *finding,
                    struct network_log *network, struct error *err)
{
    forget_proof(finding);
    enum run_outcome head = RUN_VOID;
    enum run_outcome base = RUN_VOID;
    if (finding->reproducer &&
        (proof_replay_side(workbench, finding, SIDE_HEAD, &head, network, err) < 0 ||
         (head == RUN_SHOWS &&
          proof_replay_side(workbench, finding, SIDE_BASE, &base, network, err) < 0)))
        return -1;
    finding->evidence = proof_label(head, base);

    cleanup_buf struct buf fixed = {.max = BOX_FILE_MAX};
    if (!finding->suggestion || finding->side != SIDE_HEAD ||
        !make_fixed_file(&fixed, workbench_parts(workbench)->repository, finding))
        return 0;
    if (head == RUN_SHOWS &&
        try_fix(&(struct replay){workbench, finding, network}, &fixed, err) < 0)
        return -1;
    finding->committable = finding->fix_verified || head != RUN_SHOWS;
    return 0;
}

static const char *meaning(const struct finding *finding)
{
    switch (finding->evidence) {
    case EVIDENCE_REGRESSION:
        return "the script passes on the base and shows the fault on the head";
    case EVIDENCE_DEMONSTRATED:
        return "the script shows the fault on the head, and cannot run on the base";
    case EVIDENCE_PREEXISTING:
        return "the script shows the fault on the base too, so this change did not cause it";
    case EVIDENCE_REFUTED:
        return "the script passes on the head";
    case EVIDENCE_UNVERIFIED:
        break;
    }
    return finding->reproducer ? "the script timed out, exited 125 to 128, failed without printing "
                                 "the expected text, or gave two different results"
                               : "there is no reproducer";
}

void proof_describe(struct buf *out, const struct finding *finding)
{
    buf_printf(out, "%s: %s.\n", evidence_names[finding->evidence], meaning(finding));
    const struct proof_run *last = NULL;
    list_each (run, &finding->runs) {
        if (last && last->side == run->side && last->with_fix == run->with_fix &&
            last->exit == run->exit && strcmp(last->output, run->output) == 0)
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
