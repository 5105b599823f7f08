#include "sandbox/vm/scratch.h"

#include "base/io.h"
#include "base/process.h"
#include "sandbox/vm/files.h"

#include <endian.h>
#include <errno.h>
#include <unistd.h>

#define MKFS_WAIT_MS (5 * MINUTE_MS)
/* The file system needs no journal and no backup superblocks, as it is never written after its VM
 * ends. Without them a new disk is almost all holes. */
#define FEATURES                                                                                   \
    "none,extent,flex_bg,ext_attr,dir_index,dir_nlink,filetype,extra_isize,huge_file,large_file,"  \
    "sparse_super,sparse_super2,uninit_bg"

/* qcow2, version 2. Writing this header spares users the package that has qemu-img. */
enum { QCOW_MAGIC = 0x514649fb, QCOW_CLUSTER_BITS = 16, QCOW_CLUSTER = 1 << QCOW_CLUSTER_BITS };
enum { AT_HEADER, AT_REFCOUNT_TABLE, AT_REFCOUNT_BLOCK, AT_L1_TABLE, QCOW_CLUSTERS };

struct qcow_header {
    uint32_t magic;
    uint32_t version;
    uint64_t backing_file_offset;
    uint32_t backing_file_size;
    uint32_t cluster_bits;
    uint64_t size;
    uint32_t crypt_method;
    uint32_t l1_size;
    uint64_t l1_table_offset;
    uint64_t refcount_table_offset;
    uint32_t refcount_table_clusters;
    uint32_t snapshot_count;
    uint64_t snapshots_offset;
};

static int64_t disk_bytes(const struct blueprint *blueprint)
{
    return blueprint->size.disk_mib * (int64_t)MIB;
}

int scratch_create(int *out, const struct blueprint *blueprint, struct error *err)
{
    if (file_on_disk(out, blueprint->workdir, disk_bytes(blueprint), err) < 0)
        return -1;
    /* clang-format off */
    const char *argv[] = {
        blueprint->mkfs_path, "-q", "-F", "-b", "4096", "-I", "256", "-i", "8192", "-m", "0",
        "-O", (FEATURES), "-E", "lazy_itable_init=1,nodiscard,num_backup_sb=0,root_owner=0:0",
        "/proc/self/fd/3", NULL};
    /* clang-format on */
    int fds[] = {PROCESS_NULL, PROCESS_LOG, PROCESS_LOG, *out};
    struct process_spec spec = {.argv = argv,
                                .env = (const char *const[]){"MKE2FS_CONFIG=/dev/null", NULL},
                                .fds = fds,
                                .fd_count = COUNT_OF(fds)};
    cleanup_process struct process mkfs = {0};
    if (process_spawn(&mkfs, &spec, err) < 0)
        return -1;
    return process_succeed(&mkfs, "mke2fs", deadline_in(MKFS_WAIT_MS), err);
}

int scratch_copy(int *out, const struct blueprint *blueprint, int original, struct error *err)
{
    if (file_on_disk(out, blueprint->workdir, disk_bytes(blueprint), err) < 0 ||
        sparse_copy(*out, original, err) < 0)
        return error_wrap(err, "the VM's disk");
    return 0;
}

static bool put(int fd, int cluster, const void *bytes, size_t length)
{
    return pwrite(fd, bytes, length, (off_t)cluster * QCOW_CLUSTER) == (ssize_t)length;
}

int scratch_create_overlay(int *out, const struct blueprint *blueprint, struct error *err)
{
    const uint64_t entries_in_table = QCOW_CLUSTER / sizeof(uint64_t);
    const uint64_t l1_entry_covers = entries_in_table * QCOW_CLUSTER;
    uint64_t size = (uint64_t)disk_bytes(blueprint);
    uint64_t l1_size = (size + l1_entry_covers - 1) / l1_entry_covers;
    if (l1_size > entries_in_table)
        return error_set(err, EFBIG, "clone a disk of more than 4 TiB");

    struct qcow_header header = {.magic = htobe32(QCOW_MAGIC),
                                 .version = htobe32(2),
                                 .cluster_bits = htobe32(QCOW_CLUSTER_BITS),
                                 .size = htobe64(size),
                                 .l1_size = htobe32((uint32_t)l1_size),
                                 .l1_table_offset = htobe64(AT_L1_TABLE * QCOW_CLUSTER),
                                 .refcount_table_offset = htobe64(AT_REFCOUNT_TABLE * QCOW_CLUSTER),
                                 .refcount_table_clusters = htobe32(1)};
    uint64_t block_offset = htobe64(AT_REFCOUNT_BLOCK * QCOW_CLUSTER);
    uint16_t refcounts[QCOW_CLUSTERS];
    for (size_t i = 0; i < QCOW_CLUSTERS; i++)
        refcounts[i] = htobe16(1);

    if (file_on_disk(out, blueprint->workdir, QCOW_CLUSTERS * QCOW_CLUSTER, err) < 0)
        return -1;
    if (!put(*out, AT_HEADER, &header, sizeof header) ||
        !put(*out, AT_REFCOUNT_TABLE, &block_offset, sizeof block_offset) ||
        !put(*out, AT_REFCOUNT_BLOCK, refcounts, sizeof refcounts))
        return error_set(err, errno, "create a VM's disk in %s", blueprint->workdir->path);
    return 0;
}
