#include "sandbox/box.h"

#include "base/io.h"
#include "base/log.h"
#include "sandbox/image/image.h"
#include "sandbox/vm/snapshot.h"
#include "sandbox/vm/vmm.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

enum { SEED_BYTES = 64 };

struct frozen_box {
    struct sandbox *sandbox;
    const struct drive *drive;
    struct machine_state state;
};

static struct box *box_new(struct sandbox *sandbox, const struct drive *drive)
{
    struct box *box = xcalloc(1, sizeof *box);
    box->sandbox = sandbox;
    box->drive = drive;
    return box;
}

static int drive_of(const struct box *box)
{
    return box->drive ? drive_fd(box->drive) : NO_DRIVE;
}

static void put_environment(struct buf *payload, const struct strings *env)
{
    wire_put_list(payload, (const char *const *)env->items, env->count);
}

/* A rehearsal runs the image's shell, which for an image that the operator did not build must wait
 * until a command asks for it. */
static bool should_rehearse(const struct machine *machine)
{
    const struct blueprint *blueprint = machine->blueprint;
    return machine->resumed && !blueprint->kvm && blueprint->cpus > 1 &&
           image_name_is_valid(blueprint->image.name);
}

/* Gives the guest its network, randomness, time and environment, and if it is `fresh`, its drive.
 */
static int wake(struct box *box, bool fresh, struct error *err)
{
    char seed[SEED_BYTES];
    cleanup_buf struct buf greeting = {.max = GATE_GREETING_MAX};
    if (random_bytes(seed, sizeof seed, err) < 0 ||
        gate_attach(&box->link, &greeting, sandbox_gate(box->sandbox), box->machine->egress_fd,
                    err) < 0)
        return -1;
    fd_close(&box->machine->egress_fd);

    cleanup_buf struct buf payload = {.max = WIRE_REQUEST_MAX};
    wire_put(&payload, seed, sizeof seed);
    wire_put_text(&payload, fresh && box->drive ? BOX_WORK_FOLDER : "");
    wire_put(&payload, greeting.data, greeting.length);
    put_environment(&payload, &box->machine->blueprint->image.env);
    put_environment(&payload, &sandbox_options(box->sandbox)->env);
    wire_put_text(&payload, should_rehearse(box->machine) ? "yes" : "");
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct box_request request = {
        .type = WIRE_WAKE, .value = now.tv_sec * 1000000000 + now.tv_nsec, .payload = &payload};
    struct reply reply;
    return box_order(&reply, box, &request, err);
}

static int start_by_boot(struct box **out, struct sandbox *sandbox, const struct drive *drive,
                         struct error *err)
{
    CLEANUP(box_stop_at) struct box *box = box_new(sandbox, drive);
    if (machine_boot(&box->machine, sandbox_blueprint(sandbox), drive_of(box), false, err) < 0 ||
        wake(box, true, err) < 0)
        return -1;
    *out = TAKE(box);
    return 0;
}

/* `*suspect` says whether the snapshot may be to blame for a failure. */
static int start_by_restore(struct box **out, bool *suspect, struct sandbox *sandbox,
                            const struct drive *drive, bool light, struct error *err)
{
    const struct blueprint *blueprint = sandbox_blueprint(sandbox);
    cleanup_machine_state struct machine_state state = MACHINE_STATE_EMPTY;
    CLEANUP(box_stop_at) struct box *box = box_new(sandbox, drive);
    *suspect = false;
    if (snapshot_open(&state, blueprint, err) < 0)
        return -1;
    if ((light ? machine_clone : machine_restore)(&box->machine, blueprint, &state, drive_of(box),
                                                  err) < 0 ||
        machine_resume(box->machine, &state, err) < 0 || wake(box, true, err) < 0) {
        *suspect = err->code != ECANCELED && err->code != ENOSPC && err->code != EMFILE;
        return -1;
    }
    *out = TAKE(box);
    return 0;
}

static bool uses_snapshots(const struct sandbox *sandbox)
{
    return sandbox_options(sandbox)->snapshot && sandbox_blueprint(sandbox)->vmm->save;
}

static int start(struct box **out, struct sandbox *sandbox, const struct drive *drive, bool light,
                 struct error *err)
{
    const struct blueprint *blueprint = sandbox_blueprint(sandbox);
    if (drive && !drive_is_finished(drive))
        return error_set(err, 0, "its drive is not finished");
    if (!uses_snapshots(sandbox))
        return start_by_boot(out, sandbox, drive, err);
    bool suspect;
    if (start_by_restore(out, &suspect, sandbox, drive, light, err) == 0)
        return 0;
    if (!suspect)
        return -1;
    log_warning("making a new snapshot, as the VM did not start from the old: %s", err->message);
    if (snapshot_discard(blueprint, err) < 0)
        return -1;
    return start_by_restore(out, &suspect, sandbox, drive, false, err);
}

int box_start(struct box **out, struct sandbox *sandbox, const struct drive *drive,
              struct error *err)
{
    return start(out, sandbox, drive, false, err) < 0 ? error_wrap(err, "start a VM") : 0;
}

int box_start_light(struct box **out, struct sandbox *sandbox, const struct drive *drive,
                    struct error *err)
{
    return start(out, sandbox, drive, true, err) < 0 ? error_wrap(err, "start a VM") : 0;
}

int box_start_packing(struct box **out, struct sandbox *sandbox, const struct drive *drive,
                      int (*pack)(void *context, struct error *err), void *context,
                      struct error *err)
{
    const struct blueprint *blueprint = sandbox_blueprint(sandbox);
    cleanup_machine_state struct machine_state state = MACHINE_STATE_EMPTY;
    CLEANUP(box_stop_at) struct box *box = box_new(sandbox, drive);
    bool launched = uses_snapshots(sandbox) && snapshot_find(&state, blueprint) &&
                    machine_clone(&box->machine, blueprint, &state, drive_fd(drive), err) == 0;
    if (pack(context, err) < 0)
        return -1;
    if (launched && machine_resume(box->machine, &state, err) == 0 && wake(box, true, err) == 0) {
        *out = TAKE(box);
        return 0;
    }
    /* The usual way meets any failure again, and mends or explains it. */
    box_stop(TAKE(box));
    return box_start_light(out, sandbox, drive, err);
}

int box_freeze(struct frozen_box **out, struct box *box, struct error *err)
{
    CLEANUP(box_stop_at) struct box *owned = box;
    if (!machine_can_save(box->machine))
        return error_set(err, ENOTSUP, "save this VM");
    CLEANUP(frozen_box_free_at) struct frozen_box *frozen = xmalloc(sizeof *frozen);
    *frozen = (struct frozen_box){box->sandbox, box->drive, MACHINE_STATE_EMPTY};
    struct reply reply;
    if (box_order(&reply, box, &(struct box_request){.type = WIRE_SLEEP}, err) < 0 ||
        machine_save(&frozen->state, box->machine, err) < 0)
        return error_wrap(err, "save a VM");
    *out = TAKE(frozen);
    return 0;
}

int box_clone(struct box **out, const struct frozen_box *frozen, struct error *err)
{
    CLEANUP(box_stop_at) struct box *box = box_new(frozen->sandbox, frozen->drive);
    if (machine_clone(&box->machine, sandbox_blueprint(box->sandbox), &frozen->state, drive_of(box),
                      err) < 0 ||
        machine_resume(box->machine, &frozen->state, err) < 0 || wake(box, false, err) < 0)
        return error_wrap(err, "clone a VM");
    *out = TAKE(box);
    return 0;
}

void frozen_box_free(struct frozen_box *frozen)
{
    machine_state_free(&frozen->state);
    free(frozen);
}

bool box_is_lost(const struct box *box)
{
    return box->lost;
}

void box_stop(struct box *box)
{
    machine_stop_at(&box->machine);
    gate_detach_at(&box->link);
    free(box);
}
