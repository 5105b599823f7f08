/* Firecracker 1.16. Its files are descriptors of ours, which it opens again as /proc/self/fd/N. A
 * snapshot records those paths, so a restored machine gets whatever files we put at the numbers.
 *
 * It has no serial ports for our streams and takes no socket as a descriptor. So it listens on two
 * Unix sockets in its working folder, for its API and for vsock, and we connect: it never needs
 * connect(2), even while a clone's untrusted guest already runs. Then we remove the folder. A
 * machine that may be saved keeps its one API connection, as QEMU keeps its monitor.
 *
 * The guest's memory is private to the process. To save it, Firecracker writes the pages that have
 * changed into the machine's memory file, which holds what the machine started from. */
#include "base/io.h"
#include "base/json.h"
#include "sandbox/image/vmlinux.h"
#include "sandbox/jail/jail.h"
#include "sandbox/jail/supervisor.h"
#include "sandbox/vm/files.h"
#include "sandbox/vm/firecracker_api.h"
#include "sandbox/vm/firecracker_sockets.h"
#include "sandbox/vm/vmm.h"
#include "sandbox/wire/reply.h"

#include <errno.h>
#include <stdlib.h>

/* The guest reads a device's size only at boot. So the placeholder for an absent drive is larger
 * than any real drive that may replace it after a restore. */
#define EMPTY_DRIVE_BYTES ((int64_t)(MIB * MIB))
#define RESUME_WAIT_MS (2 * MINUTE_MS)

enum { GUEST_CID = 3 };

/* Firecracker's descriptors. */
enum {
    FD_CONFIG = 3,
    FD_KERNEL,
    FD_INITRAMFS,
    FD_DEVICES, /* the devices' state, to load or to save */
    FD_MEMORY_TO_LOAD,
    FD_MEMORY_TO_SAVE,
    FD_IMAGE,
    FD_DRIVE,
    FD_DISK,
    FD_LAYERS,
    FD_COUNT = FD_LAYERS + WIRE_LAYERS_MAX
};

struct firecracker {
    char *folder; /* of its sockets, until we are connected */
    struct supervisor *supervisor;
    struct firecracker_api *api; /* while it may be needed */
    int devices_fd;
};

static json_t *path_of(int fd)
{
    return json_sprintf("/proc/self/fd/%d", fd);
}

static json_t *drive(const char *name, int fd, bool read_only)
{
    return json_pack("{s:s, s:o, s:b, s:b}", "drive_id", name, "path_on_host", path_of(fd),
                     "is_root_device", false, "is_read_only", read_only);
}

static char *configuration(const struct blueprint *blueprint)
{
    /* clang-format off */
    cleanup_json json_t *config = json_pack(
        "{s:{s:o, s:o, s:s}, s:[o, o, o], s:{s:I, s:I, s:b}, s:{s:i, s:s}}",
        "boot-source",
            "kernel_image_path", path_of(FD_KERNEL),
            "initrd_path", path_of(FD_INITRAMFS),
            "boot_args", KERNEL_ARGUMENTS " " ARCH_FIRECRACKER_ARGUMENTS " " WIRE_USE_VSOCK,
        "drives",
            drive("image", FD_IMAGE, true),
            drive("drive", FD_DRIVE, true),
            drive("scratch", FD_DISK, false),
        "machine-config",
            "vcpu_count", (json_int_t)blueprint->size.cpus,
            "mem_size_mib", (json_int_t)blueprint->size.memory_mib,
            "track_dirty_pages", true,
        "vsock",
            "guest_cid", GUEST_CID,
            "uds_path", SOCKET_VSOCK);
    /* clang-format on */
    for (int i = 0; i < WIRE_LAYERS_MAX; i++) {
        cleanup_free char *name = xasprintf("layer%d", i);
        json_array_append_new(json_at(config, "drives"), drive(name, FD_LAYERS + i, true));
    }
    return json_print(config, 0);
}

static int create_config(int *out, const struct blueprint *blueprint, struct error *err)
{
    cleanup_free char *text = configuration(blueprint);
    cleanup_buf struct buf bytes = {.max = MIB};
    buf_add_text(&bytes, text);
    return file_from_bytes(out, &bytes, err);
}

static int create_kernel(int *out, const struct blueprint *blueprint, struct error *err)
{
    cleanup_buf struct buf packed = {.max = VMLINUX_MAX};
    cleanup_buf struct buf elf = {.max = VMLINUX_MAX};
    if (file_read_from(&packed, blueprint->kernel_fd, err) < 0 ||
        (ARCH_KERNEL_IS_BZIMAGE && vmlinux_extract(&elf, &packed, err) < 0))
        return -1;
    return file_from_bytes(out, ARCH_KERNEL_IS_BZIMAGE ? &elf : &packed, err);
}

static int drive_or(int fd, int empty)
{
    return fd == NO_DRIVE ? empty : fd;
}

static int spawn(struct machine *machine, const struct launch *launch, struct error *err)
{
    const struct blueprint *blueprint = machine->blueprint;
    struct firecracker *own = machine->firecracker;
    cleanup_fd int config = -1;
    cleanup_fd int kernel = -1;
    cleanup_fd int no_drive = -1;
    if (file_in_memory(&no_drive, EMPTY_DRIVE_BYTES, err) < 0 ||
        (!launch->state && (create_config(&config, blueprint, err) < 0 ||
                            create_kernel(&kernel, blueprint, err) < 0)))
        return -1;

    cleanup_free char *config_path = xasprintf("/proc/self/fd/%d", FD_CONFIG);
    /* clang-format off */
    const char *argv[] = {blueprint->vmm_path, "--level", "Error", "--api-sock", SOCKET_API,
                          launch->state ? NULL : "--config-file", config_path, NULL};
    /* clang-format on */
    /* -1 is PROCESS_NULL. */
    int fds[FD_COUNT] = {PROCESS_NULL,
                         PROCESS_LOG,
                         PROCESS_LOG,
                         [FD_CONFIG] = config,
                         [FD_KERNEL] = kernel,
                         [FD_INITRAMFS] = launch->initramfs_fd,
                         [FD_DEVICES] = own->devices_fd,
                         [FD_MEMORY_TO_LOAD] = launch->state ? launch->state->memory_fd : -1,
                         [FD_MEMORY_TO_SAVE] = machine->memory_fd,
                         [FD_IMAGE] = blueprint->image_fd,
                         [FD_DRIVE] = drive_or(launch->drives->drive_fd, no_drive),
                         [FD_DISK] = machine->disk_fd};
    for (size_t i = 0; i < WIRE_LAYERS_MAX; i++)
        fds[FD_LAYERS + i] = drive_or(launch_layer_fd(launch, i), no_drive);
    struct process_spec spec = {
        .argv = argv, .fds = fds, .fd_count = FD_COUNT, .folder = own->folder};
    struct jail jail = {.role = JAIL_FIRECRACKER,
                        .readable = (const char *const[]){ARCH_FIRECRACKER_READS},
                        .file_size_max = vmm_file_size_max(blueprint)};
    cleanup_fd int notify_fd = -1;
    if (file_seal(no_drive, err) < 0 ||
        jail_spawn_supervised(&machine->process, &notify_fd, &jail, &spec, err) < 0)
        return -1;
    return supervisor_start(&own->supervisor, &notify_fd, machine->process.pid, err);
}

static int connect_api(struct machine *machine, struct deadline deadline, struct error *err)
{
    struct firecracker *own = machine->firecracker;
    if (sockets_await_api(own->folder, &machine->process, deadline, err) < 0)
        return -1;
    return firecracker_api_open(&own->api, own->folder, err);
}

/* Connects the guest's two streams and removes the sockets, which nothing needs after that. The
 * agent then reports that it is ready, as it does after a boot. */
static int connect_guest(struct machine *machine, struct deadline deadline, struct error *err)
{
    struct firecracker *own = machine->firecracker;
    if (sockets_connect_guest(&machine->control_fd, own->folder, WIRE_PORT_CONTROL,
                              &machine->process, deadline, err) < 0 ||
        sockets_connect_guest(&machine->egress_fd, own->folder, WIRE_PORT_EGRESS, &machine->process,
                              deadline, err) < 0)
        return -1;
    supervisor_forbid_sockets(own->supervisor);
    sockets_remove_folder(&own->folder);
    return 0;
}

static int firecracker_launch(struct machine *machine, const struct launch *launch,
                              struct error *err)
{
    struct firecracker *own = machine->firecracker = xmalloc(sizeof *own);
    *own = (struct firecracker){.devices_fd = -1};
    const struct buf *devices = launch->state ? &launch->state->devices : &(struct buf){0};
    if (sockets_create_folder(&own->folder, machine->blueprint->workdir, err) < 0 ||
        file_from_bytes(&own->devices_fd, devices, err) < 0 || spawn(machine, launch, err) < 0)
        return -1;
    if (launch->state)
        return 0;
    if (connect_api(machine, launch->deadline, err) < 0)
        return -1;
    return connect_guest(machine, launch->deadline, err);
}

/* Takes over `body`. */
static int call(const struct machine *machine, const char *method, const char *path, json_t *body,
                struct error *err)
{
    cleanup_json json_t *owned = body;
    cleanup_free char *text = json_print(owned, 0);
    return firecracker_api_call(machine->firecracker->api, method, path, text, err);
}

static int set_state(const struct machine *machine, const char *state, struct error *err)
{
    return call(machine, "PATCH", "/vm", json_pack("{s:s}", "state", state), err);
}

static int load(const struct machine *machine, struct error *err)
{
    /* clang-format off */
    json_t *body = json_pack("{s:o, s:{s:s, s:o}, s:b}",
        "snapshot_path", path_of(FD_DEVICES),
        "mem_backend",
            "backend_type", "File",
            "backend_path", path_of(FD_MEMORY_TO_LOAD),
        "track_dirty_pages", machine_can_save(machine));
    /* clang-format on */
    return call(machine, "PUT", "/snapshot/load", body, err);
}

static int firecracker_resume(struct machine *machine, const struct buf *devices, struct error *err)
{
    (void)devices; /* They were passed at the launch, as FD_DEVICES. */
    struct deadline deadline = deadline_in(RESUME_WAIT_MS);
    if (connect_api(machine, deadline, err) < 0 || load(machine, err) < 0)
        return -1;
    /* A frozen guest has run untrusted code already. */
    supervisor_forbid_sockets(machine->firecracker->supervisor);
    if (set_state(machine, "Resumed", err) < 0)
        return -1;
    if (!machine_can_save(machine))
        firecracker_api_close(TAKE(machine->firecracker->api));
    struct reply ready;
    if (connect_guest(machine, deadline, err) < 0)
        return -1;
    return reply_await(&ready, machine->control_fd, &(struct reply_rules){0}, deadline, err);
}

static int firecracker_save(struct buf *devices, struct machine *machine, struct error *err)
{
    if (set_state(machine, "Paused", err) < 0 ||
        call(machine, "PUT", "/snapshot/create",
             json_pack("{s:s, s:o, s:o}", "snapshot_type", "Diff", "snapshot_path",
                       path_of(FD_DEVICES), "mem_file_path", path_of(FD_MEMORY_TO_SAVE)),
             err) < 0)
        return -1;
    return file_read_from(devices, machine->firecracker->devices_fd, err);
}

static void firecracker_release(struct machine *machine)
{
    struct firecracker *own = TAKE(machine->firecracker);
    if (!own)
        return;
    firecracker_api_close_at(&own->api);
    supervisor_stop_at(&own->supervisor);
    sockets_remove_folder(&own->folder);
    fd_close(&own->devices_fd);
    free(own);
}

static int firecracker_find(char **path, struct error *err)
{
    if (program_find(path, "firecracker", "firecracker", err) < 0)
        return error_set(err, 0,
                         "firecracker is not installed; put the program from its project's "
                         "releases on PATH, or set sandbox.vmm to qemu");
    return 0;
}

static void firecracker_describe(struct hasher *hasher, bool kvm)
{
    cleanup_free char *text = configuration(&(struct blueprint){.kvm = kvm});
    hasher_add_text(hasher, text);
}

const struct vmm vmm_firecracker = {.name = "firecracker",
                                    .memory_start = ARCH_FIRECRACKER_MEMORY_START,
                                    .find = firecracker_find,
                                    .describe = firecracker_describe,
                                    .launch = firecracker_launch,
                                    .save = firecracker_save,
                                    .resume = firecracker_resume,
                                    .release = firecracker_release};
