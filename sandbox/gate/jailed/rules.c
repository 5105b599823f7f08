#include "sandbox/gate/jailed/rules.h"

#include "base/text.h"
#include "sandbox/policy/network.h"

#include <ctype.h>
#include <string.h>

#define HOP_BY_HOP "connection,keep-alive,te,trailer,transfer-encoding,upgrade,content-length"
/* The gate sets Host. The others can send a request to another site behind the same proxy or
 * CDN. */
#define ROUTING                                                                                    \
    "host,expect,forwarded,x-forwarded-host,x-forwarded-server,x-host,x-original-host,x-original-" \
    "url,x-rewrite-url"
/* What a download needs, apart from ranges and compression. */
#define ORDINARY                                                                                   \
    "accept,user-agent,cache-control,pragma,if-none-match,if-modified-since,git-protocol"
/* Each turns a GET into something else. */
#define METHOD_CHANGING "upgrade,x-http-method,x-http-method-override,x-method-override"

bool rules_list_holds(const char *list, const char *word)
{
    for (size_t length = strlen(word); list && *list;) {
        list += strspn(list, ", \t");
        size_t found = strcspn(list, ", \t");
        if (found == length && strncasecmp(list, word, length) == 0)
            return true;
        list += found;
    }
    return false;
}

static bool is_end_to_end(const char *name, const char *connection)
{
    return !rules_list_holds(HOP_BY_HOP, name) && !rules_list_holds(connection, name) &&
           strncasecmp(name, "proxy-", strlen("proxy-")) != 0;
}

/* CGI-style servers read `_` in a header's name as `-`. */
static bool is_among(const char *list, const char *name)
{
    cleanup_free char *plain = xstrdup(name);
    for (char *underscore; (underscore = strchr(plain, '_'));)
        *underscore = '-';
    return rules_list_holds(list, plain);
}

bool rules_pass_up(const char *name, const char *connection)
{
    return is_end_to_end(name, connection) && !is_among(ROUTING "," HOP_BY_HOP, name);
}

bool rules_pass_down(const char *name, const char *connection)
{
    /* Alt-Svc would send the client to a port or protocol that the guest lacks. */
    return is_end_to_end(name, connection) && !rules_list_holds("x-deny-reason,alt-svc", name);
}

bool rules_pass_up_to_learned(const char *name)
{
    return rules_list_holds(ORDINARY ",accept-encoding,range,if-range", name);
}

bool rules_pass_up_with_credential(const char *name)
{
    return rules_list_holds(ORDINARY, name);
}

bool rules_pass_down_with_credential(const char *name)
{
    /* A session's cookie is as good as the login that opened it. */
    return !rules_list_holds("set-cookie,set-cookie2,authentication-info,accept-ranges", name);
}

bool rules_header_is_clean(const char *name, const char *value)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-.^_`|~", *at))
            return false;
    for (const char *at = value; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\t')
            return false;
    return *name != '\0';
}

size_t rules_body_bound(const struct guest_request *request)
{
    size_t bound = 0;
    list_each (header, &request->headers) {
        int64_t length = 0;
        if (strcasecmp(header->name, "transfer-encoding") == 0 ||
            (strcasecmp(header->name, "content-length") == 0 &&
             !text_to_integer(&length, header->value, 0, REQUEST_BODY_MAX)))
            return REQUEST_BODY_MAX;
        bound = LARGER(bound, (size_t)length);
    }
    return bound;
}

static bool names_destination(const char *authority, size_t length, const struct host *host,
                              int port)
{
    struct host named;
    int named_port;
    return authority_parse(&named, &named_port, authority, length) &&
           strcmp(named.text, host->text) == 0 && (named_port == 0 || named_port == port);
}

/* The path and query, or NULL if the target is an absolute URL for somewhere else. */
static const char *path_of(const char *target, const struct host *host, int port, bool tls)
{
    const char *scheme = tls ? "https://" : "http://";
    if (target[0] == '/')
        return target;
    if (strncasecmp(target, scheme, strlen(scheme)) != 0)
        return NULL;
    const char *authority = target + strlen(scheme);
    size_t length = strcspn(authority, "/");
    if (!names_destination(authority, length, host, port))
        return NULL;
    return authority[length] ? authority + length : "/";
}

static bool is_clean_path(const char *path)
{
    for (; *path; path++)
        if (iscntrl((unsigned char)*path) || *path == ' ' || *path == '#')
            return false;
    return true;
}

/* The path must hold no character or escape at which a server might end it, or the server would see
 * another endpoint than the one that we checked. */
static bool is_git_fetch(const char *path)
{
    for (const char *escape = path; (escape = strchr(escape, '%')); escape++)
        if (!text_starts_with(escape, "%20") && !(escape[1] && strchr("89abcdefABCDEF", escape[1])))
            return false;
    return text_ends_with(path, "/git-upload-pack") && !strpbrk(path, "?;\\");
}

const char *rules_judge(const struct guest_request *request, const struct host *host, int port,
                        bool tls, const char **path)
{
    bool reads = strcmp(request->method, "GET") == 0 || strcmp(request->method, "HEAD") == 0;
    bool posts = strcmp(request->method, "POST") == 0;
    bool changes_method = false;
    list_each (header, &request->headers) {
        if (!rules_header_is_clean(header->name, header->value))
            return REASON_MALFORMED;
        if (strcasecmp(header->name, "host") == 0 &&
            !names_destination(header->value, strlen(header->value), host, port))
            return REASON_HOST;
        changes_method |= is_among(METHOD_CHANGING, header->name);
    }
    if (!reads && !posts)
        return REASON_METHOD;
    *path = path_of(request->target, host, port, tls);
    if (!*path)
        return REASON_HOST;
    if (!is_clean_path(*path))
        return REASON_MALFORMED;
    if (changes_method || (reads ? rules_body_bound(request) > 0 : !is_git_fetch(*path)))
        return REASON_METHOD;
    return NULL;
}
