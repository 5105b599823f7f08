/* This VM's gate allows any public host, and whatever it reaches is then open to the pull request's
 * code. So nothing of the pull request may be here: the script comes from our own rules, the files
 * and the tools' versions from the default branch, and the script runs none of their code. What it
 * downloads is thrown away. */
#include "runner/environment/hosts.h"

#include "base/text.h"
#include "runner/environment/inputs.h"
#include "sandbox/layer.h"

#include <string.h>

#define NOTE_MAX (64 * KIB)

/* `note` is a cached layer's note (sandbox/layer.h), with one `network.allow` entry a line. */
static void add_hosts(struct strings *hosts, const char *note)
{
    while (*note) {
        size_t length = strcspn(note, "\n");
        cleanup_free char *host = xstrndup(note, length);
        if (!strings_contain(hosts, host))
            strings_add(hosts, host);
        note += length + (note[length] == '\n');
    }
    list_sort(hosts, text_compare_at);
}

static int download_once(struct step_trace *trace, struct step_failure *failure,
                         const struct step_context *context, const struct inputs *inputs,
                         struct box_spec spec, struct error *err)
{
    CLEANUP(drive_close_at) struct drive *drive = NULL;
    CLEANUP(box_stop_at) struct box *box = NULL;
    struct step step = {"download", TREE_TRUSTED,       inputs->steps->run,
                        NULL,       inputs->steps->dir, true};
    if (inputs_pack(&drive, inputs, context->sandbox, err) < 0 ||
        step_open_gate(&spec.gate, context, err) < 0)
        return -1;
    spec.drive = drive;
    if (box_start_from(&box, context->sandbox, &spec, BOX_LIGHT, err) < 0 ||
        step_make_folder(box, step.dir, err) < 0)
        return -1;
    return step_run(context, box, &step, failure, trace, err);
}

int hosts_learn(struct strings *hosts, struct step_failure *failure,
                const struct step_context *context, const struct install_setting *download,
                const struct box_spec *tools, struct error *err)
{
    cleanup_inputs struct inputs inputs = {.repository = context->repository,
                                           .tree = TREE_TRUSTED,
                                           .steps = download,
                                           .step_count = 1};
    if (inputs_find(&inputs, err) < 0)
        return error_wrap(err, "learn the hosts");
    struct layer_request request = {
        step_key(context, "hosts", &inputs.digest, tools, &context->settings->sandbox.network),
        tools, "download", context->deadline};
    CLEANUP(layer_close_at) struct layer *layer = NULL;
    if (layer_open(&layer, context->sandbox, &request, err) < 0)
        return -1;
    if (layer_is_ready(layer)) {
        add_hosts(hosts, layer_note(layer));
        return 0;
    }
    cleanup_step_trace struct step_trace trace = {0};
    if (download_once(&trace, failure, context, &inputs, *tools, err) < 0)
        return -1;
    cleanup_strings struct strings answered = {0};
    cleanup_buf struct buf note = {.max = NOTE_MAX};
    network_log_hosts(&answered, &trace.network);
    list_each (host, &answered)
        buf_printf(&note, "%s\n", *host);
    add_hosts(hosts, buf_text(&note));
    if (failure->step || !step_trace_is_cacheable(&trace, "the list of hosts"))
        return 0;
    return layer_save_note(layer, buf_text(&note), err);
}
