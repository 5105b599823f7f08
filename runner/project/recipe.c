#include "runner/project/recipe.h"

#include "base/cache.h"
#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/config/document.h"
#include "runner/config/script.h"
#include "runner/project/shelf.h"

#include <string.h>
#include <yaml.h>

#define MANIFEST                                                                                   \
    "(?i)(?:^|/)(?:[^/]*[.-]lock(?:\\.\\w+|b|ed|file)?|(?:package|composer|deno|bower|global|"     \
    "vcpkg|npm-shrinkwrap)\\.jsonc?|pnpm-workspace\\.yaml|\\.(?:npmrc|yarnrc|yarnrc\\.yml|nvmrc|"  \
    "[a-z]+-versions?)|(?:pyproject|cargo|uv|poetry|bunfig|pixi|rust-toolchain|[\\w.-]*versions|"  \
    "\\.cargo/config)\\.toml|[^/]*(?:requirements|constraints)[^/]*(?:/[^/]+)?\\.(?:txt|in)|"      \
    "setup\\.(?:py|cfg)|tox\\.ini|pipfile|environment\\.ya?ml|go\\.(?:mod|sum|work|work\\.sum)|"   \
    "gemfile|pom\\.xml|(?:build|settings)\\.gradle(?:\\.kts)?|gradle(?:-wrapper)?\\.properties|"   \
    "mix\\.exs|rebar\\.config|cpanfile|pubspec\\.yaml|build\\.sbt|deps\\.edn|nuget\\.config|"      \
    "[^/]*\\.(?:gemspec|cabal|rockspec|[cf]sproj|slnx?|props)|patches/[^/]*\\.patch)\\z"
/* The sandbox sets these, or they would run code in every shell. */
#define RESERVED_VARIABLE                                                                          \
    "(?i)^(?:PATH|HOME|ENV|BASH_\\w+|LD_PRELOAD|\\w*_proxy|\\w*(?:SSL_CERT|CA_?(?:BUNDLE|CERTS|"   \
    "FILE|INFO))\\w*|PIP_CERT)="

static const char *const recipe_keys[] = {"packages", "tools", "env",    "install",
                                          "setup",    "build", "checks", NULL};

static const struct field recipe_fields[] = {
    FIELD(struct recipe, text, FIELD_TEXT),
    FIELD(struct recipe, trial, FIELD_RECORD, .record = &recipe_trial_type),
    FIELD(struct recipe, languages, FIELD_JSON),
    FIELD(struct recipe, searches, FIELD_INTEGER),
    FIELD(struct recipe, searched, FIELD_INTEGER),
    FIELD(struct recipe, inputs, FIELD_TEXT),
    FIELD(struct recipe, was_cut_short, FIELD_BOOL),
    FIELD(struct recipe, tolerated, FIELD_INTEGER),
};
const struct record_type recipe_type = RECORD_TYPE(struct recipe, recipe_fields);

/* No login is in the key, so that a fork's review has the recipe too. The image is, as the names of
 * packages are its own. */
static struct digest key_of(const struct repository *repository, const struct settings *settings)
{
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, "recipe");
    hasher_add_text(hasher, repository_identity(repository));
    hasher_add_text(hasher, settings->sandbox.image);
    return hasher_finish(hasher);
}

void recipe_load(struct recipe *out, const struct repository *repository,
                 const struct settings *settings)
{
    cleanup_json json_t *json = shelf_load(SHELF_BASELINE, key_of(repository, settings), INT64_MAX);
    cleanup_settings struct settings read = {0};
    struct error ignored;
    if (json && record_from_json(&recipe_type, out, json, &ignored) == 0 && out->text &&
        recipe_read(&read, out->text, &ignored) < 0)
        recipe_free(out);
}

void recipe_save(const struct recipe *recipe, const struct repository *repository,
                 const struct settings *settings)
{
    cleanup_json json_t *json = record_to_json(&recipe_type, recipe);
    shelf_save(SHELF_BASELINE, key_of(repository, settings), json);
}

int recipe_lock(int *out, const struct repository *repository, const struct settings *settings,
                struct deadline deadline, struct error *err)
{
    return cache_lock_entry(out, "recipe", key_of(repository, settings).hex,
                            "waiting for another run's recipe", deadline, err);
}

void recipe_free(struct recipe *recipe)
{
    record_free(&recipe_type, recipe);
}

int recipe_read(struct settings *out, const char *text, struct error *err)
{
    settings_init(out);
    cleanup_document struct document document = {0};
    size_t line = 1;
    if (strlen(text) > RECIPE_MAX)
        return error_set(err, 0, "the recipe has more than %zu KiB", RECIPE_MAX / KIB);
    if (document_parse(&document, &line, text, strlen(text), err) < 0)
        return error_wrap(err, "recipe:%zu", line);
    if (!document.root || document.root->kind != NODE_MAP)
        return error_set(err, 0, "a recipe is a YAML mapping, such as `packages: [libpq-dev]`");
    list_each (entry, &document.root->entries)
        if (text_index(recipe_keys, entry->key->text) < 0)
            return error_set(err, 0,
                             "a recipe cannot set `%.80s`; its keys are packages, tools, env, "
                             "install, setup, build and checks",
                             entry->key->text);
    if (settings_apply(out, "recipe", text, strlen(text), SETTINGS_REPOSITORY, err) < 0)
        return -1;
    list_each (variable, &out->sandbox.env)
        if (pattern_occurs(RESERVED_VARIABLE, *variable))
            return error_set(err, 0,
                             "a recipe's `env` cannot set %.*s; to put a program on PATH, link it "
                             "into /usr/local/bin",
                             (int)strcspn(*variable, "="), *variable);
    return 0;
}

static int add_scalar(yaml_document_t *out, const char *text, bool quoted)
{
    return yaml_document_add_scalar(out, NULL, (const yaml_char_t *)text, -1,
                                    strchr(text, '\n') ? YAML_LITERAL_SCALAR_STYLE
                                    : quoted           ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                                       : YAML_PLAIN_SCALAR_STYLE);
}

static int add_node(yaml_document_t *out, const struct node *node)
{
    if (node->kind == NODE_NULL)
        return add_scalar(out, "null", false);
    if (node->kind == NODE_SCALAR)
        return add_scalar(out, node->text, node->quoted);
    int id = node->kind == NODE_MAP
                 ? yaml_document_add_mapping(out, NULL, YAML_ANY_MAPPING_STYLE)
                 : yaml_document_add_sequence(out, NULL, YAML_ANY_SEQUENCE_STYLE);
    list_each (entry, &node->entries) {
        int value = add_node(out, entry->value);
        if (entry->key)
            yaml_document_append_mapping_pair(out, id, add_node(out, entry->key), value);
        else
            yaml_document_append_sequence_item(out, id, value);
    }
    return id;
}

static int append_output(void *out, unsigned char *bytes, size_t length)
{
    buf_add(out, bytes, length);
    return 1;
}

static void print_entry(struct buf *out, const struct node_entry *entry)
{
    struct node_entry copy = *entry;
    yaml_document_t document;
    yaml_emitter_t emitter;
    yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
    add_node(&document, &(struct node){.kind = NODE_MAP, .entries = {&copy, 1}});
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append_output, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_dump(&emitter, &document);
    yaml_emitter_delete(&emitter);
}

/* Packages, tools and variables are joined by name. Any other key replaces the recipe's. */
static bool is_overridden(const struct node_entry *entry, const struct settings *written)
{
    const char *key = entry->key->text;
    if (text_index((const char *const[]){"packages", "tools", "env", NULL}, key) < 0)
        return settings_written(written, key);
    cleanup_json json_t *all = settings_to_json(written);
    list_each (item, &entry->value->entries)
        if (item->key ? !json_object_get(json_at(all, key), item->key->text)
                      : !strings_contain(&written->packages, text_or(item->value->text, "")))
            return false;
    return entry->value->kind != NODE_SCALAR ||
           strings_contain(&written->packages, entry->value->text);
}

char *recipe_as_settings(const char *text, const struct settings *written, bool installs_all)
{
    cleanup_document struct document document = {0};
    cleanup_buf struct buf out = {.max = SETTINGS_FILE_MAX};
    struct error ignored;
    if (!text || document_parse(&document, &(size_t){0}, text, strlen(text), &ignored) < 0)
        return NULL;
    bool has_install = settings_written(written, "install");
    list_each (entry, &document.root->entries) {
        has_install |= text_equal(entry->key->text, "install");
        if (!is_overridden(entry, written))
            print_entry(&out, entry);
    }
    if (out.length && installs_all && !has_install)
        buf_add_text(&out, "install: [" SCRIPT_DETECTED "]\n");
    return out.length ? buf_take(&out) : NULL;
}

char *recipe_check_key(const struct check_setting *check)
{
    return xasprintf("%s\n%s", text_or(check->dir, ""), check->run);
}

bool path_is_manifest(const char *path)
{
    return pattern_occurs(MANIFEST, path);
}
