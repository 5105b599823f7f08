#include "runner/cli/fresh_vm.h"

#include "base/log.h"
#include "runner/console/ending.h"
#include "runner/git/checkout.h"
#include "runner/project/sides.h"

/* The copy of the repository that an unprepared VM starts with. */
struct copy {
    const struct repository *repository;
    struct checkout checkout;
};

static int pack_copy(void *context, struct error *err)
{
    struct copy *copy = context;
    return checkout_pack(&copy->checkout, copy->repository, SIDE_HEAD, CHECKOUT_HISTORY, err);
}

static int start_unprepared(struct box **out, struct sandbox *sandbox, struct copy *copy,
                            struct error *err)
{
    if (!copy->repository)
        return box_start_light(out, sandbox, NULL, err);
    if (drive_begin(&copy->checkout.drive, sandbox, err) < 0)
        return -1;
    return box_start_packing(out, sandbox, copy->checkout.drive, pack_copy, copy, err);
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

static int start_prepared(struct box **out, struct sides *sides, const struct fresh_vm *vm,
                          struct error *err)
{
    const struct step_failure *failure;
    if (sides_prepare(sides, SIDE_HEAD, &failure, err) < 0 || show_failure(vm, failure, err) < 0 ||
        sides_fresh_box(sides, SIDE_HEAD, true, out, err) < 0)
        return -1;
    /* The commands are the user's own, and not a model's. */
    box_set_learned_access(*out, LEARNED_OPEN);
    return 0;
}

int fresh_vm_run(const struct fresh_vm *vm, struct vm_work work, struct error *err)
{
    bool prepares = vm->prepare || vm->automatic;
    cleanup_operator_files struct operator_files files = {0};
    /* The repository's own settings are not read: HEAD may be a stranger's, and must not grant
     * itself hosts. */
    struct project_request request = {.use = prepares ? PROJECT_WHOLE : PROJECT_UNPREPARED,
                                      .source = vm->source,
                                      .operator_files = &files,
                                      .allow = vm->allow,
                                      .automatic = vm->automatic,
                                      .minutes_at_least = COMMAND_SECONDS_MAX / 60.0};
    cleanup_project struct project project = {0};
    if (operator_files_read(&files, &vm->configs, err) < 0 ||
        project_open(&project, &request, err) < 0)
        return -1;
    struct copy copy = {.repository = project.repository};
    struct box *box = NULL;
    bool failed = project_start(&project, &(struct project_start){.skips_check = true}, err) < 0 ||
                  (prepares ? start_prepared(&box, project.sides, vm, err)
                            : start_unprepared(&box, project.sandbox, &copy, err)) < 0 ||
                  work.run(work.context, box, project.repository ? CHECKOUT_FOLDER : NULL, err) < 0;
    box_stop_at(&box);
    checkout_free(&copy.checkout);
    return failed ? cache_explain_space(err) : 0;
}

void fresh_vm_free(struct fresh_vm *vm)
{
    strings_free(&vm->configs);
    strings_free(&vm->allow);
}
