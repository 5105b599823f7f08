#include "sandbox/vm/accel.h"

#include "base/io.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "sandbox/vm/files.h"
#include "sandbox/vm/kvm_device.h"
#include "sandbox/vm/vmm.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define WORKS "works"
#define TRIAL_MS (20 * SECOND_MS)
#define EMULATED_TRIAL_MS (2 * MINUTE_MS)
#define REQUIRED_TRIAL_MS (5 * MINUTE_MS)

enum {
    TRIAL_CPUS = 2,
    TRIAL_MEMORY_MIB = 256,
    TRIAL_DISK_MIB = 64,
    /* A trial may have failed just because the machine was busy, so a failure expires. */
    FAILURE_KEPT_SECONDS = 24 * 60 * 60,
};

char *accel_host_description(void)
{
    cleanup_free char *model = arch_processor_model();
    struct utsname system = {0};
    uname(&system);
    return xasprintf("%s %s %s", model, system.release, system.version);
}

/* Boots a small trial guest. `*took_ms` is set whether or not it succeeds. */
static int time_boot(int64_t *took_ms, const struct blueprint *blueprint, bool kvm, int64_t wait_ms,
                     struct error *err)
{
    struct blueprint trial = *blueprint;
    trial.kvm = kvm;
    trial.size = (struct vm_size){TRIAL_CPUS, TRIAL_MEMORY_MIB, TRIAL_DISK_MIB};
    trial.reserved_mib = TRIAL_MEMORY_MIB;
    CLEANUP(machine_stop_at) struct machine *machine = NULL;
    struct deadline deadline = deadline_in(wait_ms);
    int result = machine_try_boot(&machine, &trial, MACHINE_NO_DRIVES, deadline, err);
    *took_ms = wait_ms - deadline_left_ms(deadline);
    return result;
}

/* Some hosts' KVM hangs every guest, and a slow or busy host looks the same for a while. An
 * emulated boot shows how slow this host is, and KVM gets twice as long before emulation is
 * preferred. */
static int boot_within_adaptive_limit(int64_t *took_ms, const struct blueprint *blueprint,
                                      struct error *err)
{
    if (time_boot(took_ms, blueprint, true, TRIAL_MS, err) == 0)
        return 0;
    int64_t emulated_ms;
    struct error failure;
    if (err->code != ETIMEDOUT)
        return -1;
    if (time_boot(&emulated_ms, blueprint, false, EMULATED_TRIAL_MS, &failure) < 0 &&
        failure.code != ETIMEDOUT) {
        *err = failure;
        return -1;
    }
    if (2 * emulated_ms <= TRIAL_MS)
        return -1;
    log_info("this machine is slow or busy, so KVM gets %" PRId64 " s",
             2 * emulated_ms / SECOND_MS);
    return time_boot(took_ms, blueprint, true, 2 * emulated_ms, err);
}

/* Appends WORKS, or what went wrong. If KVM is `required`, giving up early would gain nothing. */
static int try_kvm(struct buf *verdict, const struct blueprint *blueprint, bool required,
                   struct error *err)
{
    PROGRESS_SCOPE("trying KVM (once)");
    int64_t took_ms;
    if ((required ? time_boot(&took_ms, blueprint, true, REQUIRED_TRIAL_MS, err)
                  : boot_within_adaptive_limit(&took_ms, blueprint, err)) == 0)
        buf_add_text(verdict, WORKS);
    else if (err->code == ETIMEDOUT)
        buf_printf(verdict, "a guest did not boot on it in %" PRId64 " s", took_ms / SECOND_MS);
    else if (err->code == EPIPE || err->code == ECONNRESET)
        buf_printf(verdict, "a guest did not boot on it: %s", err->message);
    else
        return -1;
    return 0;
}

/* Reads the text that is cached at `path`, and returns whether it still applies. WORKS always does.
 * A failure does until it expires, unless KVM is `required`. */
static bool read_cached(struct buf *verdict, const char *path, bool required)
{
    struct stat st;
    struct error ignored;
    if (stat(path, &st) == 0 && file_read(verdict, path, &ignored) == 0 && verdict->length &&
        (text_equal(verdict->data, WORKS) ||
         (!required && time(NULL) - st.st_mtime < FAILURE_KEPT_SECONDS)))
        return true;
    buf_truncate(verdict, 0);
    return false;
}

static int check_kvm(struct buf *verdict, const struct blueprint *blueprint, bool required,
                     struct error *err)
{
    cleanup_free char *obstacle =
        kvm_device_obstacle("", geteuid(), access("/dev/kvm", R_OK | W_OK) == 0);
    if (obstacle) {
        buf_add_text(verdict, obstacle);
        return 0;
    }
    cleanup_free char *folder = NULL;
    if (cache_folder(&folder, "kvm", err) < 0)
        return -1;
    cleanup_free char *host = accel_host_description();
    cleanup_free char *vmm = file_stamp(-1, blueprint->vmm_path);
    cleanup_free char *key = xasprintf("%s %s %s", host, vmm, blueprint->kernel.id);
    cleanup_free char *path = xasprintf("%s/%.32s", folder, digest_of(key, strlen(key)).hex);
    cleanup_fd int lock = -1;
    if (cache_lock(&lock, "kvm", NULL, err) < 0)
        return -1;
    if (read_cached(verdict, path, required))
        return 0;
    if (try_kvm(verdict, blueprint, required, err) < 0)
        return -1;
    return file_write(path, verdict->data, verdict->length, err);
}

/* Returns whether this reason was shown on a terminal in the last day. If not, records that it is
 * shown now. */
static bool was_shown_recently(const char *reason)
{
    cleanup_free char *folder = NULL;
    struct error ignored;
    if (cache_folder(&folder, "kvm", &ignored) < 0)
        return false;
    cleanup_free char *path = xasprintf("%s/said", folder);
    cleanup_buf struct buf said = {.max = sizeof ignored.message};
    if (read_cached(&said, path, false) && text_equal(said.data, reason))
        return true;
    (void)!file_write(path, reason, strlen(reason), &ignored);
    return false;
}

/* Each run's log gets the reason once, because a log is read without the earlier ones. On a
 * terminal, once a day is enough. */
static void explain_emulation(const char *reason)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&said) && !(log_is_on_terminal() && was_shown_recently(reason)))
        log_info("using software emulation, as KVM is not usable: %s", reason);
}

int accel_choose(struct blueprint *blueprint, enum accel_kind wanted, struct error *err)
{
    const struct vmm *vmm = blueprint->vmm;
    if (wanted == ACCEL_TCG)
        return vmm->emulates ? 0
                             : error_set(err, 0, "%s needs KVM; set sandbox.vmm to qemu to emulate",
                                         vmm->name);
    cleanup_buf struct buf verdict = {.max = sizeof err->message};
    bool required = wanted == ACCEL_KVM || !vmm->emulates;
    if (check_kvm(&verdict, blueprint, required, err) < 0)
        return -1;
    blueprint->kvm = text_equal(verdict.data, WORKS);
    if (blueprint->kvm)
        return 0;
    if (required)
        return error_set(err, 0,
                         "%s cannot use KVM (%s); mend that, or emulate with `sandbox: "
                         "{vmm: qemu, accel: tcg}`",
                         vmm->name, verdict.data);
    explain_emulation(verdict.data);
    return 0;
}
