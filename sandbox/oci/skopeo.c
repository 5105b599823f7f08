#include "sandbox/oci/skopeo.h"

#include "base/bundle.h"
#include "base/cache.h"
#include "base/io.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/proxy_env.h"
#include "base/system_cas.h"
#include "base/text.h"
#include "sandbox/oci/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define IDENTIFY_MS (2 * MINUTE_MS)
#define STALL_MS (10 * MINUTE_MS)
#define COPY_MS (120 * MINUTE_MS)
#define PROGRESS_MS (5 * SECOND_MS)
#define DOWNLOAD_MAX ((uint64_t)32 * 1024 * MIB)

static void gather_environment(struct strings *env)
{
    static const char *const passed[] = {"PATH",
                                         "HOME",
                                         "XDG_RUNTIME_DIR",
                                         "XDG_CONFIG_HOME",
                                         "REGISTRY_AUTH_FILE",
                                         "DOCKER_CONFIG",
                                         "CONTAINERS_REGISTRIES_CONF",
                                         "https_proxy",
                                         "HTTPS_PROXY",
                                         "http_proxy",
                                         "HTTP_PROXY",
                                         "no_proxy",
                                         "NO_PROXY"};
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        if (text_from_environment(passed[i]))
            *list_add(env) = xasprintf("%s=%s", passed[i], text_from_environment(passed[i]));
    /* Go trusts this file beside the system's folder of CAs. */
    const char *named = text_or(proxy_env_ca_file(), system_cas_for_bundle());
    cleanup_free char *ca_file = named ? realpath(named, NULL) : NULL;
    if (ca_file)
        *list_add(env) = xasprintf("SSL_CERT_FILE=%s", ca_file);
    *list_add(env) = NULL;
}

/* skopeo copies nothing without a policy on signatures, which a bundle's host need not have. */
static bool lacks_policy(void)
{
    cleanup_free char *users =
        xasprintf("%s/.config/containers/policy.json", text_or(text_from_environment("HOME"), ""));
    return bundle_root() && access(users, F_OK) < 0 && errno == ENOENT &&
           access("/etc/containers/policy.json", F_OK) < 0 && errno == ENOENT;
}

static int start(struct process *out, const struct oci_source *source, const char *scratch,
                 const char *const *arguments, int output_fd, struct error *err)
{
    cleanup_strings struct strings argv = {0};
    cleanup_strings struct strings env = {0};
    bool is_copy = text_equal(arguments[0], "copy");
    if ((source->public_only && program_find_helper(list_add(&argv), "glovebox-fence", err) < 0) ||
        program_find(list_add(&argv), "skopeo", "skopeo", err) < 0)
        return -1;
    *list_add(&argv) = xasprintf("--tmpdir=%s", scratch);
    /* This is the policy that Debian's package installs. */
    if (lacks_policy())
        strings_add(&argv, "--insecure-policy");
    for (; *arguments; arguments++)
        strings_add(&argv, *arguments);
    if (source->public_only)
        strings_add(&argv, is_copy ? "--src-no-creds" : "--no-creds");
    *list_add(&argv) = NULL;
    gather_environment(&env);
    struct process_spec spec = {
        .argv = (const char *const *)argv.items,
        .env = (const char *const *)env.items,
        .fds = (const int[]){PROCESS_NULL, output_fd, PROCESS_LOG},
        .fd_count = 3,
    };
    return process_spawn(out, &spec, err);
}

int skopeo_identify(struct digest *out, const struct oci_source *source, const char *scratch,
                    struct error *err)
{
    cleanup_free char *path = xasprintf("%s/manifest", scratch);
    cleanup_fd int output = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (output < 0)
        return error_set(err, errno, "create %s", path);
    const char *arguments[] = {"inspect", "--raw", source->location,
                               source->on_loopback ? "--tls-verify=false" : NULL, NULL};
    cleanup_process struct process process = {0};
    if (start(&process, source, scratch, arguments, output, err) < 0 ||
        process_succeed(&process, "skopeo", deadline_in(IDENTIFY_MS), err) < 0)
        return -1;
    return digest_of_file(out, path, err);
}

static uint64_t size_of_files(const char *folder)
{
    cleanup_strings struct strings names = {0};
    struct error not_yet;
    uint64_t total = 0;
    if (cache_list(&names, folder, &not_yet) < 0)
        return 0;
    list_each (name, &names) {
        cleanup_free char *path = xasprintf("%s/%s", folder, *name);
        struct stat st;
        total += stat(path, &st) == 0 ? (uint64_t)st.st_size : 0;
    }
    return total;
}

static int watch(const struct process *process, const char *folder, struct error *err)
{
    struct deadline end = deadline_in(COPY_MS);
    struct deadline stall = deadline_in(STALL_MS);
    uint64_t before = 0;
    for (int exit_code; process_wait(process, &exit_code, deadline_in(PROGRESS_MS), err) < 0;) {
        if (err->code != ETIMEDOUT)
            return -1;
        uint64_t size = size_of_files(folder);
        if (size > DOWNLOAD_MAX)
            return error_set(err, 0, "the image is larger than %" PRIu64 " MiB",
                             DOWNLOAD_MAX / MIB);
        if (size != before)
            stall = deadline_in(STALL_MS);
        if (deadline_passed(deadline_earlier(stall, end)))
            return error_set(err, ETIMEDOUT, "fetch the layers");
        before = size;
        progress_detail("fetching layers: %" PRIu64 " MiB so far", size / MIB);
    }
    return process_succeed(process, "skopeo", deadline_in(SECOND_MS), err);
}

/* Gives the caller the location to copy from. */
static int make_readable(char **out, const char *location, const char *scratch, struct error *err)
{
    if (!text_starts_with(location, OCI_ARCHIVE)) {
        *out = xstrdup(location);
        return 0;
    }
    const char *rest = location + strlen(OCI_ARCHIVE);
    cleanup_free char *path = xstrndup(rest, strcspn(rest, ":"));
    cleanup_free char *folder = xasprintf("%s/layout", scratch);
    *out = xasprintf("oci:%s%s", folder, rest + strlen(path));
    return oci_archive_unwrap(path, folder, err);
}

int skopeo_copy(const struct oci_source *source, const char *scratch, struct error *err)
{
    cleanup_free char *location = NULL;
    if (make_readable(&location, source->location, scratch, err) < 0)
        return -1;
    cleanup_free char *folder = xasprintf("%s/" SKOPEO_COPY, scratch);
    cleanup_free char *destination = xasprintf("dir:%s", folder);
    const char *arguments[] = {"copy",
                               "--quiet",
                               "--remove-signatures",
                               "--retry-times=2",
                               location,
                               destination,
                               source->on_loopback ? "--src-tls-verify=false" : NULL,
                               NULL};
    cleanup_process struct process process = {0};
    return start(&process, source, scratch, arguments, PROCESS_NULL, err) < 0
               ? -1
               : watch(&process, folder, err);
}
