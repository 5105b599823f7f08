#include "sandbox/oci/source.h"

#include "base/text.h"
#include "sandbox/oci/archive.h"
#include "sandbox/policy/address.h"
#include "sandbox/policy/name.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define REGISTRY "docker://"
#define REFERENCE_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/:@[]"

enum { REFERENCE_MAX = 512 };

static const char *const file_transports[] = {OCI_ARCHIVE, DOCKER_ARCHIVE, "oci:"};

void oci_source_free(struct oci_source *source)
{
    replace_text(&source->location, NULL);
    replace_text(&source->version, NULL);
}

/* `text` is a path, which after a transport may have `:NAME` behind it. */
static int parse_file(struct oci_source *out, const char *transport, const char *text,
                      struct error *err)
{
    const char *selector = text + (transport ? strcspn(text, ":") : strlen(text));
    cleanup_free char *given = xstrndup(text, (size_t)(selector - text));
    cleanup_free char *path = realpath(given, NULL);
    struct stat st;
    if (!path || stat(path, &st) < 0)
        return error_set(err, errno, "open %s", given);
    if (strchr(path, ':'))
        return error_set(err, 0, "skopeo cannot read %s; move it to a path without a colon", path);
    if (!S_ISDIR(st.st_mode) && !S_ISREG(st.st_mode))
        return error_set(err, 0, "%s is not a regular file; save the image to one first", given);
    if (!transport && S_ISDIR(st.st_mode))
        transport = "oci:";
    if (!transport && oci_archive_detect(&transport, path, err) < 0)
        return -1;
    out->location = xasprintf("%s%s%s", transport, path, selector);
    if (S_ISREG(st.st_mode))
        out->version =
            xasprintf("%llu %lld %lld.%ld", (unsigned long long)st.st_ino, (long long)st.st_size,
                      (long long)st.st_ctim.tv_sec, st.st_ctim.tv_nsec);
    return 0;
}

static int parse_reference(struct oci_source *out, const char *reference, struct error *err)
{
    size_t length = strlen(reference);
    if (length > REFERENCE_MAX || strspn(reference, REFERENCE_BYTES) != length ||
        strstr(reference, "//") || !(isalnum((unsigned char)reference[0]) || reference[0] == '['))
        return error_set(
            err, 0,
            "%.200s is not an image reference; write one like registry.example.com/team/image:1.2",
            reference);

    /* As in Docker, what precedes the first slash is a registry only if it looks like one. */
    size_t first = strcspn(reference, "/");
    struct host host = {0};
    int port;
    bool has_host =
        reference[first] &&
        (strcspn(reference, ".:") < first || text_starts_with(reference, "localhost/")) &&
        authority_parse(&host, &port, reference, first);
    bool is_address = has_host && host.kind == HOST_ADDRESS;
    out->on_loopback =
        has_host && (text_equal(host.text, "localhost") || text_equal(host.text, "::1") ||
                     (is_address && text_starts_with(host.text, "127.")));
    /* The fence sees every connection but those that a company proxy makes for us. */
    if (out->public_only &&
        (out->on_loopback || host.kind == HOST_NUMERIC ||
         (is_address && address_classify_text(host.text, NULL) != ADDRESS_PUBLIC)))
        return error_set(
            err, 0,
            "%s is at a private address, which only the operator's settings (--config) may name",
            reference);
    out->location = xasprintf(REGISTRY "%s", reference);
    out->version = xstrdup(strstr(reference, "@sha256:"));
    return 0;
}

int oci_source_parse(struct oci_source *out, const char *text, bool untrusted, struct error *err)
{
    *out = (struct oci_source){.public_only = untrusted};
    if (text_starts_with(text, REGISTRY))
        return parse_reference(out, text + strlen(REGISTRY), err);
    const char *transport = NULL;
    for (size_t i = 0; i < COUNT_OF(file_transports); i++)
        if (text_starts_with(text, file_transports[i]))
            transport = file_transports[i];

    struct stat st;
    bool is_file = transport || text[0] == '/' || text[0] == '.' || text_ends_with(text, ".tar") ||
                   (!untrusted && stat(text, &st) == 0 && S_ISREG(st.st_mode));
    if (!is_file)
        return parse_reference(out, text, err);
    if (untrusted)
        return error_set(err, 0,
                         "%.200s is a file of this machine, which only the operator's settings "
                         "(--config) may name",
                         text);
    return parse_file(out, transport, text + strlen(text_or(transport, "")), err);
}
