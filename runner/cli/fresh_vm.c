#include "runner/cli/fresh_vm.h"

#include "base/log.h"
#include "runner/config/operator.h"
#include "runner/config/secrets.h"
#include "runner/console/ending.h"
#include "runner/environment/disk_space.h"
#include "runner/git/checkout.h"
#include "runner/workbench/workbench.h"

#define FETCH_MS (30 * MINUTE_MS)

/* The repository's own file is not read: HEAD may be a stranger's, and must not grant itself hosts.
 */
static int choose_settings(struct settings *settings, const struct fresh_vm *vm, struct error *err)
{
    if (settings_from_operator(settings, &vm->configs, err) < 0 ||
        credentials_load_and_warn(settings, false, err) < 0)
        return -1;
    settings->automatic |= vm->automatic;
    return settings_allow_hosts(settings, &vm->allow, err);
}

/* The copy of the repository that the work starts in. */
struct copy {
    const struct git_source *source;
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
    return repository_open(&copy->repository, copy->source, copy->workdir, deadline_in(FETCH_MS),
                           err);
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
    if (!copy->source->location)
        return box_start_light(out, sandbox, NULL, err);
    if (drive_begin(&copy->checkout.drive, sandbox, err) < 0)
        return -1;
    return box_start_packing(out, sandbox, copy->checkout.drive, pack_copy, copy, err);
}

static int run_unprepared(const struct fresh_vm *vm, struct vm_work work,
                          const struct settings *settings, const struct workdir *workdir,
                          struct error *err)
{
    CLEANUP(sandbox_close_at) struct sandbox *sandbox = NULL;
    CLEANUP(copy_free) struct copy copy = {.source = &vm->source, .workdir = workdir};
    CLEANUP(box_stop_at) struct box *box = NULL;
    if (sandbox_open(&sandbox, &settings->sandbox, workdir, err) < 0 ||
        start_box(&box, sandbox, &copy, err) < 0)
        return -1;
    return work.run(work.context, box, vm->source.location ? CHECKOUT_FOLDER : NULL, err);
}

/* As in a review, the work goes on after a step that was only detected. */
static int show_failure(const struct fresh_vm *vm, const struct step_failure *failure,
                        struct error *err)
{
    if (!failure->step)
        return 0;
    log_output(failure->output);
    error_format(err, 0, "%s failed: %s", failure->step, failure->remedy);
    if (!failure->detected && !vm->ignores_failed_step)
        return -1;
    log_warning("%s", err->message);
    return 0;
}

static int run_on_workbench(const struct fresh_vm *vm, struct vm_work work,
                            const struct workbench_inputs *inputs, struct error *err)
{
    CLEANUP(workbench_free_at) struct workbench *workbench = workbench_new(inputs);
    CLEANUP(box_stop_at) struct box *box = NULL;
    const struct step_failure *failure;
    if (workbench_prepare(workbench, SIDE_HEAD, &failure, err) < 0 ||
        show_failure(vm, failure, err) < 0 ||
        workbench_fresh_box(workbench, SIDE_HEAD, true, &box, err) < 0)
        return -1;
    /* The commands are the user's own, and not a model's. */
    box_allow_learned_hosts(box, true);
    return work.run(work.context, box, CHECKOUT_FOLDER, err);
}

static int run_prepared(const struct fresh_vm *vm, struct vm_work work, struct settings *settings,
                        const struct workdir *workdir, struct error *err)
{
    CLEANUP(copy_free) struct copy copy = {.source = &vm->source, .workdir = workdir};
    cleanup_recipe struct recipe recipe = {0};
    CLEANUP(sandbox_close_at) struct sandbox *sandbox = NULL;
    if (open_copy(&copy, err) < 0 ||
        recipe_make(&recipe, settings, copy.repository, NULL, err) < 0 ||
        recipe_open_sandbox(&sandbox, &recipe, settings, workdir, err) < 0)
        return -1;
    struct ledger ledger = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct workbench_inputs inputs = {sandbox,  copy.repository,
                                      settings, &recipe,
                                      &ledger,  deadline_in(COMMAND_SECONDS_MAX * SECOND_MS)};
    int result = run_on_workbench(vm, work, &inputs, err);
    cleanup_report struct report discarded = {0};
    ledger_close(&ledger, &discarded);
    return result;
}

int fresh_vm_run(const struct fresh_vm *vm, struct vm_work work, struct error *err)
{
    cleanup_settings struct settings settings;
    settings_init(&settings);
    cleanup_workdir struct workdir workdir = {0};
    if (choose_settings(&settings, vm, err) < 0 || disk_space_open_workdir(&workdir, err) < 0)
        return -1;
    int result = vm->prepare || vm->automatic ? run_prepared(vm, work, &settings, &workdir, err)
                                              : run_unprepared(vm, work, &settings, &workdir, err);
    return result < 0 ? cache_explain_space(err) : 0;
}

void fresh_vm_free(struct fresh_vm *vm)
{
    strings_free(&vm->configs);
    strings_free(&vm->allow);
}
