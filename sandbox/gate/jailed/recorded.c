/* A learned host may serve strangers, who can read what is sent to it. So code that has seen
 * private source may choose among recorded requests, and no byte of its own goes out.
 *
 * The record is a set of digests, as a URL may hold a token. A request is known by its method, URL
 * and body. Its headers have digests of their own, because they vary with a tool's version and
 * cache: one that is not on record is left out, which costs at most a longer reply.
 *
 * A redirect's target is often signed, and new each time. The server chose it, so it may be
 * followed, but it is not stored. */
#include "sandbox/gate/jailed/recorded.h"

#include "base/digest.h"
#include "base/task.h"
#include "base/text.h"
#include "sandbox/gate/control.h"

#include <curl/curl.h>
#include <string.h>

enum { REDIRECTS_MAX = 1024 };

/* They are sent once each, in this order and spelling, so that neither can carry data. */
static const struct repeatable_header {
    const char *name;
    bool is_per_url;      /* else a value is on record for the whole host */
    const char *fallback; /* for a value that is not on record */
    const char *unless;   /* a header that is never sent, and without which this one is wrong */
} repeatable[REPEATED_HEADERS_MAX] = {
    {.name = "User-Agent", .fallback = "glovebox"},
    {.name = "Accept"},
    {.name = "Accept-Encoding"},
    {.name = "Git-Protocol"},
    {.name = "Range", .is_per_url = true, .unless = "If-Range"},
};

DEFINE_CLEANUP(CURLU, curl_url_cleanup)

struct recorded recorded_new(void)
{
    return (struct recorded){PTHREAD_MUTEX_INITIALIZER, json_object(), json_object()};
}

void recorded_free(struct recorded *recorded)
{
    json_decref(recorded->digests);
    json_decref(recorded->redirects);
}

void repeat_free(struct repeat *repeat)
{
    free(repeat->path);
}

static struct digest digest_at(const struct download *download, const char *path,
                               size_t path_length, const char *name, const char *value)
{
    cleanup_free char *origin =
        xasprintf("%s %s %d", download->tls ? "https" : "http", download->host, download->port);
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, origin);
    hasher_add(hasher, path, path_length);
    hasher_add_text(hasher, name);
    hasher_add_text(hasher, value);
    struct digest digest = hasher_finish(hasher);
    digest.hex[DOWNLOAD_DIGITS] = '\0';
    return digest;
}

static struct digest digest_with_path(const struct download *download, const char *path,
                                      size_t length)
{
    const struct guest_request *request = download->request;
    struct digest body = digest_of(buf_text(&request->body), request->body.length);
    return digest_at(download, path, length, request->method, body.hex);
}

static struct digest request_digest(const struct download *download)
{
    return digest_with_path(download, download->path, strlen(download->path));
}

/* Clients differ in which characters of a Location they percent-encode, so this ignores that. */
static struct digest redirect_digest(const struct download *download)
{
    int length = 0;
    char *decoded = curl_easy_unescape(NULL, download->path, 0, &length);
    struct digest digest =
        decoded ? digest_with_path(download, decoded, (size_t)length) : request_digest(download);
    curl_free(decoded);
    return digest;
}

static struct digest header_digest(const struct download *download,
                                   const struct repeatable_header *header, const char *value)
{
    return digest_at(download, download->path, header->is_per_url ? strlen(download->path) : 0,
                     header->name, value);
}

static void add_digest(struct recorded *recorded, const char *digest)
{
    LOCK_SCOPE(&recorded->lock);
    if (json_object_size(recorded->digests) < GATE_DOWNLOADS_MAX)
        json_object_set_new(recorded->digests, digest, json_null());
}

static bool has_digest(struct recorded *recorded, struct digest digest)
{
    LOCK_SCOPE(&recorded->lock);
    return json_object_get(recorded->digests, digest.hex);
}

void recorded_add(struct recorded *recorded, const struct download *download)
{
    add_digest(recorded, request_digest(download).hex);
    for (size_t i = 0; i < COUNT_OF(repeatable); i++) {
        const char *value = request_header(download->request, repeatable[i].name);
        if (value)
            add_digest(recorded, header_digest(download, &repeatable[i], value).hex);
    }
}

void recorded_add_digests(struct recorded *recorded, const json_t *digests)
{
    for (size_t i = 0; i < json_array_size(digests); i++) {
        const char *digest = json_string_value(json_array_get(digests, i));
        if (digest)
            add_digest(recorded, digest);
    }
}

json_t *recorded_digests(struct recorded *recorded)
{
    LOCK_SCOPE(&recorded->lock);
    json_t *digests = json_array();
    for (void *at = json_object_iter(recorded->digests); at;
         at = json_object_iter_next(recorded->digests, at))
        json_array_append_new(digests, json_text(json_object_iter_key(at)));
    return digests;
}

/* A new string in the server's own spelling, or NULL if no server redirected there. */
static char *redirected_path(struct recorded *recorded, const struct download *download)
{
    struct digest digest = redirect_digest(download);
    LOCK_SCOPE(&recorded->lock);
    return xstrdup(json_string_value(json_object_get(recorded->redirects, digest.hex)));
}

static const char *repeated_value(struct recorded *recorded, const struct download *download,
                                  const struct repeatable_header *header)
{
    const char *value = request_header(download->request, header->name);
    if (!value || (header->unless && request_header(download->request, header->unless)))
        return header->fallback;
    return has_digest(recorded, header_digest(download, header, value)) ? value : header->fallback;
}

bool recorded_repeat(struct repeat *out, struct recorded *recorded, const struct download *download)
{
    out->path = has_digest(recorded, request_digest(download))
                    ? xstrdup(download->path)
                    : redirected_path(recorded, download);
    if (!out->path)
        return false;
    for (size_t i = 0; i < COUNT_OF(repeatable); i++) {
        const char *value = repeated_value(recorded, download, &repeatable[i]);
        if (value)
            out->headers[out->header_count++] =
                (struct header){(char *)repeatable[i].name, (char *)value};
    }
    return true;
}

/* A new string, or NULL if the URL has no such part. */
static char *url_part(CURLU *url, CURLUPart part)
{
    char *found = NULL;
    char *copy = curl_url_get(url, part, &found, CURLU_DEFAULT_PORT) ? NULL : xstrdup(found);
    curl_free(found);
    return copy;
}

void recorded_add_redirect(struct recorded *recorded, const struct download *repeated,
                           const char *location)
{
    CLEANUP(curl_url_cleanup_at) CURLU *parsed = curl_url();
    cleanup_free char *from = authority_print(repeated->host, repeated->port);
    cleanup_free char *base =
        xasprintf("%s://%s%s", repeated->tls ? "https" : "http", from, repeated->path);
    /* The second URL is resolved against the first. */
    if (!parsed || strlen(location) > REQUEST_HEAD_MAX ||
        curl_url_set(parsed, CURLUPART_URL, base, 0) ||
        curl_url_set(parsed, CURLUPART_URL, location, 0))
        return;
    cleanup_free char *scheme = url_part(parsed, CURLUPART_SCHEME);
    cleanup_free char *name = url_part(parsed, CURLUPART_HOST);
    cleanup_free char *port_text = url_part(parsed, CURLUPART_PORT);
    cleanup_free char *file = url_part(parsed, CURLUPART_PATH);
    cleanup_free char *query = url_part(parsed, CURLUPART_QUERY);
    struct host host;
    int port;
    cleanup_free char *authority = xasprintf("%s:%s", text_or(name, ""), text_or(port_text, ""));
    if (!file || !authority_parse(&host, &port, authority, strlen(authority)))
        return;
    cleanup_free char *path = xasprintf("%s%s%s", file, query ? "?" : "", text_or(query, ""));
    struct digest digest = redirect_digest(
        &(struct download){repeated->request, host.text, port, text_equal(scheme, "https"), path});

    LOCK_SCOPE(&recorded->lock);
    /* The oldest was followed long ago. An object keeps its keys in the order of insertion. */
    json_object_del(recorded->redirects, digest.hex);
    if (json_object_size(recorded->redirects) >= REDIRECTS_MAX)
        json_object_del(recorded->redirects,
                        json_object_iter_key(json_object_iter(recorded->redirects)));
    json_set_text(recorded->redirects, digest.hex, path);
}
