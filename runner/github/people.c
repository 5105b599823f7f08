/* Who we are on GitHub, and who may give us commands. */
#include "base/log.h"
#include "base/text.h"
#include "runner/github/client.h"

#include <strings.h>

#define ACTIONS_BOT "github-actions"
#define BOT_SUFFIX "[bot]"

enum { PEOPLE_LOOKED_UP_MAX = 100 };

static bool is_refusal(const struct error *err)
{
    return err->kind == ERROR_FORBIDDEN || err->kind == ERROR_NOT_FOUND ||
           err->kind == ERROR_REJECTED;
}

/* An app's token has no user, but GraphQL still names its bot. */
static int find_bot(struct github *github, struct error *err)
{
    cleanup_json json_t *query = json_pack("{ss}", "query", "query { viewer { login } }");
    cleanup_json json_t *reply = NULL;
    if (github_call(github, "POST", github->graphql_url, query, &reply, err) < 0 &&
        !is_refusal(err))
        return -1;
    const char *name = text_or(json_text_at(reply, "data.viewer.login"), ACTIONS_BOT);
    github->login = xasprintf("%s%s", name, text_ends_with(name, BOT_SUFFIX) ? "" : BOT_SUFFIX);
    return 0;
}

int github_login(struct github *github, struct error *err)
{
    if (github->login)
        return 0;
    cleanup_json json_t *user = NULL;
    if (github_call(github, "GET", "/user", NULL, &user, err) < 0 && !is_refusal(err))
        return -1;
    github->login = xstrdup(json_text_at(user, "login"));
    return github->login ? 0 : find_bot(github, err);
}

bool github_is_ours(const struct github *github, const json_t *comment)
{
    const char *author = json_text_at(comment, "user.login");
    return author && github->login && strcasecmp(author, github->login) == 0;
}

int github_may_write(struct github *github, const char *repository, const char *login, bool *out,
                     struct error *err)
{
    const json_t *known = json_object_get(github->writers, login);
    *out = json_is_true(known);
    if (known)
        return 0;
    if (json_object_size(github->writers) == PEOPLE_LOOKED_UP_MAX) {
        log_warning("more than %d people have replied; ignoring %s", PEOPLE_LOOKED_UP_MAX, login);
        return 0;
    }
    cleanup_free char *escaped = text_percent_encode(login, "-_.");
    cleanup_free char *path =
        xasprintf("/repos/%s/collaborators/%s/permission", repository, escaped);
    cleanup_json json_t *reply = NULL;
    if (github_call(github, "GET", path, NULL, &reply, err) < 0 && err->kind != ERROR_NOT_FOUND)
        return error_wrap(err, "find out whether %s may write", login);
    /* `maintain` is given as `write`. On a public repository, everyone has `read`. */
    const char *permission = json_text_at(reply, "permission");
    *out = text_equal(permission, "admin") || text_equal(permission, "write");
    json_object_set_new(github->writers, login, json_boolean(*out));
    return 0;
}
