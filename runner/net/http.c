#include "runner/net/http.h"

#include "base/bundle.h"
#include "base/log.h"
#include "base/proxy_env.h"
#include "base/system_cas.h"
#include "base/task.h"
#include "base/text.h"
#include "base/version.h"
#include "sandbox/policy/policy.h"

#include <curl/curl.h>
#include <errno.h>
#include <nss.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define CONNECT_TIMEOUT_MS (30 * SECOND_MS)
#define ERROR_BODY_MAX MIB
#define RETRY_AFTER_MAX_MS (MINUTE_MS * 60 * 24)

enum { HEADER_COUNT_MAX = 256 };

struct http_client {
    CURLM *multi; /* holds the open connections, and lets a wait be cancelled */
};

struct transfer {
    CURL *easy;
    const struct http_request *request;
    struct http_response *response;
    size_t received;
    int64_t last_activity_ms;
    int body_result; /* as on_body returns it */
    struct error *err;
};

/* Keeps one request off the addresses that a guest may not reach either. */
struct address_guard {
    struct host host;
    bool may_be_private;
    struct strings own_addresses;
    bool refused;
    bool opened;
};

DEFINE_CLEANUP(CURL, curl_easy_cleanup)
DEFINE_CLEANUP(CURLU, curl_url_cleanup)
DEFINE_CLEANUP(struct curl_slist, curl_slist_free_all)

void url_parts_free(struct url_parts *parts)
{
    curl_free(parts->scheme);
    curl_free(parts->host);
    curl_free(parts->port);
    curl_free(parts->path);
    curl_free(parts->query);
}

bool url_split(struct url_parts *out, const char *url)
{
    CLEANUP(curl_url_cleanup_at) CURLU *parsed = curl_url();
    return parsed && !curl_url_set(parsed, CURLUPART_URL, url, 0) &&
           !curl_url_get(parsed, CURLUPART_SCHEME, &out->scheme, 0) &&
           !curl_url_get(parsed, CURLUPART_HOST, &out->host, 0) &&
           !curl_url_get(parsed, CURLUPART_PORT, &out->port, CURLU_DEFAULT_PORT) &&
           !curl_url_get(parsed, CURLUPART_PATH, &out->path, 0) &&
           curl_url_get(parsed, CURLUPART_QUERY, &out->query, 0) != CURLUE_OUT_OF_MEMORY;
}

/* As url_split, with the host free of an IPv6 address's brackets. */
static bool destination_of(struct url_parts *origin, struct host *host, int *port, const char *url)
{
    int64_t number;
    if (!url_split(origin, url) || !text_to_integer(&number, origin->port, 0, UINT16_MAX))
        return false;
    const char *start = origin->host + (origin->host[0] == '[');
    *host = host_parse(start, strcspn(start, "]"));
    *port = (int)number;
    return true;
}

/* Lends the proxy for a URL, or NULL to go direct. */
static const char *proxy_for(const char *url)
{
    CLEANUP(url_parts_free) struct url_parts origin = {0};
    struct host host;
    int port;
    return destination_of(&origin, &host, &port, url)
               ? proxy_env_url(origin.scheme, host.text, port)
               : NULL;
}

bool http_same_origin(const char *url, const char *other)
{
    CLEANUP(url_parts_free) struct url_parts a = {0};
    CLEANUP(url_parts_free) struct url_parts b = {0};
    return url_split(&a, url) && url_split(&b, other) && strcmp(a.scheme, b.scheme) == 0 &&
           strcasecmp(a.host, b.host) == 0 && strcmp(a.port, b.port) == 0;
}

bool http_is_confidential(const char *url)
{
    CLEANUP(url_parts_free) struct url_parts origin = {0};
    return url_split(&origin, url) &&
           (text_equal(origin.scheme, "https") || strcasecmp(origin.host, "localhost") == 0 ||
            text_equal(origin.host, "127.0.0.1") || text_equal(origin.host, "[::1]"));
}

char *http_url_without_login(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *authority = scheme_end ? scheme_end + 3 : url;
    const char *at = memrchr(authority, '@', strcspn(authority, "/"));
    if (!at)
        return xasprintf("%s", url);
    cleanup_free char *login = xstrndup(authority, (size_t)(at - authority));
    const char *colon = strchr(login, ':');
    secret_add(colon ? colon + 1 : login);
    return xasprintf("%.*s%s", (int)(authority - url), url, at + 1);
}

int http_setup(struct error *err)
{
    static const char *const proxies[] = {"https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"};
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK)
        return error_set(err, 0, "start libcurl: %s", curl_easy_strerror(code));
    /* The host's other resolvers are plug-ins, which were built for the host's C library. */
    if (bundle_root())
        __nss_configure_lookup("hosts", "files dns");
    /* This only registers the proxies' passwords as secrets. */
    for (size_t i = 0; i < COUNT_OF(proxies); i++)
        free(http_url_without_login(text_or(text_from_environment(proxies[i]), "")));
    return 0;
}

struct http_client *http_client_new(void)
{
    struct http_client *client = xcalloc(1, sizeof *client);
    client->multi = curl_multi_init();
    return client;
}

void http_client_free(struct http_client *client)
{
    curl_multi_cleanup(client->multi);
    free(client);
}

static size_t on_header(const char *line, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct strings *headers = &transfer->response->headers;
    cleanup_free char *text = xstrndup(line, size * count);
    text[strcspn(text, "\r\n")] = '\0';
    if (text_starts_with(text, "HTTP/")) /* earlier headers were a proxy's, or of a 1xx reply */
        strings_free(headers);
    else if (*text && headers->count < HEADER_COUNT_MAX)
        strings_add(headers, text);
    transfer->last_activity_ms = clock_ms();
    return size * count;
}

static size_t on_body(const char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const struct http_request *request = transfer->request;
    size_t length = size * count;
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    transfer->last_activity_ms = clock_ms();
    transfer->received += length;
    if (transfer->received > request->response_max)
        transfer->body_result = error_set(
            transfer->err, EFBIG, "the reply is longer than %zu bytes", request->response_max);
    else if (request->on_body && status / 100 == 2)
        transfer->body_result = request->on_body(request->context, bytes, length, transfer->err);
    else
        buf_add(&transfer->response->body, bytes, length);
    return transfer->body_result == 0 ? length : 0;
}

static int list_headers(struct curl_slist **out, const struct strings *headers, struct error *err)
{
    *out = curl_slist_append(NULL, "Expect:");
    list_each (header, headers) {
        if (strpbrk(*header, "\r\n"))
            return error_set_kind(err, ERROR_USAGE,
                                  "the %.*s header holds a line end; check the key or token",
                                  (int)strcspn(*header, ":\r\n"), *header);
        if (!*out || !curl_slist_append(*out, *header))
            return error_set(err, ENOMEM, "add a header");
    }
    return 0;
}

static CURLcode add_system_cas(CURL *easy, void *tls_context, void *unused)
{
    (void)easy;
    (void)unused;
    return SSL_CTX_load_verify_file(tls_context, system_cas_for_bundle())
               ? CURLE_OK
               : CURLE_SSL_CACERT_BADFILE;
}

static void choose_cas(CURL *easy)
{
    const char *file = text_or(proxy_env_ca_file(), system_cas_for_bundle());
    if (!file)
        return;
    curl_easy_setopt(easy, CURLOPT_CAINFO, file);
    curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, file);
    /* Beside a private CA, the system's stay trusted through libcurl's default CA folder. A
     * bundle's host may have no such folder. */
    if (proxy_env_ca_file() && system_cas_for_bundle())
        curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, add_system_cas);
}

static void configure(struct transfer *transfer, struct curl_slist *headers, char *detail)
{
    CURL *easy = transfer->easy;
    const struct http_request *request = transfer->request;
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "glovebox/" GLOVEBOX_VERSION);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    /* Empty strings keep libcurl from reading the environment by rules of its own. */
    curl_easy_setopt(easy, CURLOPT_PROXY, text_or(proxy_for(request->url), ""));
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    choose_cas(easy);
    if (request->body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_length);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
        /* libcurl sends a request again by itself when a reused connection dies with no reply,
         * and a write that did arrive would then happen twice. */
        curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
    }
}

static void guard_free(struct address_guard *guard)
{
    strings_free(&guard->own_addresses);
}

/* libcurl calls this with each address that it is about to try, so no second lookup can differ. */
static curl_socket_t open_if_permitted(void *context, curlsocktype purpose,
                                       struct curl_sockaddr *to)
{
    (void)purpose;
    struct address_guard *guard = context;
    bool permitted = policy_permits_address(address_classify(&to->addr, &guard->own_addresses),
                                            guard->may_be_private);
    guard->refused |= !permitted;
    guard->opened |= permitted;
    return permitted ? socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol)
                     : CURL_SOCKET_BAD;
}

static int refuse_address(const struct address_guard *guard, struct error *err)
{
    return error_set_plain(
        err, EACCES,
        "%s has no public address; unless it is link-local or cloud metadata, the "
        "operator's settings can allow it under `network.private`",
        guard->host.text);
}

static int guard_addresses(struct address_guard *guard, CURL *easy,
                           const struct http_request *request, struct error *err)
{
    CLEANUP(url_parts_free) struct url_parts origin = {0};
    cleanup_policy struct policy policy = {0};
    int port;
    if (!destination_of(&origin, &guard->host, &port, request->url) ||
        guard->host.kind == HOST_INVALID)
        return error_set_kind(err, ERROR_USAGE, "its address has no valid host name");
    if (policy_parse(&policy, &(struct network_policy){.private = *request->private_hosts}, err) <
            0 ||
        address_list_own(&guard->own_addresses, err) < 0)
        return -1;
    guard->may_be_private = policy_is_private(&policy, &guard->host, port);
    /* A proxy resolves names itself, so behind one only a literal address can be judged. */
    if (guard->host.kind != HOST_NAME &&
        !policy_permits_address(address_classify_text(guard->host.text, &guard->own_addresses),
                                guard->may_be_private))
        return refuse_address(guard, err);
    if (!proxy_for(request->url) &&
        (curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_if_permitted) ||
         curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, guard)))
        return error_set(err, ENOTSUP, "have libcurl check addresses");
    return 0;
}

static int run_transfer(CURLM *multi, struct transfer *transfer, CURLcode *result)
{
    const struct http_request *request = transfer->request;
    for (;;) {
        int running = 0;
        CURLMcode code = curl_multi_perform(multi, &running);
        if (code != CURLM_OK)
            return error_set(transfer->err, 0, "%s", curl_multi_strerror(code));
        const CURLMsg *message = curl_multi_info_read(multi, &running);
        if (message) {
            *result = message->data.result;
            return 0;
        }
        if (cancel_check(transfer->err) < 0)
            return -1;
        if (deadline_passed(request->deadline) ||
            (request->idle_ms && clock_ms() - transfer->last_activity_ms > request->idle_ms))
            return error_set(transfer->err, ETIMEDOUT, "the server did not answer in time");
        curl_multi_poll(multi, NULL, 0, CANCEL_POLL_MS, NULL);
    }
}

static int set_curl_error(CURLcode code, const char *detail, struct error *err)
{
    const char *text = *detail ? detail : curl_easy_strerror(code);
    bool untrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    error_format(err, 0, "%s%s", text,
                 untrusted ? "; for a private CA, set GLOVEBOX_CA_FILE to its PEM file" : "");
    if (untrusted || code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL)
        err->kind = ERROR_USAGE;
    else if (code == CURLE_OPERATION_TIMEDOUT)
        err->code = ETIMEDOUT;
    return -1;
}

int http_send(struct http_client *client, const struct http_request *request,
              struct http_response *out, struct error *err)
{
    http_response_free(out);
    out->body.max = request->on_body ? ERROR_BODY_MAX : request->response_max;
    char detail[CURL_ERROR_SIZE] = "";
    CLEANUP(curl_slist_free_all_at) struct curl_slist *headers = NULL;
    CLEANUP(curl_easy_cleanup_at) CURL *easy = curl_easy_init();
    if (!easy || !client->multi)
        return error_set(err, ENOMEM, "start a request");
    if (cancel_check(err) < 0 || list_headers(&headers, &request->headers, err) < 0)
        return -1;
    struct transfer transfer = {.easy = easy,
                                .request = request,
                                .response = out,
                                .last_activity_ms = clock_ms(),
                                .err = err};
    configure(&transfer, headers, detail);
    CLEANUP(guard_free) struct address_guard guard = {0};
    if (request->private_hosts && guard_addresses(&guard, easy, request, err) < 0)
        return -1;

    CURLcode code = CURLE_OK;
    curl_multi_add_handle(client->multi, easy);
    int result = run_transfer(client->multi, &transfer, &code);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &out->status);
    const char *redirect_url = NULL;
    curl_easy_getinfo(easy, CURLINFO_REDIRECT_URL, &redirect_url);
    out->redirect_url = xstrdup(redirect_url);
    const char *address = NULL;
    curl_easy_getinfo(easy, CURLINFO_PRIMARY_IP, &address);
    out->from_public_address = address && !proxy_for(request->url) &&
                               address_classify_text(address, NULL) == ADDRESS_PUBLIC;
    curl_multi_remove_handle(client->multi, easy);
    if (result < 0 || transfer.body_result < 0)
        return -1;
    if (guard.refused && !guard.opened)
        return refuse_address(&guard, err);
    return code == CURLE_OK || transfer.body_result > 0 ? 0 : set_curl_error(code, detail, err);
}

const char *http_header(const struct http_response *response, const char *name)
{
    size_t length = strlen(name);
    list_each (header, &response->headers)
        if (strncasecmp(*header, name, length) == 0 && (*header)[length] == ':')
            return *header + length + 1 + strspn(*header + length + 1, " \t");
    return NULL;
}

int64_t http_retry_after_ms(const struct http_response *response)
{
    const char *precise = http_header(response, "retry-after-ms");
    const char *value = text_or(precise, http_header(response, "retry-after"));
    if (!value)
        return -1;
    char *end = NULL;
    double wait = strtod(value, &end) * (precise ? 1 : 1000);
    if (end == value || !text_is_blank(end)) {
        time_t date = curl_getdate(value, NULL);
        if (date < 0)
            return -1;
        wait = difftime(date, time(NULL)) * 1000;
    }
    return wait > 0 ? (int64_t)SMALLER(wait, (double)RETRY_AFTER_MAX_MS) : 0;
}

void http_response_free(struct http_response *response)
{
    strings_free(&response->headers);
    buf_free(&response->body);
    replace_text(&response->redirect_url, NULL);
    response->status = 0;
}
