#include "runner/github/client.h"

#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PUBLIC_SERVER "https://github.com"
#define PUBLIC_API "https://api.github.com"
#define PATIENCE_MS (5 * MINUTE_MS)
#define SILENCE_MAX_MS MINUTE_MS
#define RESPONSE_MAX (64 * MIB)

enum { ATTEMPTS_MAX = 5, REDIRECTS_MAX = 5, PAGES_MAX = 200, THROTTLED_PACES = 60 };

struct api_call {
    const char *method;
    char *url;
    char *body;
    bool repeatable;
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
                           .patience_ms = PATIENCE_MS,
                           .http = http_client_new(),
                           .writers = json_object()};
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
    struct http_request request = {.method = call->method,
                                   .url = call->url,
                                   .headers = headers,
                                   .body = call->body,
                                   .body_length = call->body ? strlen(call->body) : 0,
                                   .response_max = RESPONSE_MAX,
                                   .deadline = deadline,
                                   .idle_ms = SILENCE_MAX_MS};

    bool writes = strcmp(call->method, "GET") != 0 && strcmp(call->url, github->graphql_url) != 0;
    if (writes && sleep_ms(deadline_left_ms(github->next_write), err) < 0)
        return -1;
    int result = http_send(github->http, &request, &call->response, err);
    if (writes)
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
        /* A success gets here when its body is not JSON: a proxy's page, or a cut reply. */
        return response->status / 100 == 5 || response->status / 100 == 2 || response->status == 408
                   ? ERROR_TRANSIENT
                   : ERROR_REJECTED;
    }
}

static int judge(struct api_call *call, struct error *err)
{
    const struct http_response *response = &call->response;
    json_decref(TAKE(call->reply));
    bool parsed =
        json_parse(&call->reply, buf_text(&response->body), response->body.length, err) == 0;
    if (response->status == 204 || (response->status / 100 == 2 && parsed))
        return 0;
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
        text_to_integer(&reset, text_or(http_header(response, "x-ratelimit-reset"), ""), 0,
                        UINT32_MAX))
        return LARGER(reset - time(NULL), 0) * SECOND_MS + (github->pace_ms << attempt);
    return THROTTLED_PACES * github->pace_ms << attempt;
}

static int perform(struct github *github, struct api_call *call, struct error *err)
{
    struct deadline deadline = deadline_in(github->patience_ms);
    for (int attempt = 0;; attempt++) {
        if (send_following(github, call, deadline, err) == 0 && judge(call, err) == 0)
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

/* A new string: the URL of the next page, or NULL. */
static char *next_page(const struct http_response *response)
{
    const char *links = text_or(http_header(response, "link"), "");
    const char *relation = strstr(links, "rel=\"next\"");
    const char *start = relation ? memrchr(links, '<', (size_t)(relation - links)) : NULL;
    return start ? xstrndup(start + 1, strcspn(start + 1, ">")) : NULL;
}

int github_each(struct github *github, const char *path, bool (*visit)(void *, json_t *),
                void *context, struct error *err)
{
    CLEANUP(api_call_free)
    struct api_call call = {.method = "GET",
                            .url = xasprintf("%s%s%cper_page=100", github->api_url, path,
                                             strchr(path, '?') ? '&' : '?'),
                            .repeatable = true};
    for (int page = 0; call.url; page++) {
        if (page == PAGES_MAX)
            return error_set(err, 0, "GET %s: more than %d pages", path, PAGES_MAX);
        if (perform(github, &call, err) < 0)
            return -1;
        if (!json_is_array(call.reply))
            return error_set(err, 0, "GET %s: the reply is not a list", path);
        for (size_t i = 0; i < json_array_size(call.reply); i++)
            if (!visit(context, json_array_get(call.reply, i)))
                return 0;
        replace_text(&call.url, next_page(&call.response));
    }
    return 0;
}

struct search {
    const struct github *github;
    const char *text;
    int64_t found;
};

static bool look_for_first_line(void *context, json_t *item)
{
    struct search *search = context;
    const char *text = text_or(json_text_at(item, "body"), "");
    if (github_is_ours(search->github, item) &&
        strncmp(text, search->text, strcspn(search->text, "\n")) == 0)
        search->found = json_integer_at(item, "id", 0);
    return !search->found;
}

int github_create(struct github *github, const char *path, const char *list_path,
                  const json_t *body, int64_t *id, struct error *err)
{
    CLEANUP(api_call_free)
    struct api_call call = {
        .method = "POST", .url = url_of(github, path), .body = json_print(body, 0)};
    struct search search = {.github = github, .text = json_text_at(body, "body")};
    for (int attempt = 0; !search.found; attempt++) {
        if (attempt == ATTEMPTS_MAX)
            return -1;
        if (perform(github, &call, err) == 0) {
            search.found = json_integer_at(call.reply, "id", 0);
            break;
        }
        if (err->kind != ERROR_TRANSIENT)
            return -1;
        log_warning("%s; looking whether it took effect", err->message);
        struct error problem;
        int64_t wait = wait_before_retry(github, &call.response, attempt);
        if (sleep_ms(SMALLER(wait, github->patience_ms), &problem) < 0 ||
            github_each(github, list_path, look_for_first_line, &search, &problem) < 0) {
            *err = problem;
            return -1;
        }
    }
    *id = search.found;
    return 0;
}
