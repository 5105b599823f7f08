#include "runner/replay/run.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/common/exit_code.h"
#include "runner/console/console.h"
#include "runner/console/ending.h"
#include "runner/git/checkout.h"
#include "runner/replay/own_code.h"

#include <string.h>

#define SHOWN_MAX MIB
#define SCRIPT_PATH "/tmp/reproduce.sh"

/* Of the author's own code the question is what is left to fix, so an open finding that has no
 * script is listed too. */
static bool is_wanted(const struct finding *finding, const struct replay_request *request)
{
    if (request->finding_id)
        return finding->reproducer && text_starts_with(finding->id, request->finding_id);
    if (replay_is_of_own_code(request))
        return finding_is_open(finding) && (finding->reproducer || !request->shell);
    return finding->reproducer && !finding->duplicate_of;
}

int replay_choose_findings(struct finding_list *findings, const struct replay_request *request,
                           const char *origin, struct error *err)
{
    const char *id = request->finding_id;
    cleanup_buf struct buf ids = {.max = KIB};
    size_t kept = 0;
    bool has_script = false;
    list_each (finding, findings) {
        if (finding->reproducer)
            buf_printf(&ids, " %s", finding->id);
        if (is_wanted(finding, request)) {
            has_script |= finding->reproducer != NULL;
            findings->items[kept++] = *finding;
        } else {
            finding_free(finding);
        }
    }
    findings->count = kept;
    if (ids.length == 0 || (!id && !has_script))
        return error_set(err, 0, "no %sfinding in %s has a reproducer",
                         replay_is_of_own_code(request) ? "open " : "", origin);
    if (id && kept != 1)
        return error_set(err, 0,
                         "%s does not name one finding with a reproducer; these have one:%s", id,
                         buf_text(&ids));
    if (request->shell && kept != 1)
        return error_set(err, 0, "--shell is for one finding; add one of these ids:%s",
                         buf_text(&ids));
    return 0;
}

/* Logs a preparation step that failed, if any. The replay then neither confirms nor refutes. */
static bool explain_failed_step(const struct sides *sides, const struct replay_request *request)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct step_failure *preparation = sides_failure(sides, side);
        if (!preparation || !preparation->step)
            continue;
        replay_print_untrusted(request, preparation->output);
        log_error("%s failed on the %s, so nothing could be replayed: %s", preparation->step,
                  side_names[side], preparation->remedy);
        return true;
    }
    return false;
}

static bool could_not_run(const struct finding *finding)
{
    list_each (run, &finding->runs)
        if (finding->evidence == EVIDENCE_UNVERIFIED && (run->missing || run->exit == NO_VALUE))
            return true;
    return false;
}

static void describe_finding(struct buf *out, const struct finding *finding)
{
    buf_printf(out, "%s %s:%lld: %s\n--- the script\n%s\n", finding->id, finding->path,
               (long long)finding->line, finding->title, finding->reproducer);
}

static void record(json_t *results, const struct finding *finding, bool is_as_reported)
{
    enum script_result result = finding_was_reproduced(finding)         ? SCRIPT_SHOWS
                                : finding->evidence == EVIDENCE_REFUTED ? SCRIPT_PASSES
                                                                        : SCRIPT_UNKNOWN;
    json_t *entry = replay_results_record(results, finding, result);
    json_set_text(entry, "evidence", evidence_names[finding->evidence]);
    json_object_set_new(entry, "as_reported", json_boolean(is_as_reported));
}

static int replay_findings(const struct prover *prover, const struct finding_list *findings,
                           const struct replay_request *request, json_t *results)
{
    int code = EXIT_CLEAN;
    list_each (finding, findings) {
        enum evidence reported =
            finding->standing == STANDING_FIXED ? EVIDENCE_REFUTED : finding->evidence;
        bool fix_reported = finding->fix_verified && finding->standing != STANDING_FIXED;
        CLEANUP(network_log_free) struct network_log network = {0};
        struct error err;
        log_info("replaying %s", finding->id);
        if (proof_establish(prover, finding, &network, &err) < 0) {
            log_error("%s", err.message);
            return EXIT_INCOMPLETE;
        }
        bool is_as_reported = evidence_bears_out(finding->evidence, reported) &&
                              (finding->fix_verified || !fix_reported);
        record(results, finding, is_as_reported);
        if (!is_as_reported && explain_failed_step(prover->sides, request))
            return EXIT_INCOMPLETE;
        cleanup_buf struct buf text = {.max = SHOWN_MAX};
        describe_finding(&text, finding);
        buf_add_char(&text, '\n');
        proof_describe(&text, finding);
        replay_print_untrusted(request, buf_text(&text));
        if (is_as_reported) {
            replay_print(request, "As reported: %s%s.\n\n", evidence_names[reported],
                         finding->fix_verified ? ", and the fix passes" : "");
            continue;
        }
        if (could_not_run(finding)) {
            cleanup_free char *why = evidence_why_unverified(finding);
            log_error("%s could not be replayed: %s", finding->id, why);
            code = replay_worse_code(code, EXIT_INCOMPLETE);
            continue;
        }
        replay_print(request, "NOT as reported: the report says %s%s.\n\n",
                     evidence_names[reported], fix_reported ? ", with a fix that passes" : "");
        code = EXIT_FINDINGS;
    }
    return code;
}

/* The shell opens even after a failed step, so that the user can look for the cause. */
static int run_shell(struct box_result *out, struct sides *sides, const struct finding *finding,
                     const struct replay_request *request, struct error *err)
{
    enum side side = request->side;
    const struct step_failure *failure;
    CLEANUP(box_stop_at) struct box *box = NULL;
    if (sides_prepare(sides, side, &failure, err) < 0 ||
        sides_fresh_box(sides, side, true, &box, err) < 0)
        return -1;
    if (failure->step) {
        log_output(failure->output);
        log_warning("%s failed: %s", failure->step, failure->remedy);
    }
    if (box_write_file(box, SCRIPT_PATH, finding->reproducer, strlen(finding->reproducer), err) < 0)
        return error_wrap(err, "put the script in the VM");
    cleanup_buf struct buf text = {.max = SHOWN_MAX};
    describe_finding(&text, finding);
    if (finding->expect)
        buf_printf(&text, "--- it shows the fault if it fails and prints\n%s\n", finding->expect);
    replay_print_untrusted(request, buf_text(&text));
    log_info("this is the %s; run the script with `bash " SCRIPT_PATH "`", side_names[side]);
    return console_run_shell(box, CHECKOUT_FOLDER, out, err);
}

static int open_shell(struct sides *sides, const struct finding *finding,
                      const struct replay_request *request)
{
    cleanup_box_result struct box_result result = {0};
    struct error err;
    if (run_shell(&result, sides, finding, request, &err) < 0)
        return ending_explain_failure(&err);
    return ending_explain(&result, COMMAND_SECONDS_MAX);
}

int replay_check_merge(const struct project *project, bool was_merged,
                       const struct replay_request *request)
{
    enum merge_state state = repository_merge_state(project->repository);
    bool is_own_code = replay_is_of_own_code(request);
    /* The author's code needs no merge once it has the target's commits. */
    if (!was_merged || state == MERGE_TESTED || (is_own_code && state != MERGE_CONFLICT))
        return 0;
    log_error("the review ran the change merged into %.12s, and that merge cannot be made here; %s",
              repository_target(project->repository),
              is_own_code ? "merge that commit into your branch, or rebase on it"
                          : "use a complete clone, and the review's version of libgit2");
    return -1;
}

int replay_run(struct project *project, const struct finding_list *findings,
               const struct replay_request *request, json_t *results)
{
    struct error err;
    if (project_start(project, &(struct project_start){.config_place = "a --config file"}, &err) <
        0) {
        log_error("%s", err.message);
        return EXIT_USAGE;
    }
    struct prover prover = {
        project->sides, {project->repository, &project->change}, &(struct checks){0}, NULL};
    if (request->shell)
        return open_shell(project->sides, findings->items, request);
    return replay_is_of_own_code(request) ? own_code_replay(&prover, findings, request, results)
                                          : replay_findings(&prover, findings, request, results);
}
