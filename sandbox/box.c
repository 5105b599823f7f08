/* A box's life cycle. A box starts by booting, by restoring the cached snapshot of a booted guest,
 * or by cloning a box that was frozen in this run. Each way ends in wake(), which sends what must
 * differ between VMs and so cannot be in a saved state. */
#include "sandbox/box.h"

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "sandbox/image/image.h"
#include "sandbox/vm/snapshot.h"
#include "sandbox/vm/vmm.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* A box that holds more of the host's memory gives up its file cache when it is frozen. A smaller
 * one keeps it, as its clones then start programs sooner. */
#define FROZEN_CACHE_KEPT_MAX (384 * MIB)

enum { SEED_BYTES = 64 };

struct frozen_box {
    struct sandbox *sandbox;
    struct box_spec spec;
    struct machine_state state;
};

static struct box *box_new(struct sandbox *sandbox, const struct box_spec *spec)
{
    struct box *box = xcalloc(1, sizeof *box);
    box->sandbox = sandbox;
    box->spec = *spec;
    return box;
}

static struct machine_drives drives_of(const struct box_spec *spec)
{
    struct machine_drives drives = {.drive_fd = spec->drive ? drive_fd(spec->drive) : NO_DRIVE,
                                    .layer_count = spec->layer_count};
    for (size_t i = 0; i < WIRE_LAYERS_MAX; i++)
        drives.layer_fds[i] = i < spec->layer_count ? layer_fd(spec->layers[i]) : NO_DRIVE;
    if (spec->drive && drive_lower_fd(spec->drive) >= 0) {
        drives.layer_fds[WIRE_LOWER_DRIVE_SLOT] = drive_lower_fd(spec->drive);
        drives.layer_count = WIRE_LAYERS_MAX;
    }
    return drives;
}

static void put_environment(struct buf *payload, const struct strings *env)
{
    wire_put_list(payload, (const char *const *)env->items, env->count);
}

/* The warm-up runs the image's shell, which for an image that the operator did not build must wait
 * until a command asks for it. */
static bool should_warm_up(const struct machine *machine)
{
    const struct blueprint *blueprint = machine->blueprint;
    return machine->resumed && !blueprint->kvm && blueprint->size.cpus > 1 &&
           image_name_is_valid(blueprint->image.name);
}

/* The note in the reply to WIRE_WAKE is about the image, so every box of a run would repeat it. */
static void warn_once(const char *note)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (*note && !atomic_flag_test_and_set(&warned))
        log_warning("%s", note);
}

/* Gives the guest its network, randomness, time and environment, and if it is `fresh`, its drive
 * and layers. */
static int wake(struct box *box, bool fresh, struct error *err)
{
    const struct box_spec *spec = &box->spec;
    const struct sandbox_options *options = sandbox_options(box->sandbox);
    char seed[SEED_BYTES];
    cleanup_buf struct buf greeting = {.max = GATE_GREETING_MAX};
    if (random_bytes(seed, sizeof seed, err) < 0 ||
        gate_attach(&box->link, &greeting, spec->gate ? spec->gate : sandbox_gate(box->sandbox),
                    box->machine->egress_fd, err) < 0)
        return -1;
    fd_close(&box->machine->egress_fd);

    /* In the order of enum wire_wake_field. */
    cleanup_free char *layers = xasprintf("%zu", fresh ? spec->layer_count : 0);
    cleanup_buf struct buf payload = {.max = WIRE_REQUEST_MAX};
    wire_put(&payload, seed, sizeof seed);
    wire_put_flag(&payload, fresh && spec->drive);
    wire_put_text(&payload, layers);
    wire_put_flag(&payload, options->user == BOX_USER_RUNNER);
    wire_put(&payload, greeting.data, greeting.length);
    put_environment(&payload, &box->machine->blueprint->image.env);
    put_environment(&payload, &spec->env);
    put_environment(&payload, &options->env);
    wire_put_text(&payload, text_or(spec->path, ""));
    wire_put_flag(&payload, should_warm_up(box->machine));
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct box_request request = {
        .type = WIRE_WAKE, .value = now.tv_sec * 1000000000 + now.tv_nsec, .payload = &payload};
    struct reply reply;
    if (box_call_checked(&reply, box, &request, err) < 0)
        return -1;
    warn_once(reply.note);
    return 0;
}

static int start_by_boot(struct box **out, struct sandbox *sandbox, const struct box_spec *spec,
                         struct error *err)
{
    CLEANUP(box_stop_at) struct box *box = box_new(sandbox, spec);
    struct machine_drives drives = drives_of(spec);
    if (machine_boot(&box->machine, sandbox_blueprint(sandbox), &drives, false, err) < 0 ||
        wake(box, true, err) < 0)
        return -1;
    *out = TAKE(box);
    return 0;
}

/* `*suspect` says whether the snapshot may be to blame for a failure. */
static int start_by_restore(struct box **out, bool *suspect, struct sandbox *sandbox,
                            const struct box_spec *spec, bool light, struct error *err)
{
    const struct blueprint *blueprint = sandbox_blueprint(sandbox);
    cleanup_machine_state struct machine_state state = MACHINE_STATE_EMPTY;
    CLEANUP(box_stop_at) struct box *box = box_new(sandbox, spec);
    struct machine_drives drives = drives_of(spec);
    *suspect = false;
    if (snapshot_open(&state, blueprint, err) < 0)
        return -1;
    if ((light ? machine_clone : machine_restore)(&box->machine, blueprint, &state, &drives, err) <
            0 ||
        machine_resume(box->machine, &state, err) < 0 || wake(box, true, err) < 0) {
        *suspect = err->code != ECANCELED && err->code != ENOSPC && err->code != EMFILE;
        return -1;
    }
    *out = TAKE(box);
    return 0;
}

static int start(struct box **out, struct sandbox *sandbox, const struct box_spec *spec, bool light,
                 struct error *err)
{
    const struct blueprint *blueprint = sandbox_blueprint(sandbox);
    if (spec->drive && !drive_is_finished(spec->drive))
        return error_set(err, 0, "its drive is not finished");
    if (!sandbox_options(sandbox)->snapshot)
        return start_by_boot(out, sandbox, spec, err);
    bool suspect;
    if (start_by_restore(out, &suspect, sandbox, spec, light, err) == 0)
        return 0;
    if (!suspect)
        return -1;
    log_warning("making a new snapshot, as the VM did not start from the old: %s", err->message);
    if (snapshot_discard(blueprint, err) < 0)
        return -1;
    return start_by_restore(out, &suspect, sandbox, spec, false, err);
}

int box_start_from(struct box **out, struct sandbox *sandbox, const struct box_spec *spec,
                   enum box_use use, struct error *err)
{
    if (start(out, sandbox, spec, use == BOX_LIGHT, err) == 0)
        return 0;
    error_prepend(err, "start a VM");
    return cache_explain_space(err);
}

int box_start(struct box **out, struct sandbox *sandbox, const struct drive *drive,
              struct error *err)
{
    return box_start_from(out, sandbox, &(struct box_spec){.drive = drive}, BOX_TO_SAVE, err);
}

int box_start_light(struct box **out, struct sandbox *sandbox, const struct drive *drive,
                    struct error *err)
{
    return box_start_from(out, sandbox, &(struct box_spec){.drive = drive}, BOX_LIGHT, err);
}

int box_start_packing(struct box **out, struct sandbox *sandbox, const struct drive *drive,
                      int (*pack)(void *context, struct error *err), void *context,
                      struct error *err)
{
    const struct blueprint *blueprint = sandbox_blueprint(sandbox);
    cleanup_machine_state struct machine_state state = MACHINE_STATE_EMPTY;
    CLEANUP(box_stop_at) struct box *box = box_new(sandbox, &(struct box_spec){.drive = drive});
    struct machine_drives drives = drives_of(&box->spec);
    bool launched = sandbox_options(sandbox)->snapshot && snapshot_find(&state, blueprint) &&
                    machine_clone(&box->machine, blueprint, &state, &drives, err) == 0;
    if (pack(context, err) < 0)
        return -1;
    if (launched && machine_resume(box->machine, &state, err) == 0 && wake(box, true, err) == 0) {
        *out = TAKE(box);
        return 0;
    }
    /* Falls back to the ordinary start. If the failure repeats there, that repairs or reports
     * it. */
    box_stop(TAKE(box));
    return box_start_light(out, sandbox, drive, err);
}

int box_freeze(struct frozen_box **out, struct box *box, struct error *err)
{
    CLEANUP(box_stop_at) struct box *owned = box;
    if (!machine_can_save(box->machine))
        return error_set(err, ENOTSUP, "save this VM");
    CLEANUP(frozen_box_free_at) struct frozen_box *frozen = xmalloc(sizeof *frozen);
    *frozen = (struct frozen_box){box->sandbox, box->spec, MACHINE_STATE_EMPTY};
    cleanup_buf struct buf spare = {.max = WIRE_REPLY_MAX};
    struct box_request sleep = {
        .type = WIRE_SLEEP,
        .value = machine_memory_held(box->machine) > FROZEN_CACHE_KEPT_MAX,
        .rules = {.output_max = spare.max, .on_output = reply_append, .context = &spare},
        .extra_ms = BOX_SYNC_MS};
    struct reply reply;
    if (box_call_checked(&reply, box, &sleep, err) < 0 ||
        machine_save(&frozen->state, box->machine, &spare, err) < 0 || box_check_disk(box, err) < 0)
        return error_wrap(err, "save a VM");
    *out = TAKE(frozen);
    return 0;
}

static int start_copy(struct box **out, const struct frozen_box *frozen, bool light,
                      struct error *err)
{
    CLEANUP(box_stop_at) struct box *box = box_new(frozen->sandbox, &frozen->spec);
    struct machine_drives drives = drives_of(&box->spec);
    if ((light ? machine_clone : machine_restore)(&box->machine, sandbox_blueprint(box->sandbox),
                                                  &frozen->state, &drives, err) < 0 ||
        machine_resume(box->machine, &frozen->state, err) < 0 || wake(box, false, err) < 0) {
        error_prepend(err, "clone a VM");
        return cache_explain_space(err);
    }
    *out = TAKE(box);
    return 0;
}

int box_clone(struct box **out, const struct frozen_box *frozen, struct error *err)
{
    return start_copy(out, frozen, true, err);
}

int box_copy(struct box **out, const struct frozen_box *frozen, struct error *err)
{
    return start_copy(out, frozen, false, err);
}

void frozen_box_free(struct frozen_box *frozen)
{
    machine_state_free(&frozen->state);
    free(frozen);
}

void box_set_learned_access(struct box *box, enum learned_access access)
{
    gate_set_learned_access(box->link, access);
}

bool box_is_lost(const struct box *box)
{
    return box->lost;
}

const char *box_host_fault(const struct box *box)
{
    return box->lost_to_host ? box->loss.message : NULL;
}

void box_stop(struct box *box)
{
    machine_stop_at(&box->machine);
    gate_detach_at(&box->link);
    free(box);
}
