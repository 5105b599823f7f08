/* `glovebox replay`. A report is untrusted: it supplies scripts for the guest, and nothing that the
 * host acts on. The network, the image and the machine come from the command line alone. */
#include "base/log.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/workbench/proof.h"
#include "sandbox/check/check.h"

#include <stdio.h>
#include <string.h>

#define SHOWN_MAX MIB

static const struct usage_text usage = {
    .command = "replay",
    .synopsis = "usage: glovebox replay REPORT [FINDING_ID] [OPTION]...\n\n"
                "Exits 0 if each replay gives the report's evidence, 1 if one does not,\n"
                "and 3 if one could not be run.",
};

struct replay_request {
    const char *repo;
    const char *config_path;
    struct strings allow;
    struct strings operands;
};

static void request_free(struct replay_request *request)
{
    strings_free(&request->allow);
    strings_free(&request->operands);
}

/* The user decides whether to trust these, so they are only printed. */
static void suggest_hosts(const struct report *report)
{
    cleanup_strings struct strings hosts = {0};
    cleanup_buf struct buf flags = {.max = 4 * KIB};
    struct error ignored;
    strings_add_all(&hosts, &report->environment.hosts);
    network_log_hosts(&hosts, &report->network);
    list_each (host, &hosts)
        if (network_entry_check(*host, &ignored) == 0)
            buf_printf(&flags, " --allow %s", *host);
    if (flags.length || json_array_size(json_at(report->config, "network.allow")) > 0)
        log_warning("the review had network access, which a report cannot grant; if a step needs "
                    "it, use%s",
                    flags.length ? buf_text(&flags) : " --allow");
}

static int choose_settings(struct settings *settings, const struct report *report,
                           const struct replay_request *request, struct error *err)
{
    static const char *const guest_only[] = {"user", "env", "setup", "build"};
    cleanup_json json_t *taken = json_object();
    for (size_t i = 0; i < COUNT_OF(guest_only); i++)
        if (json_at(report->config, guest_only[i]))
            json_object_set(taken, guest_only[i], json_at(report->config, guest_only[i]));
    /* From a URL, a report could have this machine fetch submodules from hosts of its choice. */
    if (json_at(report->config, "git") && !location_is_url(text_or(request->repo, ".")))
        json_object_set(taken, "git", json_at(report->config, "git"));
    cleanup_free char *text = json_print(taken, JSON_INDENT(1));
    if (settings_apply(settings, "the report's config", text, strlen(text), SETTINGS_REPOSITORY,
                       err) < 0 ||
        (request->config_path && settings_apply_file(settings, request->config_path, err) < 0))
        return -1;
    if (settings_allow_hosts(settings, &request->allow, err) < 0)
        return -1;
    const char *image = json_text_at(report->config, "sandbox.image");
    if (image && !text_equal(image, settings->sandbox.image))
        log_warning("the review used the image %s; to use it here, name it in a --config file",
                    image);
    if (settings->sandbox.network.allow.count == 0)
        suggest_hosts(report);
    return 0;
}

static bool is_wanted(const struct finding *finding, const char *id)
{
    return id ? text_starts_with(finding->id, id) : finding->reproducer && !finding->duplicate_of;
}

static int check_report(const struct report *report, const char *id, struct error *err)
{
    if (!object_id_is_valid(report->base) || !object_id_is_valid(report->head))
        return error_set(err, 0,
                         "the report names no base and head commits, so it has nothing to replay");
    cleanup_buf struct buf ids = {.max = KIB};
    size_t matches = 0;
    list_each (finding, &report->findings) {
        if (finding->reproducer)
            buf_printf(&ids, " %s", finding->id);
        matches += is_wanted(finding, id) && finding->reproducer;
    }
    if (ids.length == 0)
        return error_set(err, 0, "no finding in the report has a reproducer");
    if (id && matches != 1)
        return error_set(err, 0,
                         "%s does not name one finding with a reproducer; these have one:%s", id,
                         buf_text(&ids));
    return 0;
}

static void print_untrusted(const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        cleanup_buf struct buf line = {.max = SHOWN_MAX};
        log_escape(&line, text, length);
        printf("| %s\n", buf_text(&line));
        text += length + (text[length] == '\n');
    }
}

/* A replay that never ran says nothing against the report. */
static bool explain_failed_step(const struct workbench *workbench)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct step_failure *preparation = workbench_preparation(workbench, side);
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

static int replay_findings(const struct prover *prover, const struct report *report, const char *id)
{
    int code = EXIT_CLEAN;
    list_each (finding, &report->findings) {
        if (!is_wanted(finding, id) || !finding->reproducer)
            continue;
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
        bool is_as_reported =
            finding->evidence == reported && (finding->fix_verified || !fix_reported);
        if (!is_as_reported && explain_failed_step(prover->workbench))
            return EXIT_INCOMPLETE;
        cleanup_buf struct buf account = {.max = SHOWN_MAX};
        buf_printf(&account, "%s %s:%lld: %s\n--- the script\n%s\n\n", finding->id, finding->path,
                   (long long)finding->line, finding->title, finding->reproducer);
        proof_describe(&account, finding);
        print_untrusted(buf_text(&account));
        if (is_as_reported) {
            printf("As reported: %s%s.\n\n", evidence_names[reported],
                   finding->fix_verified ? ", and the fix passes" : "");
            continue;
        }
        if (could_not_run(finding)) {
            cleanup_free char *why = evidence_why_unverified(finding);
            log_error("%s could not be replayed: %s", finding->id, why);
            code = code == EXIT_CLEAN ? EXIT_INCOMPLETE : code;
            continue;
        }
        printf("NOT as reported: the report says %s%s.\n\n", evidence_names[reported],
               fix_reported ? ", with a fix that passes" : "");
        code = EXIT_FINDINGS;
    }
    return code;
}

static int replay(const struct replay_request *request)
{
    const char *id = request->operands.count > 1 ? request->operands.items[1] : NULL;
    cleanup_report struct report report = {0};
    cleanup_settings struct settings settings;
    settings_init(&settings);
    cleanup_recipe struct recipe recipe = {0};
    cleanup_workdir struct workdir workdir = {0};
    CLEANUP(repository_close_at) struct repository *repository = NULL;
    CLEANUP(sandbox_close_at) struct sandbox *sandbox = NULL;
    cleanup_free char *pass = NULL;
    struct error err;
    if (report_load(&report, request->operands.items[0], &err) < 0 ||
        check_report(&report, id, &err) < 0 ||
        choose_settings(&settings, &report, request, &err) < 0 ||
        recipe_from_report(&recipe, &report.environment, &settings, &err) < 0 ||
        workdir_open(&workdir, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_USAGE;
    }
    struct deadline deadline = deadline_in((int64_t)(settings.budget.minutes * (double)MINUTE_MS));
    struct git_source source = {
        .location = text_or(request->repo, "."), .base.id = report.base, .head.id = report.head};
    CLEANUP(change_free) struct change change = {0};
    if (repository_open(&repository, &source, &workdir, deadline, &err) < 0 ||
        repository_complete(repository, settings.git.submodules, settings.git.lfs, &err) < 0 ||
        change_list(&change, repository, &err) < 0) {
        log_error("%s", err.message);
        log_info("--repo must be a clone that has the report's commits: `git fetch origin %s`",
                 report.head);
        return err.kind == ERROR_USAGE ? EXIT_USAGE : EXIT_INCOMPLETE;
    }
    if (sandbox_open(&sandbox, &settings.sandbox, &workdir, &err) < 0 ||
        check_require_pass(&pass, sandbox, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_USAGE;
    }
    struct ledger ledger = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct workbench *workbench = workbench_new(
        &(struct workbench_inputs){sandbox, repository, &settings, &recipe, &ledger, deadline});
    int code = replay_findings(
        &(struct prover){workbench, {repository, &change}, &(struct checks){0}}, &report, id);
    workbench_free(workbench);
    ledger_close(&ledger, &report);
    return code;
}

int command_replay(int argc, char **argv)
{
    CLEANUP(request_free) struct replay_request request = {0};
    const struct flag flags[] = {
        {"repo", "DIR", "a clone that has the report's commits (default: this folder)",
         .value = &request.repo},
        {"config", "FILE", "settings, laid over the report's user, env and steps",
         .value = &request.config_path},
        {"allow", "HOST", "let the guest download from this host; may be repeated",
         .values = &request.allow},
    };
    int outcome = flags_parse(&usage, flags, COUNT_OF(flags), &request.operands, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    if (request.operands.count < 1 || request.operands.count > 2)
        return flags_mistake(&usage, "give one report, and at most one finding's id");
    return replay(&request);
}
