/* The guest's two overlays: the root, over the image, and the work folder, over the drive. Each
 * keeps its changes in one folder of the scratch disk. A layer is an earlier VM's scratch disk, so
 * its two folders go back into the same two overlays as lower ones, deletions included. */
#include "base/io.h"
#include "sandbox/guest/boot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

/* In the order in which the VMM attaches them. */
#define IMAGE_DEVICE "/dev/vda"
#define DRIVE_DEVICE "/dev/vdb"
#define SCRATCH_DEVICE "/dev/vdc"
#define LAYER_DEVICE(index) xasprintf("/dev/vd%c", 'd' + (index))

#define DOCKER_DATA "/var/lib/docker"

#define HOST_NAME "glovebox"
#define HOSTS "127.0.0.1 localhost " HOST_NAME "\n::1 localhost ip6-localhost ip6-loopback\n"

static const struct {
    const char *target;
    const char *type;
    const char *options;
} system_mounts[] = {
    {"/proc", "proc", NULL},
    {"/sys", "sysfs", NULL},
    {"/sys/fs/cgroup", "cgroup2", NULL},
    {"/dev", "devtmpfs", NULL},
    {"/dev/pts", "devpts", "gid=5,mode=620,ptmxmode=666"},
    {"/dev/shm", "tmpfs", "mode=1777"},
};

static const struct {
    const char *path;
    const char *target;
} device_links[] = {
    {"/dev/fd", "/proc/self/fd"},
    {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"},
    {"/dev/stderr", "/proc/self/fd/2"},
};

/* The lower folders of the work folder, once it is mounted. */
static char *work_lower;

int mount_at(const char *target, const char *type, const char *source, unsigned long flags,
             const char *options, struct error *err)
{
    mkdir(target, 0755);
    if (mount(source, target, type, flags, options) < 0)
        return error_set(err, errno, "mount %s at %s", source, target);
    return 0;
}

/* Mounts a writable view of the folders `lower`, which keeps its changes under `name`. */
static int mount_overlay(const char *target, const char *lower, const char *name, struct error *err)
{
    cleanup_free char *upper = xasprintf("scratch/%s", name);
    cleanup_free char *work = xasprintf("scratch/%s.work", name);
    if (mkdir(upper, 0755) < 0 || mkdir(work, 0755) < 0)
        return error_set(err, errno, "create %s", upper);
    /* Without redirect_dir, renaming one of the lower folders would fail. */
    cleanup_free char *options =
        xasprintf("lowerdir=%s,upperdir=%s,workdir=%s,redirect_dir=on,xino=on", lower, upper, work);
    return mount_at(target, "overlay", "overlay", MS_NOATIME, options, err);
}

/* Moving the mount over / as well keeps user namespaces usable, which a bare chroot would not. */
static int enter_root(const char *root, struct error *err)
{
    cleanup_fd int initramfs = open(".", O_PATH | O_CLOEXEC);
    if (initramfs < 0 || chdir(root) < 0 || mount(".", "/", NULL, MS_MOVE, NULL) < 0 ||
        chroot(".") < 0 || fchdir(initramfs) < 0)
        return error_set(err, errno, "enter the image");
    return 0;
}

static int mount_system(struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(system_mounts); i++)
        if (mount_at(system_mounts[i].target, system_mounts[i].type, system_mounts[i].type,
                     MS_NOSUID, system_mounts[i].options, err) < 0)
            return -1;
    for (size_t i = 0; i < COUNT_OF(device_links); i++)
        if (symlink(device_links[i].target, device_links[i].path) < 0)
            return error_set(err, errno, "create %s", device_links[i].path);
    return 0;
}

/* Docker cannot stack overlays on our overlay, and would copy every layer of every image whole. So
 * it gets a plain folder of the scratch disk, unless the image has put something in its place. */
static int mount_docker_data(struct error *err)
{
    if (rmdir(DOCKER_DATA) < 0 && errno != ENOENT)
        return 0;
    folder_make_parents(DOCKER_DATA);
    mkdir("scratch/" DOCKER_FOLDER, 0755);
    return mount_at(DOCKER_DATA, NULL, "scratch/" DOCKER_FOLDER, MS_BIND, NULL, err);
}

/* What programs take for granted, and a small image may lack. */
static int add_standard_files(struct error *err)
{
    mkdir("/etc", 0755);
    mkdir("/root", 0700);
    if (mkdir("/tmp", 0755) == 0)
        chmod("/tmp", 01777);
    if (sethostname(HOST_NAME, strlen(HOST_NAME)) < 0)
        return error_set(err, errno, "set the host name");
    /* Without it Docker is only slower, so an image that has no room for it boots all the same. */
    struct error ignored;
    (void)mount_docker_data(&ignored);
    unlink("/etc/hosts");
    return file_append("/etc/hosts", HOSTS, strlen(HOSTS), err);
}

int boot_root(struct agent *agent, struct error *err)
{
    umask(022);
    if (mount_at("scratch", "ext4", SCRATCH_DEVICE, MS_NOATIME,
                 "noinit_itable,nobarrier,no_prefetch_block_bitmaps", err) < 0)
        return -1;
    agent->scratch_fd = open("scratch", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (agent->scratch_fd < 0)
        return error_set(err, errno, "open the scratch disk");
    if (mount_at("image", "squashfs", IMAGE_DEVICE, MS_RDONLY, NULL, err) < 0 ||
        mount_overlay("overlay", "image", ROOT_CHANGES, err) < 0 || enter_root("overlay", err) < 0)
        return -1;
    return mount_system(err) < 0 ? -1 : add_standard_files(err);
}

/* Appends the folder `name` of each layer that has it, uppermost first, as overlayfs wants. */
static void list_layers(struct buf *lower, unsigned count, const char *name)
{
    while (count-- > 0) {
        cleanup_free char *folder = xasprintf("layer%u/%s", count, name);
        if (access(folder, F_OK) == 0)
            buf_printf(lower, "%s:", folder);
    }
}

/* Moves only the top-level mounts, since each takes those below it along. */
static int move_system_mounts(const char *root, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(system_mounts); i++) {
        const char *source = system_mounts[i].target;
        cleanup_free char *target = xasprintf("%s%s", root, source);
        if (!strchr(source + 1, '/') && mount_at(target, NULL, source, MS_MOVE, NULL, err) < 0)
            return -1;
    }
    return 0;
}

int boot_layers(unsigned count, struct error *err)
{
    for (unsigned i = 0; i < count; i++) {
        cleanup_free char *device = LAYER_DEVICE(i);
        cleanup_free char *target = xasprintf("layer%u", i);
        if (mount_at(target, "ext4", device, MS_RDONLY, "no_prefetch_block_bitmaps", err) < 0)
            return -1;
    }
    /* An overlay cannot gain lower folders, so the one from the boot is covered by a new one. */
    if (rename("scratch/" ROOT_CHANGES, "scratch/boot") < 0 ||
        rename("scratch/" ROOT_CHANGES ".work", "scratch/boot.work") < 0)
        return error_set(err, errno, "set the first root aside");
    cleanup_buf struct buf lower = {.max = KIB};
    list_layers(&lower, count, ROOT_CHANGES);
    buf_add_text(&lower, "image");
    if (mount_overlay("layered", buf_text(&lower), ROOT_CHANGES, err) < 0 ||
        move_system_mounts("layered", err) < 0 || enter_root("layered", err) < 0)
        return -1;
    return add_standard_files(err);
}

/* Mounts a drive, and appends its parts. */
static int mount_parts(struct buf *lower, const char *target, const char *device, struct error *err)
{
    if (mount_at(target, "squashfs", device, MS_RDONLY, NULL, err) < 0)
        return -1;
    for (unsigned i = 0; i < WIRE_DRIVE_PARTS_MAX; i++) {
        cleanup_free char *part = xasprintf("%s/%u", target, i);
        if (access(part, F_OK) < 0)
            break;
        buf_printf(lower, "%s:", part);
    }
    return 0;
}

int boot_drive(bool present, unsigned layer_count, struct error *err)
{
    cleanup_buf struct buf lower = {.max = 4 * KIB};
    cleanup_free char *lower_device = LAYER_DEVICE(WIRE_LOWER_DRIVE_SLOT);
    if (present && (mount_parts(&lower, "drive", DRIVE_DEVICE, err) < 0 ||
                    (access("drive/" WIRE_STACKED_FOLDER, F_OK) == 0 &&
                     mount_parts(&lower, "lower", lower_device, err) < 0)))
        return -1;
    list_layers(&lower, layer_count, WORK_CHANGES);
    if (lower.length == 0)
        return 0;
    buf_truncate(&lower, lower.length - 1);
    replace_text(&work_lower, buf_take(&lower));
    return mount_overlay(WIRE_WORK_FOLDER, work_lower, WORK_CHANGES, err);
}

int boot_open_work_views(int *original, int *upper, struct error *err)
{
    if (!work_lower)
        return error_set(err, 0, "there is no work folder");
    /* An overlay with no upper folder needs two lower ones. */
    mkdir("scratch/empty", 0755);
    cleanup_free char *options = xasprintf("lowerdir=%s:scratch/empty,redirect_dir=on", work_lower);
    if (mount_at("original", "overlay", "overlay", MS_RDONLY, options, err) < 0)
        return -1;
    *original = open("original", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *upper = open("scratch/" WORK_CHANGES, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return *original < 0 || *upper < 0 ? error_set(err, errno, "open the work folder's parts") : 0;
}
