#include "runner/config/keys.h"

#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/config/glob.h"
#include "sandbox/image/debian.h"

#include <ctype.h>
#include <string.h>

#define KEY_AT(key_name, type, member, ...)                                                        \
    {                                                                                              \
        .name = key_name, .offset = offsetof(type, member), .kind = __VA_ARGS__                    \
    }
#define SETTING(section, member, ...) KEY_AT(#member, struct settings, section.member, __VA_ARGS__)
#define RULES(...) .rules = (&(const struct key_rules){__VA_ARGS__})
#define PLAIN RULES(.syntax = KEY_PLAIN)
#define UNWRITTEN .write = field_write_nothing
#define MEMBERS(type, table)                                                                       \
    .record = &(const struct record_type)RECORD_TYPE(type, table, .omits_null = true)
/* The keys of a section lie anywhere in struct settings, so it has no offset or size of its own. */
#define SECTION(key_name, table, ...)                                                              \
    {                                                                                              \
        .name = key_name, .kind = FIELD_RECORD, __VA_ARGS__, .record = &(const struct record_type) \
        {                                                                                          \
            .fields = table, .field_count = COUNT_OF(table), .omits_null = true                    \
        }                                                                                          \
    }

#define PRICE_MAX 1e6

const char *const output_limit_params[] = {"max_tokens", "max_completion_tokens",
                                           "max_output_tokens", NULL};

static const char *const threshold_words[] = {"low", "medium", "high", "critical", "none", NULL};
static const char *const vmm_words[] = {"qemu", "firecracker", NULL};
static const char *const accel_words[] = {"auto", "kvm", "tcg", NULL};
static const char *const user_words[] = {"root", "runner", NULL};

static int folder_check(const char *path, struct error *err)
{
    cleanup_free char *bounded = xasprintf("/%s/", path);
    bool valid = *path != '/' && !strstr(bounded, "/../") && strlen(path) <= GLOB_LENGTH_MAX;
    for (const char *at = path; *at; at++)
        valid &= !iscntrl((unsigned char)*at);
    return valid ? 0
                 : error_set(err, 0, "expected a folder inside the repository, such as web/app");
}

int variable_name_check(const char *name, struct error *err)
{
    bool valid = pattern_occurs("^[A-Za-z_]\\w*\\z", name);
    return valid ? 0 : error_set(err, 0, "a variable's name has letters, digits and _ only");
}

static json_t *write_unless_zero(const struct field *field, const void *slot)
{
    (void)field;
    return *(const double *)slot > 0 ? json_real(*(const double *)slot) : NULL;
}

static json_t *write_env(const struct field *field, const void *slot)
{
    (void)field;
    json_t *object = json_object();
    list_each (variable, (const struct strings *)slot) {
        const char *equals = strchr(*variable, '=');
        if (equals)
            json_object_setn_new(object, *variable, (size_t)(equals - *variable),
                                 json_text(equals + 1));
    }
    return object;
}

/* Writes a list of records as a mapping from their `name`. A tool's value is just its version. */
static json_t *write_by_name(const struct field *field, const void *slot)
{
    cleanup_json json_t *list =
        field_to_json(&(struct field){.kind = FIELD_LIST, .record = field->record}, slot);
    json_t *object = json_object();
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        json_t *version = json_object_get(item, "version");
        json_object_set(object, json_text_at(item, "name"), version ? version : item);
        json_object_del(item, "name");
    }
    return object;
}

static const struct field path_keys[] = {
    SETTING(paths, ignore, FIELD_STRINGS, RULES(.check = glob_check)),
    SETTING(paths, generated, FIELD_STRINGS, RULES(.check = glob_check)),
    SETTING(paths, include, FIELD_STRINGS, RULES(.check = glob_check)),
};

static const struct field git_keys[] = {
    SETTING(git, submodules, FIELD_BOOL, PLAIN),
    SETTING(git, lfs, FIELD_BOOL, PLAIN),
};

static const struct field instruction_keys[] = {
    FIELD(struct instruction, path, FIELD_TEXT, RULES(.check = glob_check)),
    FIELD(struct instruction, text, FIELD_TEXT, PLAIN),
};

static const struct field tool_keys[] = {
    FIELD(struct tool_version, name, FIELD_TEXT),
    FIELD(struct tool_version, version, FIELD_TEXT),
};

static const struct field check_keys[] = {
    FIELD(struct check_setting, name, FIELD_TEXT, PLAIN),
    FIELD(struct check_setting, run, FIELD_TEXT, RULES(.syntax = KEY_SCRIPT)),
    FIELD(struct check_setting, paths, FIELD_STRINGS, RULES(.check = glob_check)),
    FIELD(struct check_setting, dir, FIELD_TEXT, RULES(.check = folder_check)),
    FIELD(struct check_setting, timeout_minutes, FIELD_REAL, .write = write_unless_zero,
          RULES(.min = 0.01, .max = 7200)),
    FIELD(struct check_setting, results, FIELD_STRINGS, RULES(.check = glob_check)),
    FIELD(struct check_setting, coverage, FIELD_STRINGS, RULES(.check = glob_check)),
};
const struct record_type check_setting_type =
    RECORD_TYPE(struct check_setting, check_keys, .omits_null = true);

static const struct field install_keys[] = {
    FIELD(struct install_setting, run, FIELD_TEXT, RULES(.syntax = KEY_SCRIPT)),
    FIELD(struct install_setting, files, FIELD_STRINGS, RULES(.check = glob_check)),
    FIELD(struct install_setting, dir, FIELD_TEXT, RULES(.check = folder_check)),
};
const struct record_type install_setting_type =
    RECORD_TYPE(struct install_setting, install_keys, .omits_null = true);

static const struct field mcp_keys[] = {
    FIELD(struct mcp_setting, name, FIELD_TEXT),
    FIELD(struct mcp_setting, command, FIELD_TEXT, PLAIN),
    FIELD(struct mcp_setting, timeout_seconds, FIELD_NONZERO, RULES(.min = 1, .max = 900)),
};

static const struct field credential_keys[] = {
    FIELD(struct credential, url, FIELD_TEXT, RULES(.check = credential_url_check)),
    FIELD(struct credential, env, FIELD_TEXT, RULES(.check = variable_name_check)),
    FIELD(struct credential, header, FIELD_TEXT, RULES(.check = credential_header_check)),
    FIELD(struct credential, forks, FIELD_BOOL, PLAIN),
    FIELD(struct credential, value, FIELD_TEXT, UNWRITTEN),
};

static const struct field network_keys[] = {
    SETTING(sandbox.network, allow, FIELD_STRINGS, RULES(.check = network_entry_check)),
    SETTING(sandbox.network, tunnel, FIELD_STRINGS,
            RULES(.check = network_entry_check, .operator_only = true)),
    SETTING(sandbox.network, private, FIELD_STRINGS,
            RULES(.check = network_entry_check, .operator_only = true)),
    SETTING(sandbox.network, credentials, FIELD_LIST, MEMBERS(struct credential, credential_keys),
            RULES(.syntax = KEY_CREDENTIALS, .operator_only = true)),
};

static const struct field sandbox_keys[] = {
    SETTING(sandbox, image, FIELD_TEXT, PLAIN),
    SETTING(sandbox, private_images, FIELD_STRINGS, RULES(.operator_only = true)),
    SETTING(sandbox, cpus, FIELD_NONZERO, RULES(.min = 1, .max = 64, .operator_only = true)),
    SETTING(sandbox, memory_mib, FIELD_NONZERO,
            RULES(.min = 128, .max = 1048576, .operator_only = true)),
    SETTING(sandbox, disk_mib, FIELD_NONZERO,
            RULES(.min = 16, .max = 1048576, .operator_only = true)),
    SETTING(sandbox, snapshot, FIELD_BOOL, RULES(.operator_only = true)),
    SETTING(sandbox, vmm, FIELD_ENUM, .names = vmm_words, RULES(.operator_only = true)),
    SETTING(sandbox, accel, FIELD_ENUM, .names = accel_words, RULES(.operator_only = true)),
};

static const struct field skip_keys[] = {
    SETTING(review.skip, authors, FIELD_STRINGS, PLAIN),
    SETTING(review.skip, labels, FIELD_STRINGS, PLAIN),
    SETTING(review.skip, branches, FIELD_STRINGS, RULES(.check = glob_check)),
};

static const struct field review_keys[] = {
    SETTING(review, min_severity, FIELD_ENUM, .names = severity_names, PLAIN),
    SETTING(review, max_comments, FIELD_INTEGER, RULES(.max = 1000)),
    SETTING(review, fail_on, FIELD_ENUM, .names = threshold_words, PLAIN),
    SETTING(review, fail_on_partial, FIELD_BOOL, PLAIN),
    SETTING(review, fail_on_checks, FIELD_BOOL, PLAIN),
    SETTING(review, second_opinion, FIELD_BOOL, PLAIN),
    SETTING(review, effort, FIELD_ENUM, .names = effort_names, PLAIN),
    SETTING(review, concurrency, FIELD_INTEGER, RULES(.max = 64)),
    SETTING(review, max_turns, FIELD_INTEGER, RULES(.min = 1, .max = 1000)),
    SECTION("skip", skip_keys, PLAIN),
};

static const struct field github_keys[] = {
    SETTING(github, check_run, FIELD_BOOL, PLAIN),
    SETTING(github, resolve_threads, FIELD_BOOL, PLAIN),
};

static const struct field budget_keys[] = {
    SETTING(budget, usd, FIELD_REAL, RULES(.max = 1e6)),
    SETTING(budget, tokens, FIELD_INTEGER, RULES(.min = 1, .max = 1e12)),
    SETTING(budget, minutes, FIELD_REAL, RULES(.min = 0.01, .max = 7200)),
    SETTING(budget, prepare_usd, FIELD_REAL, RULES(.max = 1e6)),
};

static const struct field limit_keys[] = {
    SETTING(limits, usd, FIELD_REAL, RULES(.max = 1e6)),
    SETTING(limits, tokens, FIELD_NONZERO, RULES(.min = 1, .max = 1e12)),
    SETTING(limits, minutes, FIELD_REAL, RULES(.min = 0.01, .max = 7200)),
    SETTING(limits, concurrency, FIELD_NONZERO, RULES(.min = 1, .max = 64)),
};

static const struct field price_keys[] = {
    FIELD(struct price, input, FIELD_REAL, RULES(.max = PRICE_MAX)),
    FIELD(struct price, output, FIELD_REAL, RULES(.max = PRICE_MAX)),
    FIELD(struct price, cached_input, FIELD_REAL, RULES(.max = PRICE_MAX)),
    FIELD(struct price, cache_write, FIELD_REAL, RULES(.max = PRICE_MAX)),
};

static const struct field model_keys[] = {
    FIELD(struct model_setting, name, FIELD_TEXT),
    FIELD(struct model_setting, context, FIELD_NONZERO, RULES(.min = 1024, .max = 1e8)),
    FIELD(struct model_setting, max_output, FIELD_NONZERO, RULES(.min = 16, .max = 1e6)),
    FIELD(struct model_setting, price, FIELD_RECORD, MEMBERS(struct price, price_keys), PLAIN),
    FIELD(struct model_setting, params, FIELD_JSON, RULES(.syntax = KEY_PARAMS)),
};

static const struct field settings_keys[] = {
    SECTION("paths", path_keys, PLAIN),
    SECTION("git", git_keys, PLAIN),
    FIELD(struct settings, instructions, FIELD_LIST, MEMBERS(struct instruction, instruction_keys),
          RULES(.syntax = KEY_INSTRUCTIONS)),
    SETTING(sandbox, env, FIELD_STRINGS, .write = write_env, RULES(.syntax = KEY_ENV)),
    KEY_AT("auto", struct settings, automatic, FIELD_BOOL, PLAIN),
    FIELD(struct settings, packages, FIELD_STRINGS, RULES(.check = debian_package_check)),
    FIELD(struct settings, tools, FIELD_LIST, MEMBERS(struct tool_version, tool_keys),
          .write = write_by_name, RULES(.syntax = KEY_TOOLS, .check = tool_version_check)),
    SETTING(sandbox, user, FIELD_ENUM, .names = user_words, PLAIN),
    FIELD(struct settings, install, FIELD_LIST, .record = &install_setting_type,
          RULES(.syntax = KEY_INSTALL)),
    FIELD(struct settings, setup, FIELD_TEXT, RULES(.syntax = KEY_SCRIPT)),
    FIELD(struct settings, build, FIELD_TEXT, RULES(.syntax = KEY_SCRIPT)),
    FIELD(struct settings, checks, FIELD_LIST, .record = &check_setting_type,
          RULES(.syntax = KEY_CHECKS)),
    FIELD(struct settings, mcp, FIELD_LIST, MEMBERS(struct mcp_setting, mcp_keys),
          .write = write_by_name, RULES(.syntax = KEY_MCP)),
    SECTION("network", network_keys, PLAIN),
    SECTION("sandbox", sandbox_keys, PLAIN),
    SECTION("review", review_keys, PLAIN),
    SECTION("github", github_keys, PLAIN),
    SECTION("budget", budget_keys, PLAIN),
    FIELD(struct settings, models, FIELD_LIST, MEMBERS(struct model_setting, model_keys),
          .write = write_by_name, RULES(.syntax = KEY_MODELS)),
    {.name = "defaults",
     .kind = FIELD_BOOL,
     UNWRITTEN,
     RULES(.syntax = KEY_DEFAULTS, .operator_only = true)},
    SECTION("limits", limit_keys, RULES(.operator_only = true)),
    FIELD(struct settings, written, FIELD_STRINGS, UNWRITTEN),
    FIELD(struct settings, origins, FIELD_JSON, UNWRITTEN),
};
const struct record_type settings_type =
    RECORD_TYPE(struct settings, settings_keys, .omits_null = true);

int param_check(const char *name, enum settings_source source, struct error *err)
{
    static const char *const ours[] = {"model", "messages", "input", "system", "instructions",
                                       "tools", "stream",   "n",     NULL};
    /* A repository may set only these. Other parameters can send the code elsewhere (MCP servers, a
     * gateway's `api_base`), have it stored, or change the price (service tiers, fallback
     * models). */
    static const char *const tuning[] = {"temperature",
                                         "top_p",
                                         "top_k",
                                         "min_p",
                                         "seed",
                                         "frequency_penalty",
                                         "presence_penalty",
                                         "reasoning",
                                         "reasoning_effort",
                                         "thinking",
                                         "output_config",
                                         "parallel_tool_calls",
                                         "stream_options",
                                         "verbosity",
                                         NULL};
    if (text_index(ours, name) >= 0)
        return error_set(err, 0, "Glovebox sets this part of the request itself; remove it");
    if (source != SETTINGS_OPERATOR && text_index(tuning, name) < 0 &&
        text_index(output_limit_params, name) < 0)
        return error_set(err, 0,
                         "a repository's file may only tune sampling, reasoning and the output "
                         "limit; move this to --config (the action's `config` input)");
    return 0;
}
