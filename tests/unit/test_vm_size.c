#include "base/io.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/vm/files.h"
#include "sandbox/vm/host.h"
#include "sandbox/vm/kvm_device.h"
#include "sandbox/vm/memory_watch.h"
#include "sandbox/vm/size.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEMINFO "MemTotal: 16777216 kB\nMemAvailable: 8388608 kB\nSwapFree: 1048576 kB\n"

static void assert_size(struct vm_size actual, struct vm_size expected)
{
    assert_int_equal(actual.cpus, expected.cpus);
    assert_int_equal(actual.memory_mib, expected.memory_mib);
    assert_int_equal(actual.disk_mib, expected.disk_mib);
}

static void the_size_follows_the_host(void **state)
{
    (void)state;
    static const struct {
        struct vm_size host;
        bool kvm;
        struct vm_size expected;
    } cases[] = {
        {{1, 0, 0}, true, {2, 2048, 8192}},
        {{1, 900, 10000}, true, {2, 512, 8192}},
        {{2, 2048, 10000}, true, {2, 1536, 8192}},
        {{2, 3900, 30000}, true, {2, 2048, 8192}},
        {{2, 7940, 74000}, true, {2, 3072, 16384}},
        {{4, 15990, 150000}, true, {4, 6144, 32768}},
        {{64, 15990, 150000}, true, {6, 6144, 32768}},
        {{64, 262144, 4000000}, true, {8, 8192, 32768}},
        {{64, 262144, 4000000}, false, {2, 3072, 32768}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_size(size_choose(&(struct sandbox_options){0}, cases[i].host, cases[i].kvm),
                    cases[i].expected);
}

static void written_values_win(void **state)
{
    (void)state;
    struct vm_size host = {16, 65536, 0};
    struct sandbox_options all = {.cpus = 32, .memory_mib = 99999, .disk_mib = 16};
    assert_size(size_choose(&all, host, false), (struct vm_size){32, 99999, 16});
    assert_size(size_choose(&(struct sandbox_options){.memory_mib = 3072}, host, true),
                (struct vm_size){3, 3072, 8192});
    assert_int_equal(size_reserved_mib(&all), 99999);
}

static int make_root(void **state)
{
    *state = xstrdup("/tmp/glovebox-host-XXXXXX");
    return mkdtemp(*state) ? 0 : -1;
}

static int remove_root(void **state)
{
    cleanup_free char *root = *state;
    struct error err;
    return folder_remove(root, &err);
}

static void put(const char *root, const char *name, const char *content)
{
    cleanup_free char *path = xasprintf("%s/%s", root, name);
    struct error err;
    folder_make_parents(path);
    assert_int_equal(file_write(path, content, strlen(content), &err), 0);
}

static void assert_memory(const char *root, int64_t total, int64_t free_mib, int64_t swap)
{
    struct host_memory memory = host_memory(root);
    assert_int_equal(memory.total_mib, total);
    assert_int_equal(memory.free_mib, free_mib);
    assert_int_equal(memory.free_swap_mib, swap);
}

static void an_ancestors_limit_counts_in_version_2(void **state)
{
    const char *root = *state;
    assert_memory(root, 0, 0, 0);
    put(root, "proc/meminfo", MEMINFO);
    put(root, "proc/self/cgroup", "0::/jobs/one\n");
    put(root, "sys/fs/cgroup/jobs/one/memory.max", "max\n");
    put(root, "sys/fs/cgroup/jobs/one/cpu.max", "max 100000\n");
    assert_memory(root, 16384, 8192, 1024);
    assert_int_equal(host_processors(root), host_processors("/nonexistent"));

    put(root, "sys/fs/cgroup/jobs/memory.max", "4294967296\n");
    put(root, "sys/fs/cgroup/jobs/memory.current", "3221225472\n");
    put(root, "sys/fs/cgroup/jobs/memory.stat",
        "anon 1\ninactive_file 1073741824\nactive_file 536870912\n");
    put(root, "sys/fs/cgroup/jobs/cpu.max", "50000 100000\n");
    assert_memory(root, 4096, 2560, 0);
    assert_int_equal(host_processors(root), 1);
}

static void a_containers_limit_counts_in_version_1(void **state)
{
    const char *root = *state;
    put(root, "proc/meminfo", MEMINFO);
    put(root, "proc/self/cgroup", "4:memory:/docker/1\n3:cpuset:/\n2:cpu,cpuacct:/docker/1\n");
    put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_memory(root, 16384, 8192, 1024);
    assert_int_equal(host_processors(root), host_processors("/nonexistent"));

    put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "2147483648\n");
    put(root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "2147483648\n");
    put(root, "sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_inactive_file 1073741824\n");
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
    assert_memory(root, 2048, 1024, 0);
    assert_int_equal(host_processors(root), 1);
}

/* Starts a process that holds `size` of memory, because nobody reads what it writes. */
static void start_holding(struct process *out, const char *size, int output)
{
    const char *argv[] = {"/bin/dd", "if=/dev/zero", size, NULL};
    int fds[] = {PROCESS_NULL, output, PROCESS_NULL};
    struct process_spec spec = {.argv = argv, .fds = fds, .fd_count = COUNT_OF(fds)};
    struct error err;
    assert_int_equal(process_spawn(out, &spec, &err), 0);
}

static void a_short_host_loses_only_a_vm_beyond_its_reservation(void **state)
{
    const char *root = *state;
    struct error err;
    cleanup_fd int unread = -1;
    cleanup_fd int output = -1;
    cleanup_fd int memory = -1;
    assert_int_equal(stream_pair(&unread, &output, &err), 0);
    assert_int_equal(file_in_memory(&memory, MIB, &err), 0);
    cleanup_process struct process within = {0};
    cleanup_process struct process beyond = {0};
    start_holding(&within, "bs=32M", output);
    start_holding(&beyond, "bs=16M", output);

    put(root, "proc/meminfo", "MemTotal: 16777216 kB\nMemAvailable: 1 kB\nSwapFree: 999999 kB\n");
    struct memory_watch *kept = memory_watch_start(within.pid, -1, 64, root);
    struct memory_watch *ended = memory_watch_start(beyond.pid, memory, 8, root);
    int code;
    assert_int_equal(process_wait(&beyond, &code, deadline_in(400), &err), -1);

    put(root, "proc/meminfo", "MemTotal: 16777216 kB\nMemAvailable: 1 kB\n");
    assert_int_equal(process_wait(&beyond, &code, deadline_in(MINUTE_MS), &err), 0);
    assert_true(memory_watch_end(ended));
    assert_false(memory_watch_end(kept));
    assert_int_equal(lseek(memory, 0, SEEK_END), 0);
    assert_true(memory_watch_peak_mib() > 8);
}

static void a_missing_kvm_device_comes_with_its_remedy(void **state)
{
    static const struct {
        const char *files[2], *flags, *variable, *remedy;
    } cases[] = {
        {{0}, "vmx", NULL, "modprobe kvm_intel"},
        {{0}, "svm hypervisor", NULL, "modprobe kvm_amd"},
        {{0}, "svm_lock hypervisor", NULL, "this machine is a VM"},
        {{0}, "sse", NULL, "in the firmware"},
        {{0}, "sse", "RUNNER_ENVIRONMENT", "such as ubuntu-24.04"},
        {{".dockerenv"}, "hypervisor", NULL, "this machine is a VM"},
        {{".dockerenv", "sys/class/misc/kvm"}, "vmx", NULL, "--device /dev/kvm"},
        {{"sys/class/misc/kvm"}, "vmx", "KUBERNETES_SERVICE_HOST", "device plugin"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *root = xasprintf("%s/%zu", (char *)*state, i);
        cleanup_free char *info = xasprintf("flags\t: fpu %s\nbugs\t:\n", cases[i].flags);
        put(root, "proc/cpuinfo", info);
        for (size_t f = 0; f < COUNT_OF(cases[i].files) && cases[i].files[f]; f++)
            put(root, cases[i].files[f], "");
        clearenv();
        if (cases[i].variable)
            setenv(cases[i].variable, "github-hosted", 1);
        cleanup_free char *said = kvm_device_obstacle(root, 1001, false);
        assert_contains(said, cases[i].remedy);
    }
    clearenv();
}

static void assert_obstacle(const char *root, mode_t mode, uid_t user, bool can_open,
                            const char *remedy)
{
    cleanup_free char *device = xasprintf("%s/dev/kvm", root);
    assert_int_equal(chmod(device, mode), 0);
    cleanup_free char *said = kvm_device_obstacle(root, user, can_open);
    if (remedy)
        assert_contains(text_or(said, ""), remedy);
    else
        assert_null(said);
}

static void a_closed_kvm_device_comes_with_its_remedy(void **state)
{
    const char *root = *state;
    cleanup_free char *device = xasprintf("%s/dev/kvm", root);
    gid_t group = getegid() ? getegid() : 36;
    cleanup_free char *join = xasprintf("usermod -aG %u $(id -nu 1001)", group);
    clearenv();
    put(root, "dev/kvm", "");
    assert_int_equal(chown(device, (uid_t)-1, group), 0);
    assert_obstacle(root, 0660, 1001, true, NULL);
    assert_obstacle(root, 0660, 0, true, NULL);
    assert_obstacle(root, 0606, 0, true, NULL);
    assert_obstacle(root, 0600, 0, true, "the VMM does not run as root");
    assert_obstacle(root, 0600, 1001, false, "chmod 660 /dev/kvm");
    assert_obstacle(root, 0660, 1001, false, join);
    put(root, "run/.containerenv", "");
    assert_obstacle(root, 0660, 1001, false, "--group-add");
    setenv("KUBERNETES_SERVICE_HOST", "set", 1);
    assert_obstacle(root, 0660, 1001, false, "supplementalGroups");
    clearenv();
}

#define WITH_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_size_follows_the_host),
        cmocka_unit_test(written_values_win),
        WITH_ROOT(an_ancestors_limit_counts_in_version_2),
        WITH_ROOT(a_containers_limit_counts_in_version_1),
        WITH_ROOT(a_short_host_loses_only_a_vm_beyond_its_reservation),
        WITH_ROOT(a_missing_kvm_device_comes_with_its_remedy),
        WITH_ROOT(a_closed_kvm_device_comes_with_its_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
