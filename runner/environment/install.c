/* A pull request's code runs here, and its result is cached. That is safe because the key covers
 * everything that the step can read: a run gets this layer only if it would have run the same
 * script on the same bytes, with the same layers below and the same network. */
#include "runner/environment/install.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/environment/inputs.h"

#include <errno.h>
#include <stdlib.h>

struct installed {
    struct digest key;
    const struct layer *below; /* the uppermost, or NULL */
    struct layer *layer;       /* NULL if the VM was lost */
    struct step_failure failure;
};

static int build(struct installed *out, struct layer *layer, struct box_spec spec,
                 const struct inputs *inputs, const struct step_context *context,
                 const struct install_request *request, struct error *err)
{
    CLEANUP(drive_close_at) struct drive *drive = NULL;
    CLEANUP(box_stop_at) struct box *box = NULL;
    cleanup_step_trace struct step_trace trace = {0};
    if (inputs_pack(&drive, inputs, context->sandbox, err) < 0)
        return -1;
    spec.drive = drive;
    if (step_start_box(&box, context, &spec, BOX_TO_SAVE, err) < 0)
        return -1;
    for (size_t i = 0; i < request->count && !step_failure_stops(&out->failure); i++) {
        const struct install_setting *setting = &request->steps[i];
        struct step step = {"install", request->tree, setting->run,
                            NULL,      setting->dir,  request->detected};

        if (step_make_folder(box, setting->dir, err) < 0 ||
            step_run(context, box, &step, &out->failure, &trace, err) < 0)
            return -1;
    }
    if (box_is_lost(box))
        return 0;
    bool cacheable = !out->failure.step && step_trace_is_cacheable(&trace, "install");
    return layer_save(layer, TAKE(box), "", cacheable ? LAYER_CACHED : LAYER_FOR_THIS_RUN, err);
}

static int open_layer(struct installed *out, const struct box_spec *spec,
                      const struct inputs *inputs, const struct step_context *context,
                      const struct install_request *request, struct error *err)
{
    struct layer_request wanted = {out->key, spec, "install", context->deadline};
    CLEANUP(layer_close_at) struct layer *layer = NULL;
    if (layer_open(&layer, context->sandbox, &wanted, err) < 0)
        return -1;
    if (layer_is_ready(layer))
        log_info("install on the %s: from the cache", step_place(request->tree));
    for (int attempt = 0; attempt < LOST_VM_ATTEMPTS && !layer_is_ready(layer); attempt++) {
        step_failure_free(&out->failure);
        if (build(out, layer, *spec, inputs, context, request, err) < 0)
            return -1;
    }
    if (layer_is_ready(layer))
        out->layer = TAKE(layer);
    return 0;
}

static const struct installed *find_installed(const struct installs *installs,
                                              const struct installed *wanted)
{
    list_each (known, installs)
        if (known->below == wanted->below && text_equal(known->key.hex, wanted->key.hex))
            return known;
    return NULL;
}

/* The pull request chooses the files' sizes, so this fails the step and not the review. */
static void refuse_inputs(struct step_failure *failure, const struct install_request *request,
                          struct error *why)
{
    char remedy[] = "list fewer files for `install`, or move the command to `setup`";
    step_failure_keep(failure, &(struct step_failure){"install", request->detected, NO_VALUE,
                                                      why->message, remedy, remedy});
}

int install_add(struct box_spec *spec, struct step_failure *failure, struct installs *installs,
                const struct step_context *context, const struct install_request *request,
                struct error *err)
{
    cleanup_inputs struct inputs inputs = {.repository = context->repository,
                                           .tree = request->tree,
                                           .steps = request->steps,
                                           .step_count = request->count};
    if (inputs_find(&inputs, err) < 0) {
        if (err->code != EFBIG)
            return error_wrap(err, "install");
        refuse_inputs(failure, request, err);
        return 0;
    }
    struct installed wanted = {
        .key = step_key(context, "install", &inputs.digest, spec, request->policy),
        .below = spec->layer_count ? spec->layers[spec->layer_count - 1] : NULL};
    const struct installed *found = find_installed(installs, &wanted);
    if (!found) {
        if (open_layer(&wanted, spec, &inputs, context, request, err) < 0) {
            step_failure_free(&wanted.failure);
            return error_wrap(err, "install");
        }
        *list_add(installs) = wanted;
        found = &wanted;
    }
    step_failure_keep(failure, &found->failure);
    if (found->layer)
        spec->layers[spec->layer_count++] = found->layer;
    return 0;
}

void installs_free(struct installs *installs)
{
    list_each (installed, installs) {
        layer_close_at(&installed->layer);
        step_failure_free(&installed->failure);
    }
    free(installs->items);
}
