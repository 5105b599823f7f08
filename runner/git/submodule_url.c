#include "runner/git/submodule_url.h"

#include "base/text.h"
#include "runner/net/http.h"

#include <curl/curl.h>
#include <string.h>

DEFINE_CLEANUP(CURLU, curl_url_cleanup)

/* NULL unless it is `ssh://[USER@]HOST[:PORT]/PATH`, `git://` likewise, or `[USER@]HOST:PATH`. */
static char *ssh_to_https(const char *written)
{
    bool has_scheme = strstr(written, "://");
    if (has_scheme && !text_starts_with(written, "ssh://") && !text_starts_with(written, "git://"))
        return NULL;
    const char *start = written + (has_scheme ? strlen("ssh://") : 0);
    const char *end = start + strcspn(start, has_scheme ? "/" : ":/");
    if (*end != (has_scheme ? '/' : ':'))
        return NULL;
    const char *at = memrchr(start, '@', (size_t)(end - start));
    const char *host = at ? at + 1 : start;
    return xasprintf("https://%.*s/%s", (int)strcspn(host, ":/"), host, end + strspn(end, ":/"));
}

/* Git takes the parent's URL for a folder. */
static char *join(const char *parent, const char *relative)
{
    CLEANUP(curl_url_cleanup_at) CURLU *url = curl_url();
    cleanup_free char *folder = xasprintf("%s/", parent);
    char *joined = NULL;
    if (!url || curl_url_set(url, CURLUPART_URL, folder, 0) ||
        curl_url_set(url, CURLUPART_URL, relative, 0) ||
        curl_url_get(url, CURLUPART_URL, &joined, 0))
        return NULL;
    char *copy = xstrdup(joined);
    curl_free(joined);
    return copy;
}

int submodule_url(char **out, const char *written, const char *parent, struct error *err)
{
    bool is_relative = text_starts_with(written, "./") || text_starts_with(written, "../");
    cleanup_free char *url = is_relative ? join(parent, written)
                             : text_starts_with(written, "http") && strstr(written, "://")
                                 ? xstrdup(written)
                                 : ssh_to_https(written);
    if (!url || !(text_starts_with(url, "https://") || http_same_origin(url, parent)))
        return error_set(err, 0, "its address is not one that can be fetched over https://");
    *out = TAKE(url);
    return 0;
}
