#include "sandbox/vm/kvm_device.h"

#include "base/io.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CPU_INFO_MAX (16 * KIB) /* holds the first processor's flags */

enum container { NO_CONTAINER, CONTAINER, POD };

static bool exists(const char *root, const char *path)
{
    cleanup_free char *full = xasprintf("%s%s", root, path);
    return access(full, F_OK) == 0;
}

static enum container find_container(const char *root)
{
    if (text_from_environment("KUBERNETES_SERVICE_HOST"))
        return POD;
    return exists(root, "/.dockerenv") || exists(root, "/run/.containerenv") ? CONTAINER
                                                                             : NO_CONTAINER;
}

static bool processor_has(const char *root, const char *flag)
{
    cleanup_free char *path = xasprintf("%s/proc/cpuinfo", root);
    cleanup_buf struct buf info = {.max = CPU_INFO_MAX};
    struct error too_long;
    (void)!file_read(&info, path, &too_long);
    cleanup_free char *words = text_replace(buf_text(&info), "\n", " ");
    cleanup_free char *word = xasprintf(" %s ", flag);
    return strstr(words, word);
}

static const char *remedy_for_no_device(const char *root)
{
    enum container container = find_container(root);
    /* A container sees in /sys whether its host has KVM. */
    if (container != NO_CONTAINER && exists(root, "/sys/class/misc/kvm"))
        return container == POD ? "request it for the pod from a device plugin, such as KubeVirt's"
                                : "start the container with `--device /dev/kvm`";
    if (text_equal(text_from_environment("RUNNER_ENVIRONMENT"), "github-hosted"))
        return "this kind of hosted runner has none, so use an x86-64 one such as ubuntu-24.04";
    if (processor_has(root, "vmx"))
        return "run `sudo modprobe kvm_intel` on the host";
    if (processor_has(root, "svm"))
        return "run `sudo modprobe kvm_amd` on the host";
    if (processor_has(root, "hypervisor"))
        return "this machine is a VM, so turn on nested virtualisation for it, or use bare metal";
    return "turn on virtualisation in the firmware, or nested virtualisation if this is a VM";
}

static char *remedy_for_no_access(const char *root, uid_t user, gid_t group)
{
    switch (find_container(root)) {
    case POD:
        return xasprintf("add %u to the pod's `securityContext.supplementalGroups`", group);
    case CONTAINER:
        return xasprintf("start the container with `--group-add %u`", group);
    default:
        return xasprintf("run `sudo usermod -aG %u $(id -nu %u)`, and then restart the runner's "
                         "service or log in again",
                         group, user);
    }
}

char *kvm_device_obstacle(const char *root, uid_t user, bool can_open)
{
    cleanup_free char *path = xasprintf("%s/dev/kvm", root);
    struct stat st;
    if (stat(path, &st) < 0)
        return xasprintf("there is no /dev/kvm; %s", remedy_for_no_device(root));
    bool by_group = st.st_gid != 0 && (st.st_mode & 0060) == 0060;
    /* Under root the VMM runs as `nobody`, in the device's group. */
    if (user == 0 ? by_group || (st.st_mode & 0006) == 0006 : can_open)
        return NULL;
    if (!by_group)
        return xasprintf("only its owner can open /dev/kvm%s; on the host, run `sudo groupadd -rf "
                         "kvm && sudo chgrp kvm /dev/kvm && sudo chmod 660 /dev/kvm`",
                         user == 0 ? ", and the VMM does not run as root" : "");
    cleanup_free char *remedy = remedy_for_no_access(root, user, st.st_gid);
    return xasprintf("this user cannot open /dev/kvm; %s", remedy);
}
