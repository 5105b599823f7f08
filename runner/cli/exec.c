/* glovebox exec: one command in the sandbox. */
#include "base/io.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/config/settings.h"
#include "runner/git/checkout.h"
#include "runner/workbench/workbench.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

#define FETCH_MS (30 * MINUTE_MS)

enum { EXIT_TIMED_OUT = 124, EXIT_OURS = 125, EXIT_BY_SIGNAL = 128, TIMEOUT_SECONDS_MAX = 86400 };

static const struct usage_text usage = {
    "exec",
    "usage: glovebox exec [OPTION]... -- COMMAND [ARGUMENT]...\n\n"
    "Runs one command in a fresh VM, and passes on its output and exit code.\n"
    "124 means that it timed out, and 125 that Glovebox itself failed.",
    true};

struct exec {
    const char *location;
    const char *config;
    bool automatic;
    bool prepare;
    struct strings allow;
    struct strings command;
    int64_t timeout_seconds;
    bool output_failed;
    struct error output_failure;
};

static void exec_free(struct exec *exec)
{
    strings_free(&exec->allow);
    strings_free(&exec->command);
}

/* In pieces that a ready pipe takes at once, so that a reader who stalls cannot block a signal. */
static void pass_on(void *context, int stream, const char *bytes, size_t length)
{
    struct exec *exec = context;
    struct deadline deadline = deadline_in(exec->timeout_seconds * SECOND_MS);
    for (size_t done = 0; done < length && !exec->output_failed; done += PIPE_BUF) {
        exec->output_failed = wait_for_fd(stream, POLLOUT, deadline, &exec->output_failure) < 0 ||
                              fd_write_all(stream, bytes + done, SMALLER(length - done, PIPE_BUF),
                                           deadline, &exec->output_failure) < 0;
        if (exec->output_failed && !cancelled())
            raise(SIGHUP);
    }
}

/* The repository's own file is not read: HEAD may be a stranger's, and must not grant itself hosts.
 */
static int choose_settings(struct settings *settings, const struct exec *exec, struct error *err)
{
    if (exec->config && settings_apply_file(settings, exec->config, err) < 0)
        return -1;
    settings->automatic |= exec->automatic;
    return settings_allow_hosts(settings, &exec->allow, err);
}

static int conclude(const struct box_result *result, const struct exec *exec)
{
    list_each (record, &result->network) {
        if (record->allowed)
            continue;
        cleanup_free char *remedy = network_remedy(record);
        log_warning("refused %s:%" PRId64 " (%s): %s", record->host, record->port,
                    text_or(record->reason, "no reason"), remedy);
    }
    if (result->ending == BOX_LOST) {
        log_error("%s", result->note);
        return EXIT_OURS;
    }
    if (result->note)
        log_warning("%s", result->note);
    if (result->ending == BOX_EXITED)
        return result->exit_code;
    log_error("the command was ended after %" PRId64 " s", exec->timeout_seconds);
    return EXIT_TIMED_OUT;
}

/* The copy of --repo that the command starts in. */
struct copy {
    const char *location; /* or NULL */
    const struct workdir *workdir;
    struct repository *repository;
    struct checkout checkout;
};

static void copy_free(struct copy *copy)
{
    checkout_free(&copy->checkout);
    repository_close_at(&copy->repository);
}

static int open_copy(struct copy *copy, struct error *err)
{
    struct git_source source = {.location = copy->location, .head.ref = "HEAD"};
    return repository_open(&copy->repository, &source, copy->workdir, deadline_in(FETCH_MS), err);
}

static int pack_copy(void *context, struct error *err)
{
    struct copy *copy = context;
    if (open_copy(copy, err) < 0)
        return -1;
    return checkout_pack(&copy->checkout, copy->repository, SIDE_HEAD, CHECKOUT_HISTORY, err);
}

static int start_box(struct box **out, struct sandbox *sandbox, struct copy *copy,
                     struct error *err)
{
    if (!copy->location)
        return box_start_light(out, sandbox, NULL, err);
    if (drive_begin(&copy->checkout.drive, sandbox, err) < 0)
        return -1;
    return box_start_packing(out, sandbox, copy->checkout.drive, pack_copy, copy, err);
}

static int run_in(struct box *box, struct box_result *out, struct exec *exec, struct error *err)
{
    *list_add(&exec->command) = NULL;
    struct box_command command = {.argv = (const char *const *)exec->command.items,
                                  .folder = exec->location ? CHECKOUT_FOLDER : NULL,
                                  .timeout_ms = exec->timeout_seconds * SECOND_MS,
                                  .on_output = pass_on,
                                  .context = exec};
    return box_run(box, &command, out, err);
}

static int run_bare(struct box_result *out, struct exec *exec, const struct settings *settings,
                    const struct workdir *workdir, struct error *err)
{
    CLEANUP(sandbox_close_at) struct sandbox *sandbox = NULL;
    CLEANUP(copy_free) struct copy copy = {.location = exec->location, .workdir = workdir};
    CLEANUP(box_stop_at) struct box *box = NULL;
    if (sandbox_open(&sandbox, &settings->sandbox, workdir, err) < 0 ||
        start_box(&box, sandbox, &copy, err) < 0)
        return -1;
    return run_in(box, out, exec, err);
}

/* As in a review, the work goes on after a step that was only detected. */
static int show_failure(const struct step_failure *failure, struct error *err)
{
    if (!failure->step)
        return 0;
    log_output(failure->output);
    error_format(err, 0, "%s failed: %s", failure->step, failure->remedy);
    if (failure->detected)
        log_warning("%s", err->message);
    return failure->detected ? 0 : -1;
}

static int run_on_workbench(struct box_result *out, struct exec *exec,
                            const struct workbench_inputs *inputs, struct error *err)
{
    CLEANUP(workbench_free_at) struct workbench *workbench = workbench_new(inputs);
    CLEANUP(box_stop_at) struct box *box = NULL;
    const struct step_failure *failure;
    if (workbench_prepare(workbench, SIDE_HEAD, &failure, err) < 0 ||
        show_failure(failure, err) < 0 ||
        workbench_fresh_box(workbench, SIDE_HEAD, true, &box, err) < 0)
        return -1;
    return run_in(box, out, exec, err);
}

static int run_prepared(struct box_result *out, struct exec *exec, struct settings *settings,
                        const struct workdir *workdir, struct error *err)
{
    CLEANUP(copy_free) struct copy copy = {.location = exec->location, .workdir = workdir};
    cleanup_recipe struct recipe recipe = {0};
    CLEANUP(sandbox_close_at) struct sandbox *sandbox = NULL;
    if (open_copy(&copy, err) < 0 ||
        recipe_make(&recipe, settings, copy.repository, NULL, err) < 0 ||
        recipe_open_sandbox(&sandbox, &recipe, settings, workdir, err) < 0)
        return -1;
    struct ledger ledger = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct workbench_inputs inputs = {sandbox,  copy.repository,
                                      settings, &recipe,
                                      &ledger,  deadline_in(TIMEOUT_SECONDS_MAX * SECOND_MS)};
    int result = run_on_workbench(out, exec, &inputs, err);
    cleanup_report struct report discarded = {0};
    ledger_close(&ledger, &discarded);
    return result;
}

static int run(struct box_result *out, struct exec *exec, struct error *err)
{
    cleanup_settings struct settings settings;
    settings_init(&settings);
    cleanup_workdir struct workdir workdir = {0};
    if (choose_settings(&settings, exec, err) < 0 || workdir_open(&workdir, err) < 0)
        return -1;
    return exec->prepare ? run_prepared(out, exec, &settings, &workdir, err)
                         : run_bare(out, exec, &settings, &workdir, err);
}

static int parse(struct exec *exec, int argc, char **argv)
{
    const char *timeout = NULL;
    const struct flag flags[] = {
        {"repo", "DIR|URL", "start in a copy of this repository's HEAD", .value = &exec->location},
        {"config", "FILE", "take `sandbox`, `network`, `user` and `env` from these settings",
         .value = &exec->config},
        {"prepare", NULL, "first run --config's tools, install, setup and build",
         .on = &exec->prepare},
        {"auto", NULL, "--prepare, with detected steps; trusts HEAD to name hosts",
         .on = &exec->automatic},
        {"allow", "HOST", "allow downloads from this host; may repeat", .values = &exec->allow},
        {"timeout", "SECONDS", "end the command after this long (default: a day)",
         .value = &timeout},
    };
    int outcome = flags_parse(&usage, flags, COUNT_OF(flags), &exec->command, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    exec->prepare |= exec->automatic;
    if (exec->prepare && !exec->location)
        return flags_mistake(&usage, "--prepare and --auto need --repo");
    if (timeout && !text_to_integer(&exec->timeout_seconds, timeout, 1, TIMEOUT_SECONDS_MAX))
        return flags_mistake(&usage, "--timeout takes seconds from 1 to %d", TIMEOUT_SECONDS_MAX);
    return exec->command.count ? FLAGS_PROCEED : flags_mistake(&usage, "give a command after --");
}

int command_exec(int argc, char **argv)
{
    CLEANUP(exec_free) struct exec exec = {.timeout_seconds = TIMEOUT_SECONDS_MAX};
    int outcome = parse(&exec, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome == EXIT_CLEAN ? EXIT_CLEAN : EXIT_OURS;

    cleanup_box_result struct box_result result = {0};
    struct error err;
    bool ran = run(&result, &exec, &err) == 0;
    if (exec.output_failed && exec.output_failure.code == EPIPE)
        return EXIT_BY_SIGNAL + SIGPIPE;
    if (exec.output_failed && exec.output_failure.code != ECANCELED) {
        log_error("pass on the command's output: %s", exec.output_failure.message);
        return EXIT_OURS;
    }
    if (cancel_signal())
        return EXIT_BY_SIGNAL + cancel_signal();
    if (ran)
        return conclude(&result, &exec);
    log_error("%s", err.message);
    return EXIT_OURS;
}
