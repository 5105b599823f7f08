#include "runner/model/endpoint.h"

#include "base/log.h"
#include "base/task.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FAILURES_IN_A_ROW_MAX = 8 };

/* The settings may rename the output limit, but not remove it: the budget rests on it. */
static void take_params(struct model *model, const json_t *params)
{
    model->params = json_deep_copy(params);
    model->dialect.limit_param = model->access.route.protocol->limit_param;
    bool is_chat = model->access.route.protocol == &chat_protocol;
    if (is_chat && json_is_null(json_at(params, "max_tokens")))
        model->dialect.limit_param = "max_completion_tokens";
    for (const char *const *name = output_limit_params; *name; name++) {
        if (is_chat && json_is_integer(json_at(params, *name)))
            model->dialect.limit_param = *name;
        json_object_del(model->params, *name);
    }
}

int model_open(struct model **out, const char *name, const struct settings *settings,
               struct error *err)
{
    struct model_facts facts;
    if (model_describe(&facts, name, settings, err) < 0)
        return -1;
    struct model *model = xcalloc(1, sizeof *model);
    pthread_mutex_init(&model->lock, NULL);
    if (access_open(&model->access, name, err) < 0) {
        model_close(model);
        return -1;
    }
    model->facts = facts;
    model->facts.name = model->name = xstrdup(name);
    model->id = strchr(model->name, '/') + 1;
    model->cache_lifetime_ms = model->access.route.protocol->cache_lifetime_ms;
    model->dialect.max_output = facts.output_ceiling;
    model->dialect.no_effort = !facts.effort;
    model->dialect.cache_marker_on_block = model->access.route.cache_marker_on_block;
    const struct model_setting *setting = settings ? settings_model(settings, name) : NULL;
    take_params(model, setting ? setting->params : NULL);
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

void model_set_has_substitute(struct model *model)
{
    model->has_substitute = true;
}

void model_close(struct model *model)
{
    if (!model)
        return;
    free(model->name);
    access_free(&model->access);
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

static void drop_effort(struct model *model)
{
    if (!model->dialect.no_effort)
        log_warning("the service of %s rejects the effort `%s`, so it decides how hard the model "
                    "thinks",
                    model->name, model->facts.effort);
    model->dialect.no_effort = true;
}

bool model_adapt(struct model *model, const struct dialect *used, enum failure_kind kind)
{
    LOCK_SCOPE(&model->lock);
    const struct protocol *protocol = model->access.route.protocol;
    bool is_chat = protocol == &chat_protocol;
    if (kind == FAILURE_LIMIT_NAME && is_chat && strcmp(used->limit_param, "max_tokens") == 0)
        model->dialect.limit_param = "max_completion_tokens";
    else if (kind == FAILURE_STREAM_OPTIONS && is_chat && !used->no_stream_options)
        model->dialect.no_stream_options = true;
    else if (kind == FAILURE_ROLE_ORDER && is_chat && !used->alternates_roles)
        model->dialect.alternates_roles = true;
    else if (kind == FAILURE_CACHE_MARKER && protocol == &messages_protocol &&
             !used->cache_marker_on_block)
        model->dialect.cache_marker_on_block = true;
    else if (kind == FAILURE_ENCRYPTED_REASONING && protocol == &responses_protocol &&
             !used->no_encrypted_reasoning)
        model->dialect.no_encrypted_reasoning = true;
    else if (kind == FAILURE_EFFORT && !used->no_effort)
        drop_effort(model);
    else if (kind == FAILURE_LIMIT_HIGH && used->max_output / 2 >= USEFUL_OUTPUT_MIN)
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
    if (++model->failures_in_a_row >= FAILURES_IN_A_ROW_MAX || kind == FAILURE_ACCOUNT ||
        kind == FAILURE_TOKEN)
        replace_text(&model->out_of_service, xstrdup(message));
}
