/* libcurl can sign too, but the version in Debian 12 gets it wrong for a path that needs encoding,
 * and for two headers of which one's name starts the other's, such as X-Team and X-Team-Id. */
#include "runner/net/sigv4.h"

#include "base/digest.h"
#include "base/text.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>

#define ALGORITHM "AWS4-HMAC-SHA256"

struct mac {
    unsigned char bytes[SHA256_DIGEST_LENGTH];
};

/* By name and then by value. */
static int by_parameter(const void *a, const void *b)
{
    const char *left = *(char *const *)a;
    const char *right = *(char *const *)b;
    cleanup_free char *left_name = xstrndup(left, strcspn(left, "="));
    cleanup_free char *right_name = xstrndup(right, strcspn(right, "="));
    int order = strcmp(left_name, right_name);
    return order != 0 ? order : strcmp(left, right);
}

static char *canonical_query(const char *query)
{
    cleanup_strings struct strings parameters = {0};
    cleanup_free char *copy = xstrdup(query);
    for (char *rest = copy, *parameter; (parameter = strsep(&rest, "&"));)
        if (*parameter)
            *list_add(&parameters) =
                xasprintf("%s%s", parameter, strchr(parameter, '=') ? "" : "=");
    list_sort(&parameters, by_parameter);
    struct buf out = {.max = 2 * strlen(text_or(query, ""))};
    list_each (parameter, &parameters)
        buf_printf(&out, "%s%s", out.length ? "&" : "", *parameter);
    return buf_take(&out);
}

static struct mac hmac(const void *key, size_t key_length, const char *text)
{
    struct mac mac = {0};
    HMAC(EVP_sha256(), key, (int)key_length, (const unsigned char *)text, strlen(text), mac.bytes,
         NULL);
    return mac;
}

/* The key is derived from the secret through each part of the scope in turn. */
static struct digest signature_of(const char *text, const struct aws_signer *signer,
                                  const char *day)
{
    cleanup_free char *secret = xasprintf("AWS4%s", signer->secret);
    struct mac mac = hmac(secret, strlen(secret), day);
    const char *const steps[] = {signer->region, signer->service, "aws4_request", text};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        mac = hmac(mac.bytes, sizeof mac.bytes, steps[i]);
    struct digest signature;
    for (size_t i = 0; i < sizeof mac.bytes; i++)
        snprintf(signature.hex + 2 * i, sizeof signature.hex - 2 * i, "%02x", mac.bytes[i]);
    return signature;
}

int sigv4_sign(struct http_request *request, const struct aws_signer *signer, time_t now,
               struct error *err)
{
    CLEANUP(url_parts_free) struct url_parts url = {0};
    if (!url_split(&url, request->url))
        return error_set_kind(err, ERROR_USAGE, "the URL to sign is malformed");
    char moment[sizeof "20000101T000000Z"] = "";
    strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){0}));
    cleanup_free char *day = xstrndup(moment, strlen("20000101"));
    bool is_usual_port = text_equal(url.port, text_equal(url.scheme, "https") ? "443" : "80");
    cleanup_free char *host =
        is_usual_port ? xstrdup(url.host) : xasprintf("%s:%s", url.host, url.port);
    const char *token = signer->session_token;

    const char *names = token ? "host;x-amz-date;x-amz-security-token" : "host;x-amz-date";
    cleanup_free char *token_line = token ? xasprintf("x-amz-security-token:%s\n", token) : NULL;
    /* The path is encoded a second time, as every service but S3 wants. */
    cleanup_free char *path = text_percent_encode(url.path, "/-._~");
    cleanup_free char *query = canonical_query(url.query);
    struct digest body = digest_of(text_or(request->body, ""), request->body_length);
    cleanup_free char *canonical =
        xasprintf("%s\n%s\n%s\nhost:%s\nx-amz-date:%s\n%s\n%s\n%s", request->method, path, query,
                  host, moment, text_or(token_line, ""), names, body.hex);
    struct digest digest = digest_of(canonical, strlen(canonical));
    cleanup_free char *scope =
        xasprintf("%s/%s/%s/aws4_request", day, signer->region, signer->service);
    cleanup_free char *text = xasprintf(ALGORITHM "\n%s\n%s\n%s", moment, scope, digest.hex);
    struct digest signature = signature_of(text, signer, day);

    *list_add(&request->headers) = xasprintf("Host: %s", host);
    *list_add(&request->headers) = xasprintf("x-amz-date: %s", moment);
    if (token)
        *list_add(&request->headers) = xasprintf("x-amz-security-token: %s", token);
    *list_add(&request->headers) =
        xasprintf("Authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                  signer->key_id, scope, names, signature.hex);
    return 0;
}
