/* Besides starting the service, this points the image's clients at the resolver and the run's CA.
 * It is on the path of every VM's start, so it only writes small new files, and reads none. */
#include "sandbox/guest/net/net.h"

#include "base/io.h"
#include "sandbox/guest/net/resolver.h"
#include "sandbox/guest/net/service.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUNDLE "/etc/ssl/certs/ca-certificates.crt"
#define PEM_END "-----END CERTIFICATE-----\n"

const char *const net_environment[] = {
    "SSL_CERT_FILE=" BUNDLE,     "NODE_EXTRA_CA_CERTS=" BUNDLE,
    "PIP_CERT=" BUNDLE,          "REQUESTS_CA_BUNDLE=" BUNDLE,
    "CARGO_HTTP_CAINFO=" BUNDLE, "CURL_CA_BUNDLE=" BUNDLE,
    "GIT_SSL_CAINFO=" BUNDLE,    NULL,
};

int net_start(struct error *err)
{
    return service_start(err);
}

static int create(const char *path)
{
    /* Unlinking spares the overlay a copy of the old file, and replaces a dangling link. */
    unlink(path);
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
}

static int put_file(const char *path, const void *bytes, size_t length, struct error *err)
{
    cleanup_fd int fd = create(path);
    if (fd < 0 && errno == ENOENT) {
        for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
            cleanup_free char *parent = xstrndup(path, (size_t)(slash - path));
            mkdir(parent, 0755);
        }
        fd = create(path);
    }
    if (fd < 0)
        return error_set(err, errno, "create %s", path);
    return fd_write_all(fd, bytes, length, deadline_in(MINUTE_MS), err);
}

/* Writes `name` in each folder that matches `pattern` and exists. */
static int put_where_found(const char *pattern, const char *name, const void *bytes, size_t length,
                           struct error *err)
{
    glob_t found = {0};
    int result = 0;
    glob(pattern, GLOB_BRACE | GLOB_NOSORT | GLOB_ONLYDIR, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && result == 0; i++) {
        cleanup_free char *path = xasprintf("%s%s", found.gl_pathv[i], name);
        result = put_file(path, bytes, length, err);
    }
    globfree(&found);
    return result;
}

static int write_files(const struct welcome *welcome, struct error *err)
{
    static const char resolver[] = "nameserver " RESOLVER_ADDRESS "\n";
    const char *pem = welcome->pem;
    size_t pem_length = welcome->head.pem_length;
    const char *first_end = memmem(pem, pem_length, PEM_END, strlen(PEM_END));
    size_t run_ca_length = first_end ? (size_t)(first_end - pem) + strlen(PEM_END) : 0;

    if (put_file("/etc/resolv.conf", resolver, strlen(resolver), err) < 0 ||
        put_file(BUNDLE, pem, pem_length, err) < 0 ||
        /* From here update-ca-certificates puts it back, and into the store of a later JDK. */
        put_file("/usr/local/share/ca-certificates/glovebox.crt", pem, run_ca_length, err) < 0 ||
        put_where_found("/etc/pki/tls/certs/", "ca-bundle.crt", pem, pem_length, err) < 0)
        return -1;
    /* Java prefers this file to cacerts. */
    return put_where_found(
        "{/usr/lib/jvm/*,/opt/java/*,/usr/java/*,/usr/local/openjdk*}/{,jre/}lib/security/",
        "jssecacerts", welcome->java, welcome->head.java_length, err);
}

int net_attach(int egress_fd, const void *greeting, size_t length, struct error *err)
{
    static bool files_written; /* a clone has them from the VM that it was frozen from */
    struct welcome welcome;
    if (welcome_parse(&welcome, greeting, length, err) < 0 ||
        service_attach(egress_fd, &welcome, err) < 0)
        return -1;
    if (!files_written && write_files(&welcome, err) < 0)
        return -1;
    files_written = true;
    return 0;
}
