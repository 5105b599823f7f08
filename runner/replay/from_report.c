/* Replaying a report file, which brings the guest's settings with it. */
#include "base/log.h"
#include "base/text.h"
#include "runner/common/exit_code.h"
#include "runner/environment/disk_space.h"
#include "runner/replay/run.h"

#include <string.h>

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

/* The scripts get no more than they had in the review, so an --allow for a host that it only
 * learned opens that host to the steps alone. The report can only narrow the network in this way.
 */
static void keep_learned_hosts_apart(struct network_policy *network, size_t first_flag,
                                     const struct report *report)
{
    cleanup_strings struct strings written = {0};
    const json_t *listed = json_at(report->config, "network.allow");
    for (size_t i = 0; i < json_array_size(listed); i++)
        strings_add(&written, text_or(json_string_value(json_array_get(listed, i)), ""));
    size_t kept = first_flag;
    for (size_t i = first_flag; i < network->allow.count; i++) {
        char *host = network->allow.items[i];
        if (strings_contain(&report->environment.hosts, host) && !strings_contain(&written, host))
            *list_add(&network->learned) = host;
        else
            network->allow.items[kept++] = host;
    }
    network->allow.count = kept;
}

static int choose_settings(struct replay_setup *setup, const struct report *report,
                           const struct replay_request *request, struct error *err)
{
    static const char *const guest_only[] = {"user", "env", "setup", "build"};
    struct settings *settings = &setup->settings;
    struct network_policy *network = &settings->sandbox.network;
    cleanup_json json_t *taken = json_object();
    for (size_t i = 0; i < COUNT_OF(guest_only); i++)
        if (json_at(report->config, guest_only[i]))
            json_object_set(taken, guest_only[i], json_at(report->config, guest_only[i]));
    /* From a URL, a report could have this machine fetch submodules from hosts of its choice. */
    if (json_at(report->config, "git") && !location_is_url(text_or(request->repo, ".")))
        json_object_set(taken, "git", json_at(report->config, "git"));
    cleanup_free char *text = json_print(taken, JSON_INDENT(1));
    if (settings_apply_defaults(settings, &request->operator_files, err) < 0)
        return -1;
    /* The report has each side's own versions, which already include the default ones. */
    tool_versions_free(&settings->tools);
    if (settings_apply(settings, "the report's config", text, strlen(text), SETTINGS_REPOSITORY,
                       err) < 0 ||
        replay_apply_options(setup, request, err) < 0)
        return -1;
    keep_learned_hosts_apart(network, network->allow.count - request->allow.count, report);
    const char *image = json_text_at(report->config, "sandbox.image");
    if (image && !text_equal(image, settings->sandbox.image))
        log_warning("the review used the image %s; to use it here, name it in a --config file",
                    image);
    if (network->allow.count + network->learned.count == 0)
        suggest_hosts(report);
    return 0;
}

static int load(struct report *out, const struct replay_request *request, struct error *err)
{
    if (report_load(out, request->report_path, err) < 0)
        return -1;
    if (!object_id_is_valid(out->base) || !object_id_is_valid(out->head))
        return error_set(err, 0,
                         "the report names no base and head commits, so it has nothing to replay");
    return replay_choose_findings(&out->findings, request, "the report", err);
}

int replay_report(const struct replay_request *request)
{
    cleanup_report struct report report = {0};
    /* Nothing in a report can show that its code is not a fork's. */
    CLEANUP(replay_setup_free) struct replay_setup setup = {.from_outsider = true};
    settings_init(&setup.settings);
    struct error err;
    if (load(&report, request, &err) < 0 || choose_settings(&setup, &report, request, &err) < 0 ||
        recipe_from_report(&setup.recipe, &report.environment, &setup.settings, &err) < 0 ||
        disk_space_open_workdir(&setup.workdir, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_USAGE;
    }
    setup.deadline = deadline_in((int64_t)(setup.settings.budget.minutes * (double)MINUTE_MS));
    struct git_source source = {
        .location = text_or(request->repo, "."), .base.id = report.base, .head.id = report.head};
    if (repository_open(&setup.repository, &source, &setup.workdir, setup.deadline, &err) < 0 ||
        replay_load_change(&setup, &err) < 0) {
        log_error("%s", err.message);
        log_info("--repo must be a clone that has the report's commits: `git fetch origin %s`",
                 report.head);
        return err.kind == ERROR_USAGE ? EXIT_USAGE : EXIT_INCOMPLETE;
    }
    return replay_run(&setup, &report.findings, request);
}
