#include "runner/github/client.h"

#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PUBLIC_API "https://api.github.com"
#define REQUEST_TIMEOUT_MS (5 * MINUTE_MS)
#define IDLE_MAX_MS MINUTE_MS
#define RESPONSE_MAX (64 * MIB)
#define CACHED_PAGES_MAX (64 * MIB)

enum { ATTEMPTS_MAX = 5, REDIRECTS_MAX = 5, PAGES_MAX = 200, THROTTLED_PACES = 60 };
/* All of a repository's jobs share the hour's requests, and each needs about ten to post. */
enum { POSTING_RESERVE = 100 };
/* A list can lag a moment behind a write. */
enum { SEARCHES_PER_ATTEMPT = 2 };

struct api_call {
    const char *method;
    char *url;
    char *body;
    bool repeatable;
    bool is_graphql;
    bool is_mutation;
    const char *etag; /* of the reply that we already have, or NULL */
    struct http_response response;
    json_t *reply; /* NULL unless the body is JSON */
};

static char *url_from_environment(const char *name)
{
    char *url = xstrdup(text_from_environment(name));
    while (url && text_ends_with(url, "/"))
        url[strlen(url) - 1] = '\0';
    return url;
}

/* A token for one server must never fall back to the public one. */
static int choose_urls(struct github *github, struct error *err)
{
    github->server_url = url_from_environment("GITHUB_SERVER_URL");
    github->api_url = url_from_environment("GITHUB_API_URL");
    github->graphql_url = url_from_environment("GITHUB_GRAPHQL_URL");
    if (!github->server_url && github->api_url && !text_equal(github->api_url, PUBLIC_API))
        return error_set(err, 0, "GITHUB_API_URL is set, so set GITHUB_SERVER_URL as well");
    if (!github->server_url)
        github->server_url = xstrdup(PUBLIC_SERVER);
    if (!github->api_url)
        github->api_url = text_equal(github->server_url, PUBLIC_SERVER)
                              ? xstrdup(PUBLIC_API)
                              : xasprintf("%s/api/v3", github->server_url);
    size_t root = strlen(github->api_url) - (text_ends_with(github->api_url, "/v3") ? 3 : 0);
    if (!github->graphql_url)
        github->graphql_url = xasprintf("%.*s/graphql", (int)root, github->api_url);
    return 0;
}

int github_open(struct github *out, struct error *err)
{
    *out = (struct github){.token = text_from_environment("GITHUB_TOKEN"),
                           .pace_ms = SECOND_MS,
                           .request_timeout_ms = REQUEST_TIMEOUT_MS,
                           .http = http_client_new(),
                           .writers = json_object(),
                           .pages = json_object()};
    const char *pace = text_from_environment("GLOVEBOX_GITHUB_PACE_MS");
    if (pace && !text_to_integer(&out->pace_ms, pace, 0, 10 * SECOND_MS))
        return error_set(err, 0, "GLOVEBOX_GITHUB_PACE_MS is %s; give 0 to 10000", pace);
    return choose_urls(out, err);
}

void github_close(struct github *github)
{
    free(github->server_url);
    free(github->api_url);
    free(github->graphql_url);
    free(github->login);
    json_decref(github->writers);
    json_decref(github->pages);
    http_client_free_at(&github->http);
    *github = (struct github){0};
}

static void api_call_free(struct api_call *call)
{
    free(call->url);
    free(call->body);
    http_response_free(&call->response);
    json_decref(call->reply);
}

static char *url_of(const struct github *github, const char *path)
{
    return xasprintf("%s%s", path[0] == '/' ? github->api_url : "", path);
}

static bool header_number(int64_t *out, const struct http_response *response, const char *name)
{
    return text_to_integer(out, text_or(http_header(response, name), ""), 0, UINT32_MAX);
}

static void note_rate_limit(struct github *github, const struct http_response *response)
{
    if (!header_number(&github->rate_limit.remaining, response, "x-ratelimit-remaining"))
        return;
    github->rate_limit.is_known = true;
    if (!header_number(&github->rate_limit.reset, response, "x-ratelimit-reset"))
        github->rate_limit.reset = 0;
}

bool github_is_near_limit(const struct github *github)
{
    return github->rate_limit.is_known && github->rate_limit.remaining < POSTING_RESERVE;
}

static bool is_rest_write(const struct api_call *call)
{
    return strcmp(call->method, "GET") != 0 && !call->is_graphql;
}

static int send_once(struct github *github, struct api_call *call, struct deadline deadline,
                     struct error *err)
{
    if (!http_same_origin(call->url, github->api_url))
        return error_set_kind(err, ERROR_USAGE, "the token is not sent outside GITHUB_API_URL (%s)",
                              github->api_url);
    cleanup_strings struct strings headers = {0};
    strings_add(&headers, "Accept: application/vnd.github+json");
    strings_add(&headers, "X-GitHub-Api-Version: 2022-11-28");
    if (call->body)
        strings_add(&headers, "Content-Type: application/json");
    if (github->token)
        *list_add(&headers) = xasprintf("Authorization: Bearer %s", github->token);
    if (call->etag)
        *list_add(&headers) = xasprintf("If-None-Match: %s", call->etag);
    struct http_request request = {.method = call->method,
                                   .url = call->url,
                                   .headers = headers,
                                   .body = call->body,
                                   .body_length = call->body ? strlen(call->body) : 0,
                                   .response_max = RESPONSE_MAX,
                                   .deadline = deadline,
                                   .idle_ms = IDLE_MAX_MS};

    int result = http_send(github->http, &request, &call->response, err);
    /* GraphQL has a limit of its own. */
    if (!call->is_graphql) {
        github->requests++;
        note_rate_limit(github, &call->response);
    }
    if (is_rest_write(call))
        github->next_write = deadline_in(github->pace_ms);
    if (result < 0 && err->kind == ERROR_GENERAL && (err->code == 0 || err->code == ETIMEDOUT))
        err->kind = ERROR_TRANSIENT;
    return result;
}

/* A renamed repository redirects. The method and the body stay. */
static int send_following(struct github *github, struct api_call *call, struct deadline deadline,
                          struct error *err)
{
    for (int hops = 0;; hops++) {
        if (send_once(github, call, deadline, err) < 0)
            return -1;
        const char *location = call->response.redirect_url;
        if (call->response.status / 100 != 3 || !location || hops == REDIRECTS_MAX)
            return 0;
        replace_text(&call->url, xstrdup(location));
    }
}

static bool is_throttled(const struct http_response *response)
{
    const char *body = buf_text(&response->body);
    if (response->status == 403)
        return http_header(response, "retry-after") || strcasestr(body, "rate limit") ||
               text_equal(http_header(response, "x-ratelimit-remaining"), "0");
    return response->status == 429 ||
           (response->status == 422 && strstr(body, "was submitted too quickly"));
}

static enum error_kind kind_of(const struct http_response *response)
{
    if (is_throttled(response))
        return ERROR_RATE_LIMITED;
    switch (response->status) {
    case 401:
        return ERROR_BAD_TOKEN;
    case 403:
        return ERROR_FORBIDDEN;
    case 404:
    case 410:
        return ERROR_NOT_FOUND;
    default:
        /* A 2xx status gets here when its body is not JSON: a proxy's page, or a truncated
         * reply. */
        return response->status / 100 == 5 || response->status / 100 == 2 || response->status == 408
                   ? ERROR_TRANSIENT
                   : ERROR_REJECTED;
    }
}

/* GraphQL reports its errors in a reply with the status 200. */
static int check_graphql_errors(const json_t *reply, struct error *err)
{
    const json_t *first = json_array_get(json_at(reply, "errors"), 0);
    if (!first)
        return 0;
    const char *type = json_text_at(first, "type");
    error_format(err, 0, "GitHub answered with an error (%.300s)",
                 text_or(json_text_at(first, "message"), "no message"));
    return error_mark(err, !type                                  ? ERROR_TRANSIENT
                           : text_starts_with(type, "RATE_LIMIT") ? ERROR_RATE_LIMITED
                           : text_equal(type, "FORBIDDEN")        ? ERROR_FORBIDDEN
                                                                  : ERROR_REJECTED);
}

static int check_response(struct api_call *call, struct error *err)
{
    const struct http_response *response = &call->response;
    json_decref(TAKE(call->reply));
    bool parsed =
        json_parse(&call->reply, buf_text(&response->body), response->body.length, err) == 0;
    if (response->status == 204 || (response->status == 304 && call->etag))
        return 0;
    if (response->status / 100 == 2 && parsed)
        return call->is_graphql ? check_graphql_errors(call->reply, err) : 0;
    const json_t *first = json_array_get(json_at(call->reply, "errors"), 0);
    const char *detail = text_or(json_string_value(first), json_text_at(first, "message"));
    error_format(err, 0, "GitHub answered %ld (%.300s%s%.300s)", response->status,
                 text_or(json_text_at(call->reply, "message"), "no message"), detail ? ": " : "",
                 text_or(detail, ""));
    return error_mark(err, kind_of(response));
}

static int64_t wait_before_retry(const struct github *github, const struct http_response *response,
                                 int attempt)
{
    int64_t asked = http_retry_after_ms(response);
    if (asked >= 0)
        return asked;
    if (!is_throttled(response))
        return github->pace_ms << attempt;
    int64_t reset = 0;
    if (text_equal(http_header(response, "x-ratelimit-remaining"), "0") &&
        header_number(&reset, response, "x-ratelimit-reset"))
        return LARGER(reset - time(NULL), 0) * SECOND_MS + (github->pace_ms << attempt);
    return THROTTLED_PACES * github->pace_ms << attempt;
}

/* The guard comes last, so that no wait lies between it and the write. */
static int clear_to_send(struct github *github, const struct api_call *call, struct error *err)
{
    if (is_rest_write(call) && sleep_ms(deadline_left_ms(github->next_write), err) < 0)
        return -1;
    bool is_guarded = github->guard.check && (is_rest_write(call) || call->is_mutation);
    return is_guarded ? github->guard.check(github->guard.context, err) : 0;
}

static int perform(struct github *github, struct api_call *call, struct error *err)
{
    struct deadline deadline = deadline_in(github->request_timeout_ms);
    for (int attempt = 0;; attempt++) {
        if (clear_to_send(github, call, err) < 0)
            return -1;
        if (send_following(github, call, deadline, err) == 0 && check_response(call, err) == 0)
            return 0;
        bool may_retry =
            err->kind == ERROR_RATE_LIMITED || (err->kind == ERROR_TRANSIENT && call->repeatable);
        if (!may_retry || attempt + 1 == ATTEMPTS_MAX)
            break;
        int64_t wait = wait_before_retry(github, &call->response, attempt);
        if (wait >= deadline_left_ms(deadline)) {
            error_prepend(err, "the next try is allowed in %lld s", (long long)(wait / SECOND_MS));
            break;
        }
        log_warning("%s; trying again in %.1f s", err->message, (double)wait / 1000);
        if (sleep_ms(wait, err) < 0)
            break;
    }
    return error_wrap(err, "%s %s", call->method, call->url);
}

int github_call(struct github *github, const char *method, const char *path, const json_t *body,
                json_t **out, struct error *err)
{
    CLEANUP(api_call_free)
    struct api_call call = {.method = method,
                            .url = url_of(github, path),
                            .body = body ? json_print(body, 0) : NULL,
                            .repeatable = true};
    if (perform(github, &call, err) < 0)
        return -1;
    if (out)
        *out = TAKE(call.reply);
    return 0;
}

int github_graphql(struct github *github, const char *document, json_t *variables, json_t **out,
                   struct error *err)
{
    cleanup_json json_t *body = json_pack("{ss sO*}", "query", document, "variables", variables);
    CLEANUP(api_call_free)
    struct api_call call = {.method = "POST",
                            .url = xstrdup(github->graphql_url),
                            .body = json_print(body, 0),
                            .repeatable = true,
                            .is_graphql = true,
                            .is_mutation = text_starts_with(document, "mutation")};
    if (perform(github, &call, err) < 0)
        return -1;
    if (out)
        *out = json_incref(json_at(call.reply, "data"));
    return 0;
}

/* A new string: the URL of the next page, or NULL. */
static char *next_page(const struct http_response *response)
{
    const char *links = text_or(http_header(response, "link"), "");
    const char *relation = strstr(links, "rel=\"next\"");
    const char *start = relation ? memrchr(links, '<', (size_t)(relation - links)) : NULL;
    return start ? xstrndup(start + 1, strcspn(start + 1, ">")) : NULL;
}

/* `*out` is a new object with the page's `items` and `next`. The last page is never cached, because
 * its ETag can stay the same when a new page appears after it. */
static int read_page(struct github *github, const char *url, json_t **out, struct error *err)
{
    json_t *cached = json_object_get(github->pages, url);
    CLEANUP(api_call_free)
    struct api_call call = {.method = "GET",
                            .url = xstrdup(url),
                            .repeatable = true,
                            .etag = json_text_at(cached, "etag")};
    if (perform(github, &call, err) < 0)
        return -1;
    if (call.response.status == 304) {
        *out = json_incref(cached);
        return 0;
    }
    /* The list of check runs comes inside an object. */
    json_t *items = json_is_array(call.reply) ? call.reply : json_at(call.reply, "check_runs");
    if (!json_is_array(items))
        return error_set(err, 0, "GET %s: the reply is not a list", url);
    cleanup_free char *next = next_page(&call.response);
    const char *etag = http_header(&call.response, "etag");
    *out =
        json_pack("{sO so so}", "items", items, "next", json_text(next), "etag", json_text(etag));
    if (next && etag && github->pages_length + call.response.body.length <= CACHED_PAGES_MAX) {
        github->pages_length += call.response.body.length;
        json_object_set(github->pages, url, *out);
    }
    return 0;
}

/* Pages are cut by position, so they overlap when the list changes while it is read. */
static bool is_first_sight(json_t *seen, const json_t *item)
{
    int64_t id = json_integer_at(item, "id", 0);
    cleanup_free char *key = xasprintf("%lld", (long long)id);
    bool is_new = !id || !json_object_get(seen, key);
    json_object_set_new(seen, key, json_true());
    return is_new;
}

int github_each(struct github *github, const char *path, bool (*visit)(void *, json_t *),
                void *context, struct error *err)
{
    cleanup_free char *url =
        xasprintf("%s%s%cper_page=100", github->api_url, path, strchr(path, '?') ? '&' : '?');
    cleanup_json json_t *seen = json_object();
    for (int count = 0; url; count++) {
        if (count == PAGES_MAX)
            return error_set(err, 0, "GET %s: more than %d pages", path, PAGES_MAX);
        cleanup_json json_t *page = NULL;
        if (read_page(github, url, &page, err) < 0)
            return -1;
        const json_t *items = json_at(page, "items");
        for (size_t i = 0; i < json_array_size(items); i++)
            if (is_first_sight(seen, json_array_get(items, i)) &&
                !visit(context, json_array_get(items, i)))
                return 0;
        replace_text(&url, xstrdup(json_text_at(page, "next")));
    }
    return 0;
}

struct search {
    const struct github *github;
    const json_t *sent;
    json_t *found;
};

static bool is_what_was_sent(const struct search *search, const json_t *item)
{
    const char *external_id = json_text_at(search->sent, "external_id");
    if (external_id)
        return text_equal(json_text_at(item, "external_id"), external_id);
    const char *text = json_text_at(search->sent, "body");
    bool may_be_ours = search->github->login_is_guess
                           ? text_equal(json_text_at(item, "user.type"), "Bot")
                           : github_is_ours(search->github, item);
    return may_be_ours &&
           strncmp(text_or(json_text_at(item, "body"), ""), text, strcspn(text, "\n")) == 0;
}

static bool look_for_sent(void *context, json_t *item)
{
    struct search *search = context;
    if (is_what_was_sent(search, item))
        search->found = json_incref(item);
    return !search->found;
}

/* `*out` is a new reference, or NULL if the list does not have it. */
static int find_sent(struct github *github, const char *list_path, const json_t *sent, int64_t wait,
                     json_t **out, struct error *err)
{
    struct search search = {github, sent, NULL};
    for (int count = 0; count < SEARCHES_PER_ATTEMPT && !search.found; count++)
        if (sleep_ms(count ? 2 * github->pace_ms : SMALLER(wait, github->request_timeout_ms), err) <
                0 ||
            github_each(github, list_path, look_for_sent, &search, err) < 0)
            return -1;
    *out = search.found;
    return 0;
}

int github_create(struct github *github, const char *path, const char *list_path,
                  const json_t *body, struct creation *out, struct error *err)
{
    CLEANUP(api_call_free)
    struct api_call call = {
        .method = "POST", .url = url_of(github, path), .body = json_print(body, 0)};
    cleanup_json json_t *found = NULL;
    for (int attempt = 0; !found; attempt++) {
        if (attempt == ATTEMPTS_MAX)
            return -1;
        if (perform(github, &call, err) == 0)
            break;
        if (err->kind != ERROR_TRANSIENT)
            return -1;
        log_warning("%s; looking whether it took effect", err->message);
        struct error problem;
        int64_t wait = wait_before_retry(github, &call.response, attempt);
        if (find_sent(github, list_path, body, wait, &found, &problem) < 0) {
            *err = problem;
            return -1;
        }
    }
    const json_t *created = found ? found : call.reply;
    *out =
        (struct creation){.id = json_integer_at(created, "id", 0), .was_recovered = found != NULL};
    snprintf(out->node_id, sizeof out->node_id, "%s",
             text_or(json_text_at(created, "node_id"), ""));
    const char *author = json_text_at(created, "user.login");
    if (author && github->login_is_guess) {
        replace_text(&github->login, xstrdup(author));
        github->login_is_guess = false;
    }
    return 0;
}
