#include "runner/model/endpoint.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define ANTHROPIC_VERSION "2023-06-01"

enum { FAILURES_IN_A_ROW_MAX = 8 };

struct provider {
    const struct protocol *protocol;
    const char *key_variable;
    const char *url_variable;
    const char *default_url; /* with none, the URL is needed and the key is not */
    const char *input;       /* the action's input for what is needed */
};

/* In the order of model_prefixes. */
static const struct provider providers[] = {
    {&messages_protocol, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com",
     "anthropic-api-key"},
    {&responses_protocol, "OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1",
     "openai-api-key"},
    {&chat_protocol, "COMPATIBLE_API_KEY", "COMPATIBLE_BASE_URL", NULL, "compatible-base-url"},
};

/* A new string, or NULL. A pasted secret often brings a line end along. */
static char *trimmed_variable(const char *name)
{
    const char *value = text_from_environment(name);
    if (text_is_blank(value))
        return NULL;
    while (isspace((unsigned char)*value))
        value++;
    size_t length = strlen(value);
    while (isspace((unsigned char)value[length - 1]))
        length--;
    return xstrndup(value, length);
}

static const char *needed_variable(const struct provider *provider)
{
    return provider->default_url ? provider->key_variable : provider->url_variable;
}

static bool is_configured(const struct provider *provider)
{
    return !text_is_blank(text_from_environment(needed_variable(provider)));
}

const char *model_default_name(void)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (is_configured(&providers[i]) && catalog_default(model_prefixes[i]))
            return catalog_default(model_prefixes[i]);
    return NULL;
}

bool model_is_reachable(const char *name)
{
    struct error err;
    int kind = model_prefix_of(name, &err);
    return kind >= 0 && is_configured(&providers[kind]);
}

void model_hide_keys(void)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        cleanup_free char *key = trimmed_variable(providers[i].key_variable);
        secret_add(key);
    }
}

/* Keeps a query, such as Azure's api-version, and forgives a missing /v1 or a full endpoint. */
static int locate(struct model *model, const struct provider *provider, struct error *err)
{
    cleanup_free char *given = trimmed_variable(provider->url_variable);
    const char *url = text_or(given, provider->default_url);
    if (!url || (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0))
        return error_set(err, 0, "%s must start with https:// or http://", provider->url_variable);
    const char *query = url + strcspn(url, "?");
    size_t length = (size_t)(query - url);
    while (url[length - 1] == '/')
        length--;
    cleanup_free char *base = xstrndup(url, length);
    const char *host = strstr(base, "://");
    if (!host)
        return error_set(err, 0, "%s names no host", provider->url_variable);

    const char *path = model->protocol->path;
    bool has_version = model->protocol == &messages_protocol ? text_ends_with(base, "/v1")
                                                             : strchr(host + 3, '/') != NULL;
    if (text_ends_with(base, path))
        model->url = xasprintf("%s%s", base, query);
    else
        model->url = xasprintf("%s%s%s%s", base, has_version ? "" : "/v1", path, query);
    return 0;
}

static bool looks_like_azure(const char *url)
{
    return strstr(url, ".azure.") || strstr(url, "/openai/deployments/") ||
           strstr(url, "/openai/v1/") || strstr(url, "api-version=");
}

static void add_headers(struct model *model, const struct provider *provider)
{
    struct strings *headers = &model->headers;
    cleanup_free char *key = trimmed_variable(provider->key_variable);
    secret_add(key);
    strings_add(headers, "Content-Type: application/json");
    strings_add(headers, "Accept: text/event-stream, application/json");
    if (model->protocol == &messages_protocol) {
        cleanup_free char *version = trimmed_variable("ANTHROPIC_VERSION");
        *list_add(headers) =
            xasprintf("anthropic-version: %s", text_or(version, ANTHROPIC_VERSION));
        *list_add(headers) = xasprintf("x-api-key: %s", text_or(key, ""));
    } else if (key) {
        *list_add(headers) = xasprintf("Authorization: Bearer %s", key);
        if (looks_like_azure(model->url))
            *list_add(headers) = xasprintf("api-key: %s", key);
    }
}

/* The settings may rename the output limit, but not remove it: the budget rests on it. */
static void take_params(struct model *model, const json_t *params)
{
    model->params = json_deep_copy(params);
    model->dialect.limit_param = model->protocol->limit_param;
    bool is_chat = model->protocol == &chat_protocol;
    if (is_chat && json_is_null(json_at(params, "max_tokens")))
        model->dialect.limit_param = "max_completion_tokens";
    for (const char *const *name = output_limit_params; *name; name++) {
        if (is_chat && json_is_integer(json_at(params, *name)))
            model->dialect.limit_param = *name;
        json_object_del(model->params, *name);
    }
}

int model_open(struct model **out, const char *name, const struct model_setting *setting,
               struct error *err)
{
    struct model_facts facts;
    if (model_describe(&facts, name, setting, err) < 0)
        return -1;
    int kind = model_prefix_of(name, err);
    const struct provider *provider = &providers[kind];
    if (!is_configured(provider))
        return error_set(err, 0, "the model %s needs %s (the action's `%s` input)", name,
                         needed_variable(provider), provider->input);

    struct model *model = xcalloc(1, sizeof *model);
    pthread_mutex_init(&model->lock, NULL);
    model->facts = facts;
    model->facts.name = model->name = xstrdup(name);
    model->id = model->name + strlen(model_prefixes[kind]);
    model->protocol = provider->protocol;
    model->dialect.max_output = facts.max_output;
    take_params(model, setting ? setting->params : NULL);
    if (locate(model, provider, err) < 0) {
        model_close(model);
        return -1;
    }
    add_headers(model, provider);
    if (isnan(facts.price.input))
        log_warning("the price of %s is unknown, so only tokens and minutes cap it; set `price` "
                    "for it under `models` in the settings",
                    name);
    *out = model;
    return 0;
}

const struct model_facts *model_facts(const struct model *model)
{
    return &model->facts;
}

void model_close(struct model *model)
{
    if (!model)
        return;
    free(model->name);
    free(model->url);
    strings_free(&model->headers);
    json_decref(model->params);
    free(model->out_of_service);
    pthread_mutex_destroy(&model->lock);
    free(model);
}

struct dialect model_dialect(struct model *model)
{
    LOCK_SCOPE(&model->lock);
    return model->dialect;
}

bool model_adapt(struct model *model, const struct dialect *used, enum failure_kind kind)
{
    LOCK_SCOPE(&model->lock);
    bool is_chat = model->protocol == &chat_protocol;
    if (kind == FAILURE_LIMIT_NAME && is_chat && strcmp(used->limit_param, "max_tokens") == 0)
        model->dialect.limit_param = "max_completion_tokens";
    else if (kind == FAILURE_STREAM_OPTIONS && is_chat && !used->no_stream_options)
        model->dialect.no_stream_options = true;
    else if (kind == FAILURE_LIMIT_HIGH && used->max_output / 2 >= OUTPUT_USEFUL_LEAST)
        model->dialect.max_output = SMALLER(model->dialect.max_output, used->max_output / 2);
    else
        return false;
    return true;
}

int model_check_service(struct model *model, struct error *err)
{
    LOCK_SCOPE(&model->lock);
    return model->out_of_service ? error_set(err, 0, "%s", model->out_of_service) : 0;
}

void model_note_success(struct model *model)
{
    LOCK_SCOPE(&model->lock);
    model->failures_in_a_row = 0;
}

void model_note_failure(struct model *model, enum failure_kind kind, const char *message)
{
    LOCK_SCOPE(&model->lock);
    if (++model->failures_in_a_row >= FAILURES_IN_A_ROW_MAX || kind == FAILURE_ACCOUNT)
        replace_text(&model->out_of_service, xstrdup(message));
}
