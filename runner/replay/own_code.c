#include "runner/replay/own_code.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/common/exit_code.h"

struct git_source own_code_source(const struct replay_request *request, struct git_revision base,
                                  bool was_merged)
{
    return (struct git_source){.location = text_or(request->repo, "."),
                               .token = request->repo_token,
                               .base = base,
                               .head.ref = text_or(request->head, "HEAD"),
                               .dirty = request->dirty,
                               .skips_merge = !was_merged};
}

void own_code_mention_checks(const struct report *report)
{
    size_t broken = 0;
    list_each (check, &report->checks)
        broken += check->result == CHECK_BROKEN;
    if (broken)
        log_warning("the change also broke %zu check%s, which a replay does not run; "
                    "`glovebox review --dirty --model none` does",
                    broken, text_plural(broken));
}

/* Only a script that passes confirms a fix. One that fails in a new way may never have reached the
 * fault, and one that lacked a program may have tested nothing. */
static enum script_result judge(const struct finding *finding, const struct side_replay *replay)
{
    if (replay->result == REPLAY_SHOWS_FAULT)
        return SCRIPT_SHOWS;
    /* A script that never showed the fault cannot show that it is gone. */
    if (finding->evidence == EVIDENCE_UNVERIFIED)
        return SCRIPT_NONE;
    return replay->result == REPLAY_PASSES && !replay->missing ? SCRIPT_PASSES : SCRIPT_UNKNOWN;
}

static void print_result(const struct replay_request *request, const struct finding *finding,
                         enum script_result result)
{
    static const char *const verdicts[] = {
        [SCRIPT_UNKNOWN] = "UNKNOWN: the script neither passed nor showed the fault each time.",
        [SCRIPT_SHOWS] = "STILL SHOWS: the script fails as it did in the review.",
        [SCRIPT_PASSES] = "Fixed: the script passes.",
        [SCRIPT_NONE] = "Not tested: the finding has no script that works. Check it by reading.",
    };
    cleanup_free char *heading = xasprintf("%s %s:%lld: %s", finding->id, finding->path,
                                           (long long)finding->line, finding->title);
    replay_print_untrusted(request, heading);
    if (result != SCRIPT_PASSES && finding->runs.count)
        replay_print_untrusted(request, finding->runs.items[finding->runs.count - 1].output);
    replay_print(request, "%s\n\n",
                 result == SCRIPT_UNKNOWN && !finding->reproducer
                     ? "UNKNOWN: the comments had no room for its script; replay the run's report."
                     : verdicts[result]);
}

int own_code_replay(const struct prover *prover, const struct finding_list *findings,
                    const struct replay_request *request, json_t *results)
{
    if (!prover->source.change->count)
        log_warning("this code has nothing that the base lacks; is the right branch checked out?");
    list_each (finding, findings) {
        CLEANUP(network_log_free) struct network_log network = {0};
        struct side_replay replay = {0};
        struct error err;
        finding_forget_runs(finding);
        if (finding->reproducer &&
            proof_replay_side(prover, finding, SIDE_HEAD, &replay, &network, &err) < 0) {
            log_error("%s", err.message);
            break;
        }
        enum script_result result = judge(finding, &replay);
        replay_results_record(results, finding, result);
        print_result(request, finding, result);
    }
    size_t showing = replay_results_count(results, SCRIPT_SHOWS);
    size_t fixed = replay_results_count(results, SCRIPT_PASSES);
    size_t unknown = replay_results_count(results, SCRIPT_UNKNOWN);
    replay_print(request, "In %s: %zu still showing, %zu fixed, %zu unknown, %zu not tested.\n",
                 request->dirty ? "the working tree" : "that revision", showing, fixed, unknown,
                 replay_results_count(results, SCRIPT_NONE));
    if (showing)
        return EXIT_FINDINGS;
    return unknown || !fixed ? EXIT_INCOMPLETE : EXIT_CLEAN;
}
