/* Walks a YAML document and the key tables (keys.c) together. read_member looks up one key of a
 * mapping, checks that this file may set it, and records its origin. read_value then dispatches on
 * the key's syntax and kind, and stores the value in the `slot` at the key's offset.
 *
 * Files are applied one over another. A repository's file and the operator's `defaults` append to
 * lists; the operator's other keys replace them. */
#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/config/document.h"
#include "runner/config/keys.h"
#include "runner/config/script.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { ITEMS_MAX = 1000, TABLE_MAX = 32, CHECK_NAME_MAX = 80, TEXT_MAX = 64 * KIB };

struct reader {
    struct settings *settings;
    const char *name; /* of the file */
    enum settings_source source;
    bool in_defaults;
    bool in_list;
    /* The key path, such as "review.skip", and the line being read. After an error, they locate
     * it. */
    struct buf path;
    size_t line;
    struct error *err;
};

typedef int (*entry_reader)(struct reader *reader, const struct field *key, void *slot,
                            const char *name, const struct node *value);

static int read_value(struct reader *reader, const struct field *key, void *slot,
                      const struct node *node);

static const struct key_rules *rules_of(const struct field *key)
{
    return key->rules;
}

static int expected(struct reader *reader, const char *wanted, const struct node *node)
{
    static const char *const kinds[] = {
        [NODE_NULL] = "nothing", [NODE_LIST] = "a list", [NODE_MAP] = "a mapping (key: value)"};
    if (node->kind == NODE_SCALAR)
        return error_set(reader->err, 0, "expected %s, not \"%.*s\"", wanted,
                         (int)utf8_prefix(node->text, strlen(node->text), 80), node->text);
    return error_set(reader->err, 0, "expected %s, not %s", wanted, kinds[node->kind]);
}

static int check_count(struct reader *reader, const struct node *node)
{
    if (node->entries.count > ITEMS_MAX)
        return error_set(reader->err, 0, "more than %d entries", ITEMS_MAX);
    return 0;
}

static bool joins_lists(const struct reader *reader)
{
    return reader->source == SETTINGS_REPOSITORY || reader->in_defaults;
}

static bool is_list(const struct field *key)
{
    enum key_syntax syntax = rules_of(key)->syntax;
    return syntax >= KEY_INSTRUCTIONS || (syntax == KEY_PLAIN && key->kind == FIELD_STRINGS);
}

static json_t *place_of(const struct reader *reader, size_t line)
{
    cleanup_free char *place =
        xasprintf("%s:%zu%s", reader->name, line, reader->in_defaults ? " (defaults)" : "");
    return json_text(place);
}

/* Records where the value at the reader's path was written. */
static void note_origin(struct reader *reader, size_t line)
{
    if (!reader->in_list)
        json_object_set_new(reader->settings->origins, buf_text(&reader->path),
                            place_of(reader, line));
}

static void note_list_origins(struct reader *reader, const struct field *key, const void *slot,
                              size_t line)
{
    json_t *origins = reader->settings->origins;
    const char *path = buf_text(&reader->path);
    if (!joins_lists(reader) || !json_object_get(origins, path))
        json_object_set_new(origins, path, json_array());
    json_t *places = json_object_get(origins, path);
    cleanup_json json_t *items = field_to_json(key, slot);
    for (size_t i = json_array_size(places); i < json_array_size(items); i++)
        json_array_append_new(places, place_of(reader, line));
}

static int read_entries(struct reader *reader, const struct field *key, void *slot,
                        const struct node *map, entry_reader read_entry)
{
    if (map->kind != NODE_MAP && map->kind != NODE_NULL)
        return expected(reader, "a mapping (key: value)", map);
    if (check_count(reader, map) < 0)
        return -1;
    size_t outer = reader->path.length;
    list_each (entry, &map->entries) {
        reader->line = entry->key->line;
        buf_printf(&reader->path, "%s%s", outer ? "." : "", entry->key->text);
        if (read_entry(reader, key, slot, entry->key->text, entry->value) < 0)
            return -1;
        buf_truncate(&reader->path, outer);
    }
    return 0;
}

/* A lone value serves as a list of one. */
static int
read_items(struct reader *reader, const struct field *key, void *slot, const struct node *node,
           int (*read_item)(struct reader *, const struct field *, void *, const struct node *))
{
    if (node->kind != NODE_LIST)
        return node->kind == NODE_NULL ? 0 : read_item(reader, key, slot, node);
    if (check_count(reader, node) < 0)
        return -1;
    list_each (entry, &node->entries) {
        reader->line = entry->value->line;
        /* A list within a list is what an alias of a shared list gives. */
        if (read_items(reader, key, slot, entry->value, read_item) < 0)
            return -1;
    }
    return 0;
}

static const struct field *find_key(const struct record_type *keys, const char *name)
{
    fields_each (key, keys)
        if (key->rules && strcmp(key->name, name) == 0)
            return key;
    return NULL;
}

static int refuse_unknown_key(struct reader *reader, const struct record_type *keys,
                              const char *name)
{
    fields_each (section, keys)
        if (keys == &settings_type && section->kind == FIELD_RECORD &&
            find_key(section->record, name))
            return error_set(reader->err, 0, "unknown key; did you mean \"%s\" under \"%s\"?", name,
                             section->name);
    const char *names[TABLE_MAX + 1] = {0};
    size_t near_count = 0;
    cleanup_buf struct buf listed = {.max = KIB};
    fields_each (key, keys) {
        if (!key->rules)
            continue;
        if (near_count < TABLE_MAX && text_is_near(key->name, name))
            names[near_count++] = key->name;
        buf_printf(&listed, "%s%s", listed.length ? ", " : "", key->name);
    }
    const char *nearest = text_nearest(names, name);
    if (nearest)
        return error_set(reader->err, 0, "unknown key; did you mean \"%s\"?", nearest);
    return error_set(reader->err, 0, "unknown key; the keys here are %s", buf_text(&listed));
}

static bool is_number(const struct field *key)
{
    return key->kind == FIELD_INTEGER || key->kind == FIELD_NONZERO || key->kind == FIELD_REAL;
}

static bool keeps_earlier_value(const struct field *key, const struct node *value)
{
    return value->kind == NODE_NULL &&
           (key->kind == FIELD_BOOL || key->kind == FIELD_ENUM || is_number(key));
}

static void note_written(struct reader *reader, const struct field *key)
{
    if (!(reader->in_defaults && is_list(key)))
        strings_add_once(&reader->settings->written, buf_text(&reader->path));
}

static int read_list(struct reader *reader, const struct field *key, void *slot,
                     const struct node *value)
{
    size_t line = reader->line;
    bool was_in_list = reader->in_list;
    reader->in_list = true;
    if (read_value(reader, key, slot, value) < 0)
        return -1;
    reader->in_list = was_in_list;
    if (!was_in_list)
        note_list_origins(reader, key, slot, line);
    return 0;
}

/* A later file may only lower a limit. A higher value is still checked, and then discarded. */
static int read_limit(struct reader *reader, const struct field *key, void *slot,
                      const struct node *value)
{
    struct limits_setting before = reader->settings->limits;
    cleanup_json json_t *earlier = field_to_json(key, slot);
    if (read_value(reader, key, slot, value) < 0)
        return -1;
    cleanup_json json_t *later = field_to_json(key, slot);
    if (json_is_number(earlier) && json_number_value(later) >= json_number_value(earlier))
        reader->settings->limits = before;
    else
        note_origin(reader, reader->line);
    return 0;
}

static int read_member(struct reader *reader, const struct field *section, void *base,
                       const char *name, const struct node *value)
{
    bool is_top = section->record == &settings_type;
    /* Keys that start with `x-` are ignored, so that anchors can be defined there, as in Compose
     * files. */
    if (is_top && text_starts_with(name, "x-"))
        return 0;
    const struct field *key = find_key(section->record, name);
    if (!key)
        return refuse_unknown_key(reader, section->record, name);
    if (rules_of(key)->operator_only && reader->source != SETTINGS_OPERATOR) {
        if (value->kind != NODE_SCALAR && value->entries.count == 0)
            return 0;
        return error_set(reader->err, 0,
                         "only the runner's operator may set this; move it to --config (the "
                         "action's `config` input)");
    }
    if (reader->in_defaults && is_top && rules_of(key)->operator_only)
        return error_set(reader->err, 0, "move this out of `defaults`, to the top of the file");
    if (keeps_earlier_value(key, value))
        return 0;
    if (base == reader->settings)
        note_written(reader, key);
    void *slot = (char *)base + key->offset;
    if (is_list(key))
        return read_list(reader, key, slot, value);
    if (text_equal(section->name, "limits"))
        return read_limit(reader, key, slot, value);
    if (rules_of(key)->syntax != KEY_DEFAULTS)
        note_origin(reader, reader->line);
    return read_value(reader, key, slot, value);
}

static int check_text(struct reader *reader, const struct field *key, const struct node *node)
{
    if (node->kind != NODE_SCALAR)
        return expected(reader, "text (in quotes, if it holds \": \")", node);
    if (strlen(node->text) > TEXT_MAX)
        return error_set(reader->err, 0, "longer than %d bytes", TEXT_MAX);
    return rules_of(key)->check ? rules_of(key)->check(node->text, reader->err) : 0;
}

static int read_text(struct reader *reader, const struct field *key, char **slot,
                     const struct node *node)
{
    if (node->kind != NODE_NULL && check_text(reader, key, node) < 0)
        return -1;
    bool empty = node->kind == NODE_NULL || text_is_blank(node->text);
    replace_text(slot, empty ? NULL : xstrdup(node->text));
    return 0;
}

static int read_string_item(struct reader *reader, const struct field *key, void *list,
                            const struct node *node)
{
    if (check_text(reader, key, node) < 0)
        return -1;
    if (!text_is_blank(node->text))
        strings_add(list, node->text);
    return 0;
}

/* Several commands become one script that stops at the first to fail. */
static int read_script(struct reader *reader, const struct field *key, char **slot,
                       const struct node *node)
{
    cleanup_strings struct strings commands = {0};
    if (read_items(reader, key, &commands, node, read_string_item) < 0)
        return -1;
    cleanup_free char *script = script_join(&commands);
    if (strlen(script) > TEXT_MAX)
        return error_set(reader->err, 0, "longer than %d bytes", TEXT_MAX);
    replace_text(slot, commands.count ? TAKE(script) : NULL);
    return 0;
}

static int read_number(struct reader *reader, const struct field *key, void *slot,
                       const struct node *node)
{
    double number;
    bool whole = key->kind != FIELD_REAL;
    if (!node_to_number(&number, node) || number < rules_of(key)->min ||
        number > rules_of(key)->max || (whole && number != floor(number))) {
        cleanup_free char *wanted =
            xasprintf("a %snumber from %.15g to %.15g", whole ? "whole " : "", rules_of(key)->min,
                      rules_of(key)->max);
        return expected(reader, wanted, node);
    }
    if (whole)
        *(int64_t *)slot = (int64_t)number;
    else
        *(double *)slot = number;
    return 0;
}

static int read_word(struct reader *reader, const struct field *key, int *slot,
                     const struct node *node)
{
    cleanup_buf struct buf wanted = {.max = KIB};
    for (int i = 0; key->names[i]; i++) {
        if (node->kind == NODE_SCALAR && strcasecmp(node->text, key->names[i]) == 0) {
            *slot = i;
            return 0;
        }
        buf_printf(&wanted, "%s%s", i ? ", " : "one of ", key->names[i]);
    }
    return expected(reader, buf_text(&wanted), node);
}

static int read_variable(struct reader *reader, const struct field *key, void *slot,
                         const char *name, const struct node *value)
{
    if (variable_name_check(name, reader->err) < 0 ||
        (value->kind != NODE_NULL && check_text(reader, key, value) < 0))
        return -1;
    note_origin(reader, reader->line);

    cleanup_free char *variable =
        xasprintf("%s=%s", name, value->kind == NODE_NULL ? "" : value->text);
    variables_set(slot, variable);
    return 0;
}

static int read_tool(struct reader *reader, const struct field *key, void *slot, const char *name,
                     const struct node *value)
{
    bool any = value->kind == NODE_NULL;
    if (tool_name_check(name, reader->err) < 0 || (!any && check_text(reader, key, value) < 0))
        return -1;
    note_origin(reader, reader->line);
    tool_versions_set(slot, name, any ? TOOL_ANY_VERSION : value->text);
    return 0;
}

static int read_param(struct reader *reader, const struct field *key, void *slot, const char *name,
                      const struct node *value)
{
    static const struct key_rules limit_rules = {.min = 16, .max = 1e6};
    static const struct field limit_key = {.kind = FIELD_INTEGER, .rules = &limit_rules};
    (void)key;
    int64_t limit = 0;
    if (param_check(name, reader->source, reader->err) < 0)
        return -1;
    if (text_index(output_limit_params, name) >= 0 &&
        read_value(reader, &limit_key, &limit, value) < 0)
        return -1;
    note_origin(reader, reader->line);
    json_t **params = slot;
    if (!*params)
        *params = json_object();
    json_object_set_new(*params, name, limit ? json_integer(limit) : node_to_json(value));
    return 0;
}

static int read_instruction(struct reader *reader, const struct field *key, void *slot,
                            const struct node *node)
{
    (void)slot;
    struct instruction *instruction = list_add(&reader->settings->instructions);
    if (node->kind == NODE_SCALAR ? read_text(reader, key, &instruction->text, node) < 0
                                  : read_entries(reader, key, instruction, node, read_member) < 0)
        return -1;
    return instruction->text ? 0 : error_set(reader->err, 0, "an instruction needs `text`");
}

static int read_install(struct reader *reader, const struct field *key, void *slot,
                        const struct node *node)
{
    (void)slot;
    struct settings *settings = reader->settings;
    if (node->kind == NODE_SCALAR && script_is_detected(node->text)) {
        list_add(&settings->install)->run = xstrdup(node->text);
        return 0;
    }
    if (node->kind == NODE_SCALAR)
        return expected(reader, "{run: COMMAND, files: [what it reads]}", node);
    struct install_setting *step = list_add(&settings->install);
    if (read_entries(reader, key, step, node, read_member) < 0)
        return -1;
    return step->run ? 0 : error_set(reader->err, 0, "an install step needs `run`, the command");
}

static int read_check(struct reader *reader, const struct field *key, void *slot,
                      const struct node *node)
{
    (void)slot;
    struct settings *settings = reader->settings;
    struct check_setting *check = list_add(&settings->checks);
    if (node->kind == NODE_SCALAR ? read_text(reader, key, &check->run, node) < 0
                                  : read_entries(reader, key, check, node, read_member) < 0)
        return -1;
    if (!check->run)
        return error_set(reader->err, 0, "a check needs `run`, the command");
    if (!check->name) {
        const char *start = check->run + strspn(check->run, "{ \n");
        check->name = xstrndup(start, utf8_prefix(start, strcspn(start, "\n"), CHECK_NAME_MAX));
    }
    return 0;
}

static int read_credential(struct reader *reader, const struct field *key, void *slot,
                           const struct node *node)
{
    struct credentials *credentials = slot;
    if (credentials->count == CREDENTIALS_MAX)
        return error_set(reader->err, 0, "more than %d credentials", CREDENTIALS_MAX);
    struct credential *credential = list_add(credentials);
    if (node->kind == NODE_MAP && read_entries(reader, key, credential, node, read_member) < 0)
        return -1;
    if (credential->url && credential->env)
        return 0;
    return error_set(reader->err, 0,
                     "a credential needs `url`, and `env`, the name of the variable that holds it");
}

static int read_mcp_server(struct reader *reader, const struct field *key, void *slot,
                           const char *name, const struct node *value)
{
    (void)slot;
    struct settings *settings = reader->settings;
    if (strlen(name) > MCP_NAME_MAX || !pattern_occurs("^(?!.*__)[A-Za-z][\\w-]*\\z", name))
        return error_set(reader->err, 0,
                         "a server's name starts with a letter, and has up to %d letters, digits, "
                         "- and single _",
                         MCP_NAME_MAX);
    struct mcp_setting *server = NULL;
    list_each (known, &settings->mcp)
        if (strcmp(known->name, name) == 0)
            server = known;
    if (!server && settings->mcp.count == MCP_SERVERS_MAX)
        return error_set(reader->err, 0, "more than %d servers", MCP_SERVERS_MAX);
    if (!server) {
        server = list_add(&settings->mcp);
        server->name = xstrdup(name);
    }
    if (read_entries(reader, key, server, value, read_member) < 0)
        return -1;
    return server->command ? 0 : error_set(reader->err, 0, "a server needs `command`");
}

static int read_model(struct reader *reader, const struct field *key, void *slot, const char *name,
                      const struct node *value)
{
    (void)slot;
    struct settings *settings = reader->settings;
    if (model_prefix_of(name, reader->err) < 0)
        return -1;
    struct model_setting *model = (struct model_setting *)settings_model(settings, name);
    if (!model) {
        model = list_add(&settings->models);
        *model = (struct model_setting){.name = xstrdup(name), .price = {NAN, NAN, NAN, NAN}};
    }
    /* A price replaces all four earlier rates, so that `price_source` is true of each. */
    bool priced = false;
    list_each (entry, &value->entries)
        priced |= value->kind == NODE_MAP && strcmp(entry->key->text, "price") == 0;
    if (priced) {
        model->price = (struct price){NAN, NAN, NAN, NAN};
        model->price_source = reader->source;
    }
    return read_entries(reader, key, model, value, read_member);
}

static int read_plain(struct reader *reader, const struct field *key, void *slot,
                      const struct node *node)
{
    if (key->kind == FIELD_RECORD)
        return read_entries(reader, key, slot, node, read_member);
    if (key->kind == FIELD_TEXT)
        return read_text(reader, key, slot, node);
    if (key->kind == FIELD_STRINGS)
        return read_items(reader, key, slot, node, read_string_item);
    if (node->kind == NODE_NULL)
        return 0;
    if (key->kind == FIELD_BOOL)
        return node_to_bool(slot, node) ? 0 : expected(reader, "true or false", node);
    return is_number(key) ? read_number(reader, key, slot, node)
                          : read_word(reader, key, slot, node);
}

static int read_value(struct reader *reader, const struct field *key, void *slot,
                      const struct node *node)
{
    struct settings *settings = reader->settings;
    if (is_list(key) && !joins_lists(reader))
        field_free(key, slot);
    if (slot == &settings->review.concurrency)
        settings->concurrency_source = reader->source;
    if (slot == &settings->budget.usd)
        settings->usd_source = reader->source;
    if (slot == &settings->sandbox.image)
        settings->sandbox.image_untrusted = reader->source != SETTINGS_OPERATOR;
    switch (rules_of(key)->syntax) {
    case KEY_PLAIN:
        break;
    case KEY_SCRIPT:
        return read_script(reader, key, slot, node);
    case KEY_DEFAULTS:
        return 0;
    case KEY_ENV:
        return read_entries(reader, key, slot, node, read_variable);
    case KEY_TOOLS:
        return read_entries(reader, key, slot, node, read_tool);
    case KEY_PARAMS:
        return read_entries(reader, key, slot, node, read_param);
    case KEY_MCP:
        return read_entries(reader, key, slot, node, read_mcp_server);
    case KEY_MODELS:
        return read_entries(reader, key, slot, node, read_model);
    case KEY_INSTRUCTIONS:
        return read_items(reader, key, slot, node, read_instruction);
    case KEY_INSTALL:
        return read_items(reader, key, slot, node, read_install);
    case KEY_CHECKS:
        return read_items(reader, key, slot, node, read_check);
    case KEY_CREDENTIALS:
        return read_items(reader, key, slot, node, read_credential);
    }
    return read_plain(reader, key, slot, node);
}

/* Sets the values that depend on several keys. */
static void derive_from_keys(struct settings *settings)
{
    if (!settings->sandbox.image)
        settings->sandbox.image = xstrdup(SETTINGS_DEFAULT_IMAGE);
    if (strcmp(settings->sandbox.image, SETTINGS_DEFAULT_IMAGE) == 0)
        settings->sandbox.image_untrusted = false;
    bool operator_caps = settings->usd_source == SETTINGS_OPERATOR || !isnan(settings->limits.usd);
    list_each (model, &settings->models)
        model->price_only_raises = model->price_source != SETTINGS_OPERATOR && operator_caps;
}

static const struct node *defaults_in(const struct node *root)
{
    list_each (entry, &root->entries)
        if (entry->key && text_equal(entry->key->text, "defaults"))
            return entry->value;
    return NULL;
}

/* An error gets the file, line and key. */
static int read_file(struct reader *reader, const char *bytes, size_t length)
{
    static const struct field file = {.kind = FIELD_RECORD, .record = &settings_type};
    const char *name = reader->name;
    struct error *err = reader->err;
    reader->line = 1;
    if (length > SETTINGS_FILE_MAX)
        return error_set(err, 0, "%s: larger than %zu KiB", name, SETTINGS_FILE_MAX / KIB);
    cleanup_document struct document document = {0};
    if (document_parse(&document, &reader->line, bytes, length, err) < 0)
        return error_wrap(err, "%s:%zu", name, reader->line);
    const struct node *root =
        document.root && reader->in_defaults ? defaults_in(document.root) : document.root;
    if (!root)
        return 0;
    reader->line = root->line;
    reader->path = (struct buf){.max = 256};
    int result = read_entries(reader, &file, reader->settings, root, read_member);
    derive_from_keys(reader->settings);
    cleanup_free char *path = buf_take(&reader->path);
    if (result == 0)
        return 0;
    if (reader->in_defaults)
        return error_wrap(err, "%s:%zu: defaults%s%s", name, reader->line, *path ? "." : "", path);
    return error_wrap(err, "%s:%zu%s%s", name, reader->line, *path ? ": " : "", path);
}

int settings_apply_located(struct settings *settings, size_t *line, const char *name,
                           const char *bytes, size_t length, enum settings_source source,
                           struct error *err)
{
    struct reader reader = {.settings = settings, .name = name, .source = source, .err = err};
    int result = read_file(&reader, bytes, length);
    *line = reader.line;
    return result;
}

int settings_apply(struct settings *settings, const char *name, const char *bytes, size_t length,
                   enum settings_source source, struct error *err)
{
    size_t line = 0;
    return settings_apply_located(settings, &line, name, bytes, length, source, err);
}

int settings_apply_defaults_of(struct settings *settings, const char *name, const char *bytes,
                               size_t length, struct error *err)
{
    struct reader reader = {.settings = settings,
                            .name = name,
                            .source = SETTINGS_OPERATOR,
                            .in_defaults = true,
                            .err = err};
    return read_file(&reader, bytes, length);
}
