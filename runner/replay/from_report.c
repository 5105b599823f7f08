/* Replaying a report file, which brings the guest's settings with it. */
#include "base/log.h"
#include "base/text.h"
#include "runner/common/exit_code.h"
#include "runner/replay/own_code.h"
#include "runner/replay/run.h"

/* The user decides whether to trust these, so they are only printed. */
static void suggest_hosts(const struct report *report)
{
    cleanup_strings struct strings hosts = {0};
    cleanup_buf struct buf flags = {.max = 4 * KIB};
    struct error ignored;
    strings_add_all(&hosts, &report->environment.hosts);
    strings_add_all(&hosts, &report->environment.install_hosts);
    network_log_hosts(&hosts, &report->network);
    list_each (host, &hosts)
        if (network_entry_check(*host, &ignored) == 0)
            buf_printf(&flags, " --allow %s", *host);
    if (flags.length || json_array_size(json_at(report->config, "network.allow")) > 0)
        log_warning("the review had network access, which a report cannot grant; if a step needs "
                    "it, use%s",
                    flags.length ? buf_text(&flags) : " --allow");
}

/* The scripts get no more than they had in the review, so an --allow for a host that it only
 * learned opens that host to the steps alone. The report can only narrow the network in this way.
 */
static bool was_only_learned(const char *host, const struct report *report)
{
    const json_t *written = json_at(report->config, "network.allow");
    for (size_t i = 0; i < json_array_size(written); i++)
        if (text_equal(json_string_value(json_array_get(written, i)), host))
            return false;
    return strings_contain(&report->environment.hosts, host) ||
           strings_contain(&report->environment.install_hosts, host);
}

static void name_differences(const struct report *report, const struct project *project)
{
    const struct sandbox_options *machine = &project->settings.sandbox;
    const char *image = json_text_at(report->config, "sandbox.image");
    if (image && !text_equal(image, machine->image))
        log_warning("the review used the image %s; to use it here, name it in a --config file",
                    image);
    if (machine->network.allow.count + project->plan.hosts.count == 0)
        suggest_hosts(report);
}

/* Given the target, the repository makes the review's merge again. */
static const char *base_that_ran(const struct report *report)
{
    return report->merge.state == MERGE_TESTED ? report->merge.target : report->base;
}

static int load(struct report *out, const struct replay_request *request, struct error *err)
{
    if (report_load(out, request->report_path, err) < 0)
        return -1;
    if (!object_id_is_valid(base_that_ran(out)) || !object_id_is_valid(out->head))
        return error_set(err, 0,
                         "the report names no base and head commits, so it has nothing to replay");
    return replay_choose_findings(&out->findings, request, "the report", err);
}

static bool is_of_uncommitted_work(const struct report *report)
{
    list_each (note, &report->notes)
        if (text_starts_with(*note, UNCOMMITTED_NOTE_START))
            return true;
    return false;
}

static void explain_failed_fetch(const struct report *report, const struct replay_request *request)
{
    if (replay_is_of_own_code(request))
        log_info("--repo must be a clone that has the review's base: `git fetch origin %s`",
                 base_that_ran(report));
    else if (is_of_uncommitted_work(report))
        log_info("the report is about uncommitted work, which only its own clone and cache can "
                 "supply; add --dirty or --head REV to run its scripts on your code as it is now");
    else
        log_info("--repo must be a clone that has the report's commits: `git fetch origin %s %s`",
                 report->head, base_that_ran(report));
}

static int replay_loaded(const struct report *report, const struct replay_request *request,
                         json_t *results)
{
    cleanup_strings struct strings allow = {0};
    cleanup_strings struct strings learned = {0};
    list_each (host, &request->allow)
        strings_add(was_only_learned(*host, report) ? &learned : &allow, *host);
    bool was_merged = report->merge.state == MERGE_TESTED;
    struct project_request wanted = {
        .use = PROJECT_CHANGE,
        .source = {.location = text_or(request->repo, "."),
                   .base.id = base_that_ran(report),
                   .head.id = report->head},
        .operator_files = &request->operator_files,
        .replayed = report,
        .allow = allow,
        .learned = learned,
        /* Nothing in a report can show that its code or its scripts are not a fork's. */
        .from_outsider = true};
    if (replay_is_of_own_code(request)) {
        wanted.source = own_code_source(request, wanted.source.base, was_merged);
        own_code_mention_checks(report);
    }
    cleanup_project struct project project = {0};
    struct error err;
    if (project_open(&project, &wanted, &err) < 0) {
        log_error("%s", err.message);
        if (project.fetch_failed)
            explain_failed_fetch(report, request);
        return err.kind == ERROR_USAGE ? EXIT_USAGE : EXIT_INCOMPLETE;
    }
    name_differences(report, &project);
    if (replay_check_merge(&project, was_merged, request) < 0)
        return EXIT_INCOMPLETE;
    return replay_run(&project, &report->findings, request, results);
}

int replay_report(const struct replay_request *request)
{
    cleanup_report struct report report = {0};
    struct error err;
    if (load(&report, request, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_USAGE;
    }
    cleanup_json json_t *results = replay_results_new(&report.findings);
    return replay_results_deliver(results, request, replay_loaded(&report, request, results));
}
