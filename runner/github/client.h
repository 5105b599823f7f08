/* The one client for GitHub's API: its URLs, redirects, rate limits, retries and pages.
 *
 * A `path` starts with a slash, below the API's URL. An error's kind says how GitHub answered.
 * ERROR_RATE_LIMITED and ERROR_TRANSIENT mean that the retries did not outlast the trouble. */
#pragma once

#include "base/json.h"
#include "runner/net/http.h"

#define ACTIONS_BOT_LOGIN "github-actions[bot]"
#define PUBLIC_SERVER "https://github.com"

/* GitHub counts characters, so this many bytes always fit. */
#define GITHUB_BODY_MAX ((size_t)65536)

/* Asked before each attempt at a write, as the reason for it may not outlast the wait for a retry.
 * Its error ends the call; ESTALE says that the write is no longer wanted. */
struct write_guard {
    int (*check)(void *context, struct error *err);
    void *context;
};

struct github {
    char *server_url;
    char *api_url;
    char *graphql_url;
    const char *token;          /* or NULL */
    int64_t pace_ms;            /* between writes; also the unit of our own backoff */
    int64_t request_timeout_ms; /* for one request with its retries */
    struct deadline next_write;
    struct write_guard guard; /* all zeros for none */
    struct http_client *http;
    char *login; /* see github_login */
    bool login_is_guess;
    json_t *writers;  /* what github_may_write has learned */
    int64_t requests; /* to REST, so far */
    struct {
        bool is_known;
        int64_t remaining;
        int64_t reset;   /* in seconds since 1970 */
    } rate_limit;        /* of REST, as the last reply gave it */
    json_t *pages;       /* by URL: the `etag`, `items` and `next` of lists' pages */
    size_t pages_length; /* their bytes */
};

/* Reads the environment and sends nothing. */
MUST_CHECK int github_open(struct github *out, struct error *err);
void github_close(struct github *github);

/* Whether so few of the hour's requests are left that only posting should use them. */
bool github_is_near_limit(const struct github *github);

/* For a request that does no harm when repeated. `path` may also be a URL on the API's server.
 * `body` and `out` may be NULL. */
MUST_CHECK int github_call(struct github *github, const char *method, const char *path,
                           const json_t *body, json_t **out, struct error *err);

/* As github_call, for a GraphQL document. `*out` is the reply's `data`, and any of its `errors`
 * fails the call. `variables` and `out` may be NULL. */
MUST_CHECK int github_graphql(struct github *github, const char *document, json_t *variables,
                              json_t **out, struct error *err);

/* Calls `visit` for each item of every page, until it returns false. An item that a later page
 * repeats is visited once. When a list is read again, its unchanged pages do not count against the
 * rate limit. */
MUST_CHECK int github_each(struct github *github, const char *path,
                           bool (*visit)(void *context, json_t *item), void *context,
                           struct error *err);

struct creation {
    int64_t id;
    char node_id[128];  /* GraphQL's id for it, or empty */
    bool was_recovered; /* the POST failed, so perhaps only a part of it took effect */
};

/* POSTs a comment, a review or a check run at most once. A POST that fails may still have taken
 * effect, so before another try `list_path` is searched for one with the same `external_id`, or for
 * one of ours with the same first line. */
MUST_CHECK int github_create(struct github *github, const char *path, const char *list_path,
                             const json_t *body, struct creation *out, struct error *err);

/* Sets `login` to the token's account, once. If GitHub will not say, it assumes the workflow's own
 * bot, and `login_is_guess` stays set until github_create sees the author of a comment it
 * posted. */
MUST_CHECK int github_login(struct github *github, struct error *err);
/* Whether we wrote this comment or review. False until github_login has succeeded. */
bool github_is_ours(const struct github *github, const json_t *comment);
/* Whether a user has write permission on the repository. */
MUST_CHECK int github_may_write(struct github *github, const char *repository, const char *login,
                                bool *out, struct error *err);
