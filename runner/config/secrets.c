
#include "runner/config/secrets.h"

#include "base/log.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define USE_CREDENTIALS                                                                            \
    "For a private registry, the operator can set `network.credentials`, which keeps the login "   \
    "out of the VM."

/* A shorter value is more likely a test's password than a real one. */
enum { REAL_SECRET_MIN = 16 };

static int take_value(struct credential *credential, const char *text, struct error *err)
{
    /* A pasted secret often has white space around it. */
    cleanup_free char *value = text_trim(text);
    cleanup_strings struct strings forms = {0};
    bool is_one_line = strlen(value) <= CREDENTIAL_VALUE_MAX;
    for (const char *at = value; *at; at++)
        is_one_line &= !iscntrl((unsigned char)*at);
    if (is_one_line)
        credential_secret_forms(&forms, value);
    if (forms.count == 0)
        return error_set(err, 0,
                         "%s, the credential for %s, must be a header's value such as `Bearer "
                         "TOKEN`: one line of at most %zu bytes, with a secret of at least %d",
                         credential->env, credential->url, CREDENTIAL_VALUE_MAX,
                         CREDENTIAL_SECRET_MIN);
    list_each (form, &forms)
        secret_add(*form);
    replace_text(&credential->value, TAKE(value));
    return 0;
}

int credentials_load(struct settings *settings, bool from_outsider, struct strings *notes,
                     struct error *err)
{
    list_each (credential, &settings->sandbox.network.credentials) {
        const char *text = text_from_environment(credential->env);
        if (from_outsider && !credential->forks)
            *list_add(notes) =
                xasprintf("The credential for %s was withheld, as this code may "
                          "come from a fork or Dependabot. `forks: true` on it would allow that.",
                          credential->url);
        else if (!text)
            *list_add(notes) = xasprintf("The credential for %s was not used, as the variable %s "
                                         "is not set for this job.",
                                         credential->url, credential->env);
        else if (take_value(credential, text, err) < 0)
            return -1;
    }
    return 0;
}

/* A service on the guest's own loopback lives and dies with the VM, so its login is no secret. */
static bool is_in_guest(const char *host)
{
    cleanup_free char *name = xstrndup(host, strcspn(host, ":/?# \t\n\"'"));
    bool is_loopback = text_starts_with(name, "127.") && !name[strspn(name, "0123456789.")];
    return text_equal(name, "localhost") || is_loopback || !*name ||
           text_starts_with(host, "[::1]");
}

/* Registers the login of each URL in the text as a secret, and returns whether there was any. */
static bool hide_logins(const char *text)
{
    bool found = false;
    for (const char *at = text; (at = strstr(at, "://"));) {
        at += strlen("://");
        const char *end = memrchr(at, '@', strcspn(at, "/?# \t\n\"'"));
        if (!end || is_in_guest(end + 1))
            continue;
        cleanup_free char *login = xstrndup(at, (size_t)(end - at));
        const char *colon = strchr(login, ':');
        const char *password = colon ? colon + 1 : login;
        /* A bare user name, as in ssh://git@host, is no secret. Nor is a shell variable. */
        if (*password == '$' || strlen(password) < (colon ? 1 : REAL_SECRET_MIN))
            continue;
        /* secret_add ignores short texts. A short login is registered as `://LOGIN@`, which is long
         * enough and matches only in a URL. */
        cleanup_free char *in_url = xasprintf("://%s@", login);
        secret_add(strlen(login) >= CREDENTIAL_SECRET_MIN ? login : in_url);
        if (strlen(password) >= REAL_SECRET_MIN)
            secret_add(password);
        found = true;
    }
    return found;
}

static bool seems_secret_variable(const char *key, const char *value)
{
    static const char *const endings[] = {"TOKEN",   "PASSWORD",   "SECRET",
                                          "API_KEY", "ACCESS_KEY", "_AUTH"};
    for (size_t i = 0; text_starts_with(key, "env.") && i < COUNT_OF(endings); i++)
        if (strlen(key) >= strlen(endings[i]) &&
            strcasecmp(key + strlen(key) - strlen(endings[i]), endings[i]) == 0)
            return strlen(value) >= REAL_SECRET_MIN;
    return false;
}

static bool has_secret_expression(const char *text)
{
    for (const char *at = text; (at = strstr(at, "${{")); at++)
        if (text_starts_with(at + strspn(at, "${ "), "secrets."))
            return true;
    return false;
}

static void examine_text(struct strings *warnings, const char *key, const char *text)
{
    cleanup_free char *warning = NULL;
    bool has_login = hide_logins(text);
    bool is_secret = seems_secret_variable(key, text) && !has_secret_expression(text);
    if (is_secret)
        secret_add(text);
    /* Instructions may well quote a workflow. */
    if (has_secret_expression(text) && !text_starts_with(key, "instructions"))
        warning = xasprintf("The setting `%s` names a secret of Actions, which a settings file "
                            "does not expand. " USE_CREDENTIALS,
                            key);
    else if (has_login || is_secret)
        warning = xasprintf("The setting `%s` seems to hold a secret, and the code under review "
                            "can read it. " USE_CREDENTIALS,
                            key);
    if (warning)
        strings_add_once(warnings, warning);
}

/* Recursion is at most DOCUMENT_DEPTH_MAX deep. */
static void examine(struct strings *warnings, const char *key, json_t *value)
{
    if (json_is_string(value))
        examine_text(warnings, key, json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        examine(warnings, key, json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        cleanup_free char *inner =
            xasprintf("%s%s%s", key, *key ? "." : "", json_object_iter_key(at));
        examine(warnings, inner, json_object_iter_value(at));
    }
}

void settings_find_secrets(const struct settings *settings, struct strings *warnings)
{
    cleanup_json json_t *json = settings_to_json(settings);
    examine(warnings, "", json);
}
