#include "base/text.h"
#include "runner/config/keys.h"
#include "runner/config/script.h"

#include <math.h>
#include <string.h>

const char *const model_prefixes[] = {"anthropic/", "openai/", "compatible/", "bedrock/",
                                      "vertex/",    "azure/",  "foundry/",    NULL};

const char *const effort_names[] = {"low", "medium", "high", "max", NULL};

int model_prefix_of(const char *name, struct error *err)
{
    for (int i = 0; model_prefixes[i]; i++)
        if (text_starts_with(name, model_prefixes[i]) && name[strlen(model_prefixes[i])])
            return i;
    return error_set(err, 0,
                     "a model is named anthropic/NAME, openai/NAME or compatible/NAME, or on a "
                     "cloud bedrock/NAME, vertex/NAME, azure/NAME or foundry/NAME");
}

void settings_init(struct settings *settings)
{
    *settings = (struct settings){
        .sandbox = {.image = xstrdup(SETTINGS_DEFAULT_IMAGE),
                    .snapshot = true,
                    .vmm = VMM_QEMU,
                    .accel = ACCEL_AUTO},
        .review = {.min_severity = SEVERITY_LOW,
                   .max_comments = 15,
                   .fail_on = SEVERITY_NONE,
                   .fail_on_partial = true,
                   .second_opinion = true,
                   .effort = EFFORT_DEFAULT,
                   .max_turns = 60},
        .github = {.check_run = true},
        .budget = {.usd = 3, .tokens = 40000000, .minutes = 30, .prepare_usd = 2},
        .limits = {.usd = NAN, .minutes = NAN},
        .origins = json_object(),
    };
}

int settings_allow_hosts(struct settings *settings, const struct strings *hosts, struct error *err)
{
    list_each (host, hosts) {
        if (network_entry_check(*host, err) < 0)
            return error_wrap(err, "--allow");
        strings_add(&settings->sandbox.network.allow, *host);
    }
    return 0;
}

void settings_choose_effort(struct settings *settings, const char *name)
{
    if (!name)
        return;
    settings->review.effort = (enum effort)text_index(effort_names, name);
    strings_add_once(&settings->written, "review.effort");
    json_object_set_new(settings->origins, "review.effort", json_text("--effort"));
}

bool settings_written(const struct settings *settings, const char *key)
{
    return strings_contain(&settings->written, key);
}

void settings_apply_auto_defaults(struct settings *settings)
{
    if (settings->automatic && !settings_written(settings, "user"))
        settings->sandbox.user = BOX_USER_RUNNER;
}

const struct model_setting *settings_model(const struct settings *settings, const char *name)
{
    list_each (model, &settings->models)
        if (strcmp(model->name, name) == 0)
            return model;
    return NULL;
}

json_t *settings_to_json(const struct settings *settings)
{
    return record_to_json(&settings_type, settings);
}

static void add_row(json_t *rows, const char *key, json_t *value, const json_t *origin)
{
    json_array_append_new(
        rows, json_pack("[s,O,s]", key, value, text_or(json_string_value(origin), "built in")));
}

static void add_rows(json_t *rows, const json_t *origins, const char *key, json_t *value)
{
    const json_t *origin = json_object_get(origins, key);
    /* A model's parameter is one value, whatever it holds. */
    bool is_parameter = text_starts_with(key, "models.") && strstr(key, ".params.");
    if (is_parameter || !(json_is_object(value) || json_is_array(value))) {
        add_row(rows, key, value, origin);
        return;
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        add_row(rows, key, json_array_get(value, i), json_array_get(origin, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        cleanup_free char *inner =
            xasprintf("%s%s%s", key, *key ? "." : "", json_object_iter_key(at));
        add_rows(rows, origins, inner, json_object_iter_value(at));
    }
}

json_t *settings_origins(const struct settings *settings)
{
    cleanup_json json_t *all = settings_to_json(settings);
    json_t *rows = json_array();
    add_rows(rows, settings->origins, "", all);
    return rows;
}

bool install_lists_detected(const struct settings *settings)
{
    list_each (install, &settings->install)
        if (script_is_detected(install->run))
            return true;
    return false;
}

bool install_replaces_detected(const struct settings *settings)
{
    return settings_written(settings, "install") && !install_lists_detected(settings);
}

void install_clear(struct settings *settings)
{
    field_free(&(struct field){.kind = FIELD_LIST, .record = &install_setting_type},
               &settings->install);
}

void check_setting_free(struct check_setting *check)
{
    record_free(&check_setting_type, check);
}

void settings_free(struct settings *settings)
{
    record_free(&settings_type, settings);
}
