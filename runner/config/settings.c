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

json_t *settings_to_json(const struct settings *settings)
{
    return record_to_json(&settings_type, settings);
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
