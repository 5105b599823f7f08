#include "runner/replay/run.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/common/exit_code.h"
#include "runner/console/console.h"
#include "runner/console/ending.h"
#include "runner/git/checkout.h"
#include "runner/workbench/proof.h"

#include <stdio.h>
#include <string.h>

#define SHOWN_MAX MIB
#define SCRIPT_PATH "/tmp/reproduce.sh"

int replay_choose_findings(struct finding_list *findings, const struct replay_request *request,
                           const char *origin, struct error *err)
{
    const char *id = request->finding_id;
    cleanup_buf struct buf ids = {.max = KIB};
    size_t kept = 0;
    list_each (finding, findings) {
        if (finding->reproducer)
            buf_printf(&ids, " %s", finding->id);
        if (finding->reproducer &&
            (id ? text_starts_with(finding->id, id) : !finding->duplicate_of))
            findings->items[kept++] = *finding;
        else
            finding_free(finding);
    }
    findings->count = kept;
    if (ids.length == 0 || (!id && kept == 0))
        return error_set(err, 0, "no finding in %s has a reproducer", origin);
    if (id && kept != 1)
        return error_set(err, 0,
                         "%s does not name one finding with a reproducer; these have one:%s", id,
                         buf_text(&ids));
    if (request->shell && kept != 1)
        return error_set(err, 0, "--shell is for one finding; add one of these ids:%s",
                         buf_text(&ids));
    return 0;
}

int replay_worse_code(int a, int b)
{
    return a == EXIT_FINDINGS || b == EXIT_CLEAN ? a : b;
}

static void print_untrusted(const char *text)
{
    text_each_line (line, text) {
        cleanup_buf struct buf shown = {.max = SHOWN_MAX};
        log_escape(&shown, line.start, line.length);
        printf("| %s\n", buf_text(&shown));
    }
}

/* Logs a preparation step that failed, if any. The replay then neither confirms nor refutes. */
static bool explain_failed_step(const struct sides *sides)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct step_failure *preparation = sides_failure(sides, side);
        if (!preparation || !preparation->step)
            continue;
        print_untrusted(preparation->output);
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

static int replay_findings(const struct prover *prover, const struct finding_list *findings)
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
        if (!is_as_reported && explain_failed_step(prover->sides))
            return EXIT_INCOMPLETE;
        cleanup_buf struct buf text = {.max = SHOWN_MAX};
        describe_finding(&text, finding);
        buf_add_char(&text, '\n');
        proof_describe(&text, finding);
        print_untrusted(buf_text(&text));
        if (is_as_reported) {
            printf("As reported: %s%s.\n\n", evidence_names[reported],
                   finding->fix_verified ? ", and the fix passes" : "");
            continue;
        }
        if (could_not_run(finding)) {
            cleanup_free char *why = evidence_why_unverified(finding);
            log_error("%s could not be replayed: %s", finding->id, why);
            code = replay_worse_code(code, EXIT_INCOMPLETE);
            continue;
        }
        printf("NOT as reported: the report says %s%s.\n\n", evidence_names[reported],
               fix_reported ? ", with a fix that passes" : "");
        code = EXIT_FINDINGS;
    }
    return code;
}

/* The shell opens even after a failed step, so that the user can look for the cause. */
static int run_shell(struct box_result *out, struct sides *sides, const struct finding *finding,
                     enum side side, struct error *err)
{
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
    print_untrusted(buf_text(&text));
    fflush(stdout);
    log_info("this is the %s; run the script with `bash " SCRIPT_PATH "`", side_names[side]);
    return console_run_shell(box, CHECKOUT_FOLDER, out, err);
}

static int open_shell(struct sides *sides, const struct finding *finding, enum side side)
{
    cleanup_box_result struct box_result result = {0};
    struct error err;
    if (run_shell(&result, sides, finding, side, &err) < 0)
        return ending_explain_failure(&err);
    return ending_explain(&result, COMMAND_SECONDS_MAX);
}

int replay_check_merge(const struct project *project, bool was_merged)
{
    if (!was_merged || repository_merge_state(project->repository) == MERGE_TESTED)
        return 0;
    log_error("the review ran the change merged into %.12s, and that merge cannot be made here; "
              "use a complete clone, and the review's version of libgit2",
              repository_target(project->repository));
    return -1;
}

int replay_run(struct project *project, const struct finding_list *findings,
               const struct replay_request *request)
{
    struct error err;
    if (project_start(project, &(struct project_start){.config_place = "a --config file"}, &err) <
        0) {
        log_error("%s", err.message);
        return EXIT_USAGE;
    }
    struct prover prover = {
        project->sides, {project->repository, &project->change}, &(struct checks){0}, NULL};
    return request->shell ? open_shell(project->sides, findings->items, request->side)
                          : replay_findings(&prover, findings);
}
