#include "runner/config/keys.h"

#include "base/text.h"
#include "runner/config/glob.h"
#include "sandbox/image/debian.h"

#include <ctype.h>
#include <string.h>

#define KEY_AT(key_name, type, member, ...)                                                        \
    {                                                                                              \
        .name = key_name, .offset = offsetof(type, member), .kind = __VA_ARGS__                    \
    }
#define KEY(type, member, ...) KEY_AT(#member, type, member, __VA_ARGS__)
#define SETTING(section, member, ...) KEY_AT(#member, struct settings, section.member, __VA_ARGS__)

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
    bool valid = *name && !isdigit((unsigned char)*name);
    for (const char *at = name; *at; at++)
        valid &= isalnum((unsigned char)*at) || *at == '_';
    return valid ? 0 : error_set(err, 0, "a variable's name has letters, digits and _ only");
}

static const struct key path_keys[] = {
    SETTING(paths, ignore, KEY_STRINGS, .check = glob_check),
    SETTING(paths, generated, KEY_STRINGS, .check = glob_check),
    SETTING(paths, include, KEY_STRINGS, .check = glob_check),
    {0},
};

static const struct key git_keys[] = {
    SETTING(git, submodules, KEY_BOOL),
    SETTING(git, lfs, KEY_BOOL),
    {0},
};

static const struct key instruction_keys[] = {
    KEY(struct instruction, path, KEY_TEXT, .check = glob_check),
    KEY(struct instruction, text, KEY_TEXT),
    {0},
};

static const struct key check_keys[] = {
    KEY(struct check_setting, name, KEY_TEXT),
    KEY(struct check_setting, run, KEY_SCRIPT),
    KEY(struct check_setting, paths, KEY_STRINGS, .check = glob_check),
    KEY(struct check_setting, dir, KEY_TEXT, .check = folder_check),
    KEY(struct check_setting, timeout_minutes, KEY_REAL, .min = 0.01, .max = 7200),
    KEY(struct check_setting, results, KEY_STRINGS, .check = glob_check),
    {0},
};

static const struct key install_keys[] = {
    KEY(struct install_setting, run, KEY_SCRIPT),
    KEY(struct install_setting, files, KEY_STRINGS, .check = glob_check),
    KEY(struct install_setting, dir, KEY_TEXT, .check = folder_check),
    {0},
};

static const struct key mcp_keys[] = {
    KEY(struct mcp_setting, command, KEY_TEXT),
    KEY(struct mcp_setting, timeout_seconds, KEY_INTEGER, .min = 1, .max = 900),
    {0},
};

static const struct key credential_keys[] = {
    KEY(struct credential, url, KEY_TEXT, .check = credential_url_check),
    KEY(struct credential, env, KEY_TEXT, .check = variable_name_check),
    KEY(struct credential, header, KEY_TEXT, .check = credential_header_check),
    KEY(struct credential, forks, KEY_BOOL),
    {0},
};

static const struct key network_keys[] = {
    SETTING(sandbox.network, allow, KEY_STRINGS, .check = network_entry_check),
    SETTING(sandbox.network, tunnel, KEY_STRINGS, .check = network_entry_check,
            .operator_only = true),
    SETTING(sandbox.network, private, KEY_STRINGS, .check = network_entry_check,
            .operator_only = true),
    {.name = "credentials",
     .kind = KEY_CREDENTIALS,
     .keys = credential_keys,
     .operator_only = true},
    {0},
};

static const struct key sandbox_keys[] = {
    SETTING(sandbox, image, KEY_TEXT),
    SETTING(sandbox, private_images, KEY_STRINGS, .operator_only = true),
    SETTING(sandbox, cpus, KEY_INTEGER, .min = 1, .max = 64, .operator_only = true),
    SETTING(sandbox, memory_mib, KEY_INTEGER, .min = 128, .max = 1048576, .operator_only = true),
    SETTING(sandbox, disk_mib, KEY_INTEGER, .min = 16, .max = 1048576, .operator_only = true),
    SETTING(sandbox, snapshot, KEY_BOOL, .operator_only = true),
    SETTING(sandbox, vmm, KEY_WORD, .words = vmm_words, .operator_only = true),
    SETTING(sandbox, accel, KEY_WORD, .words = accel_words, .operator_only = true),
    {0},
};

static const struct key skip_keys[] = {
    SETTING(review.skip, authors, KEY_STRINGS),
    SETTING(review.skip, labels, KEY_STRINGS),
    SETTING(review.skip, branches, KEY_STRINGS, .check = glob_check),
    {0},
};

static const struct key review_keys[] = {
    SETTING(review, min_severity, KEY_WORD, .words = severity_names),
    SETTING(review, max_comments, KEY_INTEGER, .max = 1000),
    SETTING(review, fail_on, KEY_WORD, .words = threshold_words),
    SETTING(review, fail_on_partial, KEY_BOOL),
    SETTING(review, fail_on_checks, KEY_BOOL),
    SETTING(review, second_opinion, KEY_BOOL),
    SETTING(review, concurrency, KEY_INTEGER, .max = 64),
    SETTING(review, max_turns, KEY_INTEGER, .min = 1, .max = 1000),
    {.name = "skip", .kind = KEY_SECTION, .keys = skip_keys},
    {0},
};

static const struct key github_keys[] = {
    SETTING(github, check_run, KEY_BOOL),
    SETTING(github, resolve_threads, KEY_BOOL),
    {0},
};

static const struct key budget_keys[] = {
    SETTING(budget, usd, KEY_REAL, .max = 1e6),
    SETTING(budget, tokens, KEY_INTEGER, .min = 1, .max = 1e12),
    SETTING(budget, minutes, KEY_REAL, .min = 0.01, .max = 7200),
    {0},
};

static const struct key limit_keys[] = {
    SETTING(limits, usd, KEY_REAL, .max = 1e6),
    SETTING(limits, tokens, KEY_INTEGER, .min = 1, .max = 1e12),
    SETTING(limits, minutes, KEY_REAL, .min = 0.01, .max = 7200),
    SETTING(limits, concurrency, KEY_INTEGER, .min = 1, .max = 64),
    {0},
};

static const struct key price_keys[] = {
    KEY(struct price, input, KEY_REAL, .max = PRICE_MAX),
    KEY(struct price, output, KEY_REAL, .max = PRICE_MAX),
    KEY(struct price, cached_input, KEY_REAL, .max = PRICE_MAX),
    KEY(struct price, cache_write, KEY_REAL, .max = PRICE_MAX),
    {0},
};

static const struct key model_keys[] = {
    KEY(struct model_setting, context, KEY_INTEGER, .min = 1024, .max = 1e8),
    KEY(struct model_setting, max_output, KEY_INTEGER, .min = 16, .max = 1e6),
    KEY(struct model_setting, price, KEY_SECTION, .keys = price_keys),
    KEY(struct model_setting, params, KEY_PARAMS),
    {0},
};

const struct key settings_keys[] = {
    {.name = "paths", .kind = KEY_SECTION, .keys = path_keys},
    {.name = "git", .kind = KEY_SECTION, .keys = git_keys},
    {.name = "instructions", .kind = KEY_INSTRUCTIONS, .keys = instruction_keys},
    SETTING(sandbox, env, KEY_ENV),
    KEY_AT("auto", struct settings, automatic, KEY_BOOL),
    KEY(struct settings, packages, KEY_STRINGS, .check = debian_package_check),
    KEY(struct settings, tools, KEY_TOOLS, .check = tool_version_check),
    SETTING(sandbox, user, KEY_WORD, .words = user_words),
    {.name = "install", .kind = KEY_INSTALL, .keys = install_keys},
    KEY(struct settings, setup, KEY_SCRIPT),
    KEY(struct settings, build, KEY_SCRIPT),
    {.name = "checks", .kind = KEY_CHECKS, .keys = check_keys},
    {.name = "mcp", .kind = KEY_MCP, .keys = mcp_keys},
    {.name = "network", .kind = KEY_SECTION, .keys = network_keys},
    {.name = "sandbox", .kind = KEY_SECTION, .keys = sandbox_keys},
    {.name = "review", .kind = KEY_SECTION, .keys = review_keys},
    {.name = "github", .kind = KEY_SECTION, .keys = github_keys},
    {.name = "budget", .kind = KEY_SECTION, .keys = budget_keys},
    {.name = "models", .kind = KEY_MODELS, .keys = model_keys},
    {.name = "defaults", .kind = KEY_DEFAULTS, .operator_only = true},
    {.name = "limits", .kind = KEY_SECTION, .keys = limit_keys, .operator_only = true},
    {0},
};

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
