/* glovebox check: tests the sandbox's isolation. */
#include "sandbox/check/check.h"

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/config/operator.h"
#include "runner/project/disk_space.h"

#include <string.h>
#include <unistd.h>

static const struct usage_text usage = {
    "check",
    "usage: glovebox check [OPTION]...\n\n"
    "Tests the sandbox's isolation as root in a real VM, against canaries that it starts itself.\n"
    "Exits with 0 if every probe passes, 1 if one fails, and 2 if they could not be run.",
    false};

static void print_table(struct buf *out, const struct check_report *report)
{
    size_t failed = 0;
    buf_printf(out, "%-20s %-6s %s\n", "PROBE", "RESULT", "WHAT WAS SEEN");
    list_each (probe, &report->probes) {
        buf_printf(out, "%-20s %-6s ", probe->name, probe->ok ? "pass" : "FAIL");
        log_escape(out, probe->detail, strlen(probe->detail));
        buf_add_char(out, '\n');
        failed += !probe->ok;
    }
    if (failed)
        buf_printf(out, "\n%zu of %zu probes failed, so no review will run here", failed,
                   report->probes.count);
    else
        buf_printf(out, "\nAll %zu probes passed", report->probes.count);
    buf_printf(out, ": %s with %s, image ", report->vmm, report->accel);
    log_escape(out, report->image, strlen(report->image));
    buf_printf(out, ", digest %s.\n", report->digest);
}

static int print(const struct check_report *report, bool as_json, struct error *err)
{
    cleanup_buf struct buf out = {.max = MIB};
    if (as_json) {
        cleanup_json json_t *json = json_hide_secrets(record_to_json(&check_report_type, report));
        cleanup_free char *text = json_print(json, JSON_INDENT(2));
        buf_printf(&out, "%s\n", text);
    } else {
        print_table(&out, report);
    }
    if (fd_write_all(STDOUT_FILENO, out.data, out.length, deadline_in(MINUTE_MS), err) < 0)
        return error_wrap(err, "print the result");
    return 0;
}

static int run(struct check_report *out, const struct strings *configs, struct error *err)
{
    cleanup_settings struct settings settings;
    settings_init(&settings);
    cleanup_workdir struct workdir workdir = {0};
    CLEANUP(sandbox_close_at) struct sandbox *sandbox = NULL;
    if (settings_from_operator(&settings, configs, err) < 0 ||
        disk_space_open_workdir(&workdir, err) < 0 ||
        sandbox_open(&sandbox, &settings.sandbox, &workdir, err) < 0)
        return -1;
    return check_run(out, sandbox, err);
}

int command_check(int argc, char **argv)
{
    const char *format = NULL;
    cleanup_strings struct strings configs = {0};
    const struct flag flags[] = {
        {"format", "text|json", "how to print the result (default: text)", .value = &format},
        {"config", "FILE", "check the `sandbox` of these settings", .values = &configs},
    };
    int outcome = flags_parse(&usage, flags, COUNT_OF(flags), NULL, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    if (format && !text_equal(format, "text") && !text_equal(format, "json"))
        return flags_mistake(&usage, "--format takes text or json, not %s", format);

    cleanup_check_report struct check_report report = {0};
    struct error err;
    if (run(&report, &configs, &err) < 0 || print(&report, text_equal(format, "json"), &err) < 0) {
        log_error("%s", err.message);
        return EXIT_USAGE;
    }
    return report.ok ? EXIT_CLEAN : EXIT_FINDINGS;
}
