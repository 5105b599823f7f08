/* Firecracker, configured by a file and with no API, so it has no snapshots. The guest dials each
 * stream over vsock, and Firecracker passes that on to a Unix socket in its working folder. */
#include "base/io.h"
#include "base/json.h"
#include "base/log.h"
#include "sandbox/image/vmlinux.h"
#include "sandbox/jail/jail.h"
#include "sandbox/vm/files.h"
#include "sandbox/vm/vmm.h"
#include "sandbox/wire/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define VSOCK_NAME "vsock"

enum { GUEST_CID = 3, EMPTY_DRIVE_BYTES = 4096 };
/* Firecracker's descriptors. */
enum { FD_CONFIG = 3, FD_KERNEL, FD_INITRAMFS, FD_IMAGE, FD_DRIVE, FD_DISK, FD_LAYERS };
enum { FD_COUNT = FD_LAYERS + WIRE_LAYERS_MAX };

/* Where Firecracker and we meet, until both streams are there. */
struct meeting {
    char *folder;
    int control_listener;
    int egress_listener;
    int probation_fd;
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
        "{s:{s:o, s:o, s:s}, s:[o, o, o], s:{s:I, s:I}, s:{s:i, s:s}}",
        "boot-source",
            "kernel_image_path", path_of(FD_KERNEL),
            "initrd_path", path_of(FD_INITRAMFS),
            "boot_args", KERNEL_ARGUMENTS " reboot=k " WIRE_USE_VSOCK,
        "drives",
            drive("image", FD_IMAGE, true),
            drive("drive", FD_DRIVE, true),
            drive("scratch", FD_DISK, false),
        "machine-config",
            "vcpu_count", (json_int_t)blueprint->cpus,
            "mem_size_mib", (json_int_t)blueprint->memory_mib,
        "vsock",
            "guest_cid", GUEST_CID,
            "uds_path", VSOCK_NAME);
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
        vmlinux_extract(&elf, &packed, err) < 0)
        return -1;
    return file_from_bytes(out, &elf, err);
}

/* Through the folder's descriptor, as a socket's path has room for only 107 bytes. */
static int listen_in(int *out, int folder, int port, struct error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" VSOCK_NAME "_%d",
             folder, port);
    *out = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*out < 0 || bind(*out, (const struct sockaddr *)&address, sizeof address) < 0 ||
        chmod(address.sun_path, 0666) < 0 || listen(*out, 1) < 0)
        return error_set(err, errno, "listen for the guest");
    return 0;
}

/* Open to all, as Firecracker may be another user; the run's folder keeps everyone else out. */
static int meeting_open(struct meeting *meeting, const struct workdir *workdir, struct error *err)
{
    meeting->folder = xasprintf("%s/vsock-XXXXXX", workdir->path);
    cleanup_fd int folder =
        mkdtemp(meeting->folder) ? open(meeting->folder, O_RDONLY | O_CLOEXEC) : -1;
    if (folder < 0 || fchmod(folder, 0777) < 0)
        return error_set(err, errno, "create %s", meeting->folder);
    if (listen_in(&meeting->control_listener, folder, WIRE_PORT_CONTROL, err) < 0)
        return -1;
    return listen_in(&meeting->egress_listener, folder, WIRE_PORT_EGRESS, err);
}

static void meeting_close(struct meeting *meeting)
{
    fd_close(&meeting->probation_fd);
    fd_close(&meeting->control_listener);
    fd_close(&meeting->egress_listener);
    struct error err;
    if (meeting->folder && folder_remove(meeting->folder, &err) < 0)
        log_warning("%s", err.message);
    free(meeting->folder);
}

static void accept_once(int *stream, int *listener)
{
    *stream = accept4(*listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (*stream >= 0)
        fd_close(listener);
}

static int await_streams(struct machine *machine, struct meeting *meeting, struct deadline deadline,
                         struct error *err)
{
    while (machine->control_fd < 0 || machine->egress_fd < 0) {
        enum { CONTROL, EGRESS, PROBATION, EXIT };
        struct pollfd fds[] = {[CONTROL] = {.fd = meeting->control_listener, .events = POLLIN},
                               [EGRESS] = {.fd = meeting->egress_listener, .events = POLLIN},
                               [PROBATION] = {.fd = meeting->probation_fd, .events = POLLIN},
                               [EXIT] = {.fd = machine->process.exit_fd, .events = POLLIN}};
        if (wait_for_any(fds, COUNT_OF(fds), deadline, err) < 0)
            return -1;
        if (fds[EXIT].revents)
            return error_set(err, EPIPE, "wait for the guest");
        if (fds[PROBATION].revents & POLLIN)
            jail_permit(meeting->probation_fd);
        if (fds[CONTROL].revents)
            accept_once(&machine->control_fd, &meeting->control_listener);
        if (fds[EGRESS].revents)
            accept_once(&machine->egress_fd, &meeting->egress_listener);
    }
    return 0;
}

static int drive_or(int fd, int empty)
{
    return fd == NO_DRIVE ? empty : fd;
}

static int firecracker_launch(struct machine *machine, const struct launch *launch,
                              struct error *err)
{
    const struct blueprint *blueprint = machine->blueprint;
    CLEANUP(meeting_close) struct meeting meeting = {NULL, -1, -1, -1};
    cleanup_fd int config = -1;
    cleanup_fd int kernel = -1;
    cleanup_fd int no_drive = -1;
    if (meeting_open(&meeting, blueprint->workdir, err) < 0 ||
        create_config(&config, blueprint, err) < 0 || create_kernel(&kernel, blueprint, err) < 0 ||
        file_in_memory(&no_drive, EMPTY_DRIVE_BYTES, err) < 0)
        return -1;

    cleanup_free char *config_path = xasprintf("/proc/self/fd/%d", FD_CONFIG);
    const char *argv[] = {blueprint->vmm_path, "--no-api", "--config-file", config_path, NULL};
    int fds[FD_COUNT] = {PROCESS_NULL,
                         PROCESS_LOG,
                         PROCESS_LOG,
                         [FD_CONFIG] = config,
                         [FD_KERNEL] = kernel,
                         [FD_INITRAMFS] = launch->initramfs_fd,
                         [FD_IMAGE] = blueprint->image_fd,
                         [FD_DRIVE] = drive_or(launch->drives->drive_fd, no_drive),
                         [FD_DISK] = machine->disk_fd};
    for (size_t i = 0; i < WIRE_LAYERS_MAX; i++)
        fds[FD_LAYERS + i] = drive_or(launch_layer_fd(launch, i), no_drive);
    struct process_spec spec = {
        .argv = argv, .fds = fds, .fd_count = FD_COUNT, .folder = meeting.folder};
    struct jail jail = {.role = JAIL_FIRECRACKER, .file_size_max = vmm_file_size_max(blueprint)};
    if (jail_spawn_on_probation(&machine->process, &meeting.probation_fd, &jail, &spec, err) < 0)
        return -1;
    return await_streams(machine, &meeting, launch->deadline, err);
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
                                    .find = firecracker_find,
                                    .describe = firecracker_describe,
                                    .launch = firecracker_launch};
