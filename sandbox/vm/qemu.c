/* QEMU, with its smallest board. It is given descriptors only, and no path of ours. */
#include "base/bundle.h"
#include "base/io.h"
#include "sandbox/jail/jail.h"
#include "sandbox/vm/files.h"
#include "sandbox/vm/qmp.h"
#include "sandbox/vm/vmm.h"
#include "sandbox/wire/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define FIRMWARE_FOLDERS "/usr/share/qemu", "/usr/share/seabios", "/usr/local/share/qemu"

#define QEMU_ARGUMENTS KERNEL_ARGUMENTS " " ARCH_QEMU_ARGUMENTS
/* Hardening inside the guest does not protect the host, and is slow under emulation. With address
 * randomisation, QEMU would translate a program and its libraries again each time that it
 * starts. */
#define EMULATION_ARGUMENTS                                                                        \
    " mitigations=off hardened_usercopy=off norandmaps psi=0 nowatchdog"                           \
    " randomize_kstack_offset=off transparent_hugepage=never "                                     \
    "lsm=landlock " ARCH_QEMU_EMULATION_ARGUMENTS

enum { KERNEL_HEAD_BYTES = 256 * 1024 };

/* QEMU's descriptors. */
enum {
    FD_MEMORY, /* see JAIL_QEMU */
    FD_STDOUT,
    FD_STDERR,
    FD_CONSOLE,
    FD_CONTROL,
    FD_EGRESS,
    FD_MONITOR,
    FD_KERNEL,
    FD_INITRAMFS,
    FD_IMAGE,
    FD_DRIVE,
    FD_DISK,
    FD_SHARED_DISK,
    FD_LAYERS,
    FD_COUNT = FD_LAYERS + WIRE_LAYERS_MAX
};

PRINTF_LIKE(3, 4) static void add(struct strings *argv, const char *option, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add(argv, option);
    *list_add(argv) = xvasprintf(format, arguments);
    va_end(arguments);
}

static void add_board(struct strings *argv, const struct blueprint *blueprint, bool clone)
{
    strings_add(argv, "-nodefaults");
    strings_add(argv, "-no-user-config");
    strings_add(argv, "-no-reboot");
    add(argv, "-display", "none");
    if (bundle_root())
        add(argv, "-L", BUNDLE_QEMU_FILES);
    add(argv, "-machine",
        ARCH_QEMU_MACHINE ",memory-backend=ram,mem-merge=off,dump-guest-core=off");
    add(argv, "-object",
        "memory-backend-file,id=ram,size=%" PRId64 "M,mem-path=/proc/self/fd/%d,share=%s",
        blueprint->size.memory_mib, FD_MEMORY, clone ? "off" : "on");
    add(argv, "-m", "%" PRId64, blueprint->size.memory_mib);
    add(argv, "-smp", "%" PRId64, blueprint->size.cpus);
    add(argv, "-accel", blueprint->kvm ? "kvm" : "tcg,tb-size=256");
    add(argv, "-cpu", blueprint->kvm ? ARCH_QEMU_KVM_CPU : ARCH_QEMU_EMULATED_CPU);
    add(argv, "-global", "virtio-mmio.force-legacy=false");
    add(argv, "-kernel", "/proc/self/fd/%d", FD_KERNEL);
}

static void add_file(struct strings *argv, const char *node, int fd, bool read_only)
{
    add(argv, "-add-fd", "fd=%d,set=%d", fd, fd);
    add(argv, "-blockdev", "file,node-name=%s,filename=/dev/fdset/%d,locking=off,%s", node, fd,
        read_only ? "read-only=on" : "cache.no-flush=on,discard=unmap");
}

/* `position` is 0 for the guest's /dev/vda, 1 for /dev/vdb, and so on. */
static void add_device(struct strings *argv, const char *node, int position)
{
    cleanup_free char *bus = xasprintf(",bus=virtio-mmio-bus.%d", position);
    /* By default a full disk on the host would pause the VM for ever. */
    add(argv, "-device", "virtio-blk-device,drive=%s,werror=report%s", node,
        ARCH_QEMU_FILLS_BUSES_BACKWARDS ? bus : "");
}

/* The guest reads a device's size only at boot. So the placeholder for an absent drive is larger
 * than any real drive that may replace it after a restore. */
static void add_optional_file(struct strings *argv, const char *node, int fd, bool present)
{
    if (present)
        add_file(argv, node, fd, true);
    else
        add(argv, "-blockdev", "null-co,node-name=%s,size=%zu,read-zeroes=on,read-only=on", node,
            MIB * MIB);
}

static void add_disks(struct strings *argv, const struct launch *launch, bool clone)
{
    int position = 0;
    add_file(argv, "image", FD_IMAGE, true);
    add_device(argv, "image", position++);
    add_optional_file(argv, "drive", FD_DRIVE, launch->drives->drive_fd != NO_DRIVE);
    add_device(argv, "drive", position++);
    add_file(argv, clone ? "changes" : QMP_DISK_NODE, FD_DISK, false);
    if (clone) {
        add_file(argv, "shared", FD_SHARED_DISK, true);
        add(argv, "-blockdev", "qcow2,node-name=" QMP_DISK_NODE ",file=changes,backing=shared");
    }
    add_device(argv, QMP_DISK_NODE, position++);
    for (size_t i = 0; i < WIRE_LAYERS_MAX; i++) {
        cleanup_free char *node = xasprintf("layer%zu", i);
        add_optional_file(argv, node, FD_LAYERS + (int)i, launch_layer_fd(launch, i) != NO_DRIVE);
        add_device(argv, node, position++);
    }
}

static void add_streams(struct strings *argv)
{
    add(argv, "-add-fd", "fd=%d,set=%d", FD_CONSOLE, FD_CONSOLE);
    add(argv, "-chardev", "file,id=console,path=/dev/fdset/%d,append=on", FD_CONSOLE);
    add(argv, "-serial", "chardev:console");
    add(argv, "-chardev", "socket,id=control,fd=%d", FD_CONTROL);
    add(argv, "-chardev", "socket,id=egress,fd=%d", FD_EGRESS);
    add(argv, "-chardev", "socket,id=monitor,fd=%d", FD_MONITOR);
    add(argv, "-mon", "monitor,mode=control");
    add(argv, "-device", "virtio-serial-device,max_ports=3");
    add(argv, "-device", "virtserialport,chardev=control,nr=%d", WIRE_PORT_CONTROL);
    add(argv, "-device", "virtserialport,chardev=egress,nr=%d", WIRE_PORT_EGRESS);
}

static void add_hardware(struct strings *argv, const struct blueprint *blueprint,
                         const struct launch *launch, bool clone)
{
    add_board(argv, blueprint, clone);
    add_streams(argv);
    add_disks(argv, launch, clone);
}

static const char *kernel_arguments(bool kvm)
{
    return kvm ? QEMU_ARGUMENTS : QEMU_ARGUMENTS EMULATION_ARGUMENTS;
}

static void add_boot(struct strings *argv, bool kvm)
{
    add(argv, "-initrd", "/proc/self/fd/%d", FD_INITRAMFS);
    cleanup_free char *clock = kvm ? xstrdup("") : arch_emulated_clock_arguments();
    add(argv, "-append", "%s %s", kernel_arguments(kvm), clock);
}

/* A resumed machine must have the same boot ROM as when it was saved. QEMU adds that ROM only if it
 * is given a kernel, but the kernel's first bytes are enough. */
static int copy_kernel_head(int *out, int kernel, struct error *err)
{
    if (file_in_memory(out, 0, err) < 0)
        return -1;
    if (sendfile(*out, kernel, &(off_t){0}, KERNEL_HEAD_BYTES) < 0)
        return error_set(err, errno, "read the kernel");
    return 0;
}

/* The console is a pipe, because a serial port writes single bytes and a socket buffers only a few
 * hundred such writes. */
static int open_console(int *ours, int *theirs, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) < 0)
        return error_set(err, errno, "create a pipe");
    *ours = ends[0];
    *theirs = ends[1];
    return 0;
}

static int qemu_launch(struct machine *machine, const struct launch *launch, struct error *err)
{
    const struct blueprint *blueprint = machine->blueprint;
    cleanup_strings struct strings argv = {0};
    strings_add(&argv, blueprint->vmm_path);
    add_hardware(&argv, blueprint, launch, machine->cloned);
    if (launch->initramfs_fd >= 0)
        add_boot(&argv, blueprint->kvm);
    else
        add(&argv, "-incoming", "defer");
    *list_add(&argv) = NULL;

    cleanup_fd int kernel_head = -1;
    if (launch->initramfs_fd < 0 && copy_kernel_head(&kernel_head, blueprint->kernel_fd, err) < 0)
        return -1;
    cleanup_fd int console = -1;
    cleanup_fd int control = -1;
    cleanup_fd int egress = -1;
    cleanup_fd int monitor = -1;
    if (open_console(&machine->console_fd, &console, err) < 0 ||
        stream_pair(&machine->control_fd, &control, err) < 0 ||
        stream_pair(&machine->egress_fd, &egress, err) < 0 ||
        stream_pair(&machine->monitor_fd, &monitor, err) < 0)
        return -1;
    /* -1 is PROCESS_NULL. */
    int fds[FD_COUNT] = {[FD_STDOUT] = PROCESS_LOG,
                         [FD_STDERR] = PROCESS_LOG,
                         [FD_CONSOLE] = console,
                         [FD_CONTROL] = control,
                         [FD_EGRESS] = egress,
                         [FD_MONITOR] = monitor,
                         [FD_KERNEL] = kernel_head >= 0 ? kernel_head : blueprint->kernel_fd,
                         [FD_INITRAMFS] = launch->initramfs_fd,
                         [FD_MEMORY] =
                             machine->cloned ? launch->state->memory_fd : machine->memory_fd,
                         [FD_IMAGE] = blueprint->image_fd,
                         [FD_DRIVE] = launch->drives->drive_fd,
                         [FD_DISK] = machine->disk_fd,
                         [FD_SHARED_DISK] = machine->cloned ? launch->state->disk_fd : -1};
    for (size_t i = 0; i < WIRE_LAYERS_MAX; i++)
        fds[FD_LAYERS + i] = launch_layer_fd(launch, i);
    struct process_spec spec = {
        .argv = (const char *const *)argv.items, .fds = fds, .fd_count = FD_COUNT};
    struct jail jail = {.role = JAIL_QEMU,
                        .readable =
                            bundle_root() ? NULL : (const char *const[]){FIRMWARE_FOLDERS, NULL},
                        .file_size_max = vmm_file_size_max(blueprint)};
    if (jail_spawn(&machine->process, &jail, &spec, err) < 0)
        return -1;
    if (launch->initramfs_fd < 0)
        return 0;
    /* With our copy open, we would not notice a QEMU that fails to start. */
    fd_close(&monitor);
    return qmp_begin(machine, launch->deadline, err);
}

static int qemu_find(char **path, struct error *err)
{
    return program_find(path, "qemu-system-" ARCH_GNU, ARCH_QEMU_PACKAGE, err);
}

static void qemu_describe(struct hasher *hasher, bool kvm)
{
    cleanup_strings struct strings argv = {0};
    add_hardware(&argv, &(struct blueprint){.kvm = kvm},
                 &(struct launch){.drives = MACHINE_NO_DRIVES}, false);
    list_each (argument, &argv)
        hasher_add_text(hasher, *argument);
    hasher_add_text(hasher, kernel_arguments(kvm));
}

const struct vmm vmm_qemu = {.name = "qemu",
                             .emulates = true,
                             .shares_files = true,
                             .memory_start = ARCH_QEMU_MEMORY_START,
                             .find = qemu_find,
                             .describe = qemu_describe,
                             .launch = qemu_launch,
                             .save = qmp_save,
                             .resume = qmp_resume,
                             .read_disk_errors = qmp_read_events};
