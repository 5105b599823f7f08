#include "base/text.h"
#include "runner/config/keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
                   .max_turns = 60},
        .github = {.check_run = true},
        .budget = {.usd = 3, .tokens = 40000000, .minutes = 30},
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

static json_t *section_to_json(const struct key *keys, const void *base);

static json_t *strings_to_json(const struct strings *strings)
{
    json_t *array = json_array();
    list_each (text, strings)
        json_array_append_new(array, json_text(*text));
    return array;
}

static json_t *env_to_json(const struct strings *env)
{
    json_t *object = json_object();
    list_each (variable, env) {
        const char *equals = strchr(*variable, '=');
        if (equals)
            json_object_setn_new(object, *variable, (size_t)(equals - *variable),
                                 json_text(equals + 1));
    }
    return object;
}

static json_t *tools_to_json(const struct tool_versions *tools)
{
    json_t *object = json_object();
    list_each (tool, tools)
        json_set_text(object, tool->name, tool->version);
    return object;
}

static json_t *list_to_json(const struct key *key, const struct settings *settings)
{
    json_t *json = key->kind == KEY_MODELS || key->kind == KEY_MCP ? json_object() : json_array();
    if (key->kind == KEY_INSTRUCTIONS) {
        list_each (instruction, &settings->instructions)
            json_array_append_new(json, section_to_json(key->keys, instruction));
    } else if (key->kind == KEY_INSTALL) {
        list_each (step, &settings->install)
            json_array_append_new(json, section_to_json(key->keys, step));
    } else if (key->kind == KEY_CHECKS) {
        list_each (check, &settings->checks)
            json_array_append_new(json, section_to_json(key->keys, check));
    } else if (key->kind == KEY_CREDENTIALS) {
        list_each (credential, &settings->sandbox.network.credentials)
            json_array_append_new(json, section_to_json(key->keys, credential));
    } else if (key->kind == KEY_MCP) {
        list_each (server, &settings->mcp)
            json_object_set_new(json, server->name, section_to_json(key->keys, server));
    } else {
        list_each (model, &settings->models)
            json_object_set_new(json, model->name, section_to_json(key->keys, model));
    }
    return json;
}

json_t *value_to_json(const struct key *key, const void *slot)
{
    const int64_t *integer = slot;
    const double *real = slot;
    switch (key->kind) {
    case KEY_SECTION:
        return section_to_json(key->keys, slot);
    case KEY_TEXT:
    case KEY_SCRIPT:
        return *(char *const *)slot ? json_text(*(char *const *)slot) : NULL;
    case KEY_STRINGS:
        return strings_to_json(slot);
    case KEY_INTEGER:
        return (double)*integer >= key->min ? json_integer(*integer) : NULL;
    case KEY_REAL:
        return *real >= key->min ? json_real(*real) : NULL;
    case KEY_BOOL:
        return json_boolean(*(const bool *)slot);
    case KEY_WORD:
        return json_string(key->words[*(const int *)slot]);
    case KEY_ENV:
        return env_to_json(slot);
    case KEY_TOOLS:
        return tools_to_json(slot);
    case KEY_PARAMS:
        return json_deep_copy(*(json_t *const *)slot);
    case KEY_DEFAULTS:
        return NULL;
    case KEY_CREDENTIALS:
    case KEY_INSTRUCTIONS:
    case KEY_INSTALL:
    case KEY_CHECKS:
    case KEY_MCP:
    case KEY_MODELS:
        break;
    }
    return list_to_json(key, slot);
}

static json_t *section_to_json(const struct key *keys, const void *base)
{
    json_t *object = json_object();
    for (const struct key *key = keys; key->name; key++) {
        json_t *value = value_to_json(key, (const char *)base + key->offset);
        if (value)
            json_object_set_new(object, key->name, value);
    }
    return object;
}

json_t *settings_to_json(const struct settings *settings)
{
    return section_to_json(settings_keys, settings);
}

static void section_free(const struct key *keys, void *base)
{
    for (const struct key *key = keys; key->name; key++) {
        void *slot = (char *)base + key->offset;
        if (key->kind == KEY_SECTION)
            section_free(key->keys, slot);
        else if (key->kind == KEY_TEXT || key->kind == KEY_SCRIPT)
            free(*(char **)slot);
        else if (key->kind == KEY_STRINGS || key->kind == KEY_ENV)
            strings_free(slot);
    }
}

void instructions_clear(struct settings *settings)
{
    list_each (instruction, &settings->instructions) {
        free(instruction->path);
        free(instruction->text);
    }
    free(TAKE(settings->instructions.items));
    settings->instructions.count = 0;
}

void install_setting_free(struct install_setting *step)
{
    free(step->run);
    strings_free(&step->files);
    free(step->dir);
}

void install_clear(struct settings *settings)
{
    list_each (step, &settings->install)
        install_setting_free(step);
    free(TAKE(settings->install.items));
    settings->install.count = 0;
}

void check_setting_free(struct check_setting *check)
{
    free(check->name);
    free(check->run);
    strings_free(&check->paths);
    free(check->dir);
    strings_free(&check->results);
}

void checks_clear(struct settings *settings)
{
    list_each (check, &settings->checks)
        check_setting_free(check);
    free(TAKE(settings->checks.items));
    settings->checks.count = 0;
}

void settings_free(struct settings *settings)
{
    section_free(settings_keys, settings);
    instructions_clear(settings);
    install_clear(settings);
    checks_clear(settings);
    tool_versions_free(&settings->tools);
    credentials_free(&settings->sandbox.network.credentials);
    strings_free(&settings->written);
    json_decref(settings->origins);
    list_each (model, &settings->models) {
        free(model->name);
        json_decref(model->params);
    }
    free(settings->models.items);
    list_each (server, &settings->mcp) {
        free(server->name);
        free(server->command);
    }
    free(settings->mcp.items);
    *settings = (struct settings){0};
}
