/* Lays a YAML document over the settings, as the key tables direct. */
#include "base/io.h"
#include "base/text.h"
#include "runner/config/document.h"
#include "runner/config/keys.h"
#include "runner/config/script.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ITEMS_MAX = 1000, TABLE_MAX = 32, CHECK_NAME_MAX = 80, TEXT_MAX = 64 * KIB };

struct reader {
    struct settings *settings;
    enum settings_source source;
    /* Where we are, and after an error, where it is. */
    struct buf path;
    size_t line;
    struct error *err;
};

typedef int (*entry_reader)(struct reader *reader, const struct key *key, void *slot,
                            const char *name, const struct node *value);

static int read_value(struct reader *reader, const struct key *key, void *slot,
                      const struct node *node);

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

static int read_entries(struct reader *reader, const struct key *key, void *slot,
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
read_items(struct reader *reader, const struct key *key, void *slot, const struct node *node,
           int (*read_item)(struct reader *, const struct key *, void *, const struct node *))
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

static const struct key *find_key(const struct key *keys, const char *name)
{
    for (; keys->name; keys++)
        if (strcmp(keys->name, name) == 0)
            return keys;
    return NULL;
}

static int refuse_unknown_key(struct reader *reader, const struct key *keys, const char *name)
{
    for (const struct key *section = settings_keys; section->name; section++)
        if (keys == settings_keys && section->kind == KEY_SECTION && find_key(section->keys, name))
            return error_set(reader->err, 0, "unknown key; did you mean \"%s\" under \"%s\"?", name,
                             section->name);
    const char *names[TABLE_MAX + 1] = {0};
    size_t near_count = 0;
    cleanup_buf struct buf listed = {.max = KIB};
    for (size_t i = 0; i < TABLE_MAX && keys[i].name; i++) {
        if (text_is_near(keys[i].name, name))
            names[near_count++] = keys[i].name;
        buf_printf(&listed, "%s%s", i ? ", " : "", keys[i].name);
    }
    const char *nearest = text_nearest(names, name);
    if (nearest)
        return error_set(reader->err, 0, "unknown key; did you mean \"%s\"?", nearest);
    return error_set(reader->err, 0, "unknown key; the keys here are %s", buf_text(&listed));
}

static void note_written(struct reader *reader, const struct key *key, const struct node *value)
{
    bool keeps_default =
        value->kind == NODE_NULL && (key->kind == KEY_BOOL || key->kind == KEY_WORD ||
                                     key->kind == KEY_INTEGER || key->kind == KEY_REAL);
    if (!keeps_default && !settings_written(reader->settings, buf_text(&reader->path)))
        strings_add(&reader->settings->written, buf_text(&reader->path));
}

static int read_member(struct reader *reader, const struct key *section, void *base,
                       const char *name, const struct node *value)
{
    /* A place to define anchors, as in Compose files. */
    if (section->keys == settings_keys && text_starts_with(name, "x-"))
        return 0;
    const struct key *key = find_key(section->keys, name);
    if (!key)
        return refuse_unknown_key(reader, section->keys, name);
    if (key->operator_only && reader->source != SETTINGS_OPERATOR) {
        if (value->kind != NODE_SCALAR && value->entries.count == 0)
            return 0;
        return error_set(reader->err, 0,
                         "only the runner's operator may set this; move it to --config (the "
                         "action's `config` input)");
    }
    if (base == reader->settings)
        note_written(reader, key, value);
    return read_value(reader, key, (char *)base + key->offset, value);
}

static int check_text(struct reader *reader, const struct key *key, const struct node *node)
{
    if (node->kind != NODE_SCALAR)
        return expected(reader, "text (in quotes, if it holds \": \")", node);
    if (strlen(node->text) > TEXT_MAX)
        return error_set(reader->err, 0, "longer than %d bytes", TEXT_MAX);
    return key->check ? key->check(node->text, reader->err) : 0;
}

static int read_text(struct reader *reader, const struct key *key, char **slot,
                     const struct node *node)
{
    if (node->kind != NODE_NULL && check_text(reader, key, node) < 0)
        return -1;
    bool empty = node->kind == NODE_NULL || text_is_blank(node->text);
    replace_text(slot, empty ? NULL : xstrdup(node->text));
    return 0;
}

static int read_string_item(struct reader *reader, const struct key *key, void *list,
                            const struct node *node)
{
    if (check_text(reader, key, node) < 0)
        return -1;
    if (!text_is_blank(node->text))
        strings_add(list, node->text);
    return 0;
}

/* Several commands become one script that stops at the first to fail. */
static int read_script(struct reader *reader, const struct key *key, char **slot,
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

static int read_number(struct reader *reader, const struct key *key, void *slot,
                       const struct node *node)
{
    double number;
    bool whole = key->kind == KEY_INTEGER;
    if (!node_to_number(&number, node) || number < key->min || number > key->max ||
        (whole && number != floor(number))) {
        cleanup_free char *wanted =
            xasprintf("a %snumber from %.15g to %.15g", whole ? "whole " : "", key->min, key->max);
        return expected(reader, wanted, node);
    }
    if (whole)
        *(int64_t *)slot = (int64_t)number;
    else
        *(double *)slot = number;
    return 0;
}

static int read_word(struct reader *reader, const struct key *key, int *slot,
                     const struct node *node)
{
    cleanup_buf struct buf wanted = {.max = KIB};
    for (int i = 0; key->words[i]; i++) {
        if (node->kind == NODE_SCALAR && strcasecmp(node->text, key->words[i]) == 0) {
            *slot = i;
            return 0;
        }
        buf_printf(&wanted, "%s%s", i ? ", " : "one of ", key->words[i]);
    }
    return expected(reader, buf_text(&wanted), node);
}

static int read_variable(struct reader *reader, const struct key *key, void *slot, const char *name,
                         const struct node *value)
{
    bool valid = *name && !isdigit((unsigned char)*name);
    for (const char *at = name; *at; at++)
        valid &= isalnum((unsigned char)*at) || *at == '_';
    if (!valid)
        return error_set(reader->err, 0, "a variable's name has letters, digits and _ only");
    if (value->kind != NODE_NULL && check_text(reader, key, value) < 0)
        return -1;

    cleanup_free char *variable =
        xasprintf("%s=%s", name, value->kind == NODE_NULL ? "" : value->text);
    variables_set(slot, variable);
    return 0;
}

static int read_tool(struct reader *reader, const struct key *key, void *slot, const char *name,
                     const struct node *value)
{
    bool any = value->kind == NODE_NULL;
    if (tool_name_check(name, reader->err) < 0 || (!any && check_text(reader, key, value) < 0))
        return -1;
    tool_versions_set(slot, name, any ? TOOL_ANY_VERSION : value->text);
    return 0;
}

static int read_param(struct reader *reader, const struct key *key, void *slot, const char *name,
                      const struct node *value)
{
    static const struct key limit_key = {.kind = KEY_INTEGER, .min = 16, .max = 1e6};
    (void)key;
    int64_t limit = 0;
    if (param_check(name, reader->source, reader->err) < 0)
        return -1;
    if (text_index(output_limit_params, name) >= 0 &&
        read_value(reader, &limit_key, &limit, value) < 0)
        return -1;
    json_t **params = slot;
    if (!*params)
        *params = json_object();
    json_object_set_new(*params, name, limit ? json_integer(limit) : node_to_json(value));
    return 0;
}

static int read_instruction(struct reader *reader, const struct key *key, void *slot,
                            const struct node *node)
{
    struct settings *settings = slot;
    struct instruction *instruction = list_add(&settings->instructions);
    if (node->kind == NODE_SCALAR ? read_text(reader, key, &instruction->text, node) < 0
                                  : read_entries(reader, key, instruction, node, read_member) < 0)
        return -1;
    return instruction->text ? 0 : error_set(reader->err, 0, "an instruction needs `text`");
}

static int read_install(struct reader *reader, const struct key *key, void *slot,
                        const struct node *node)
{
    struct settings *settings = slot;
    if (node->kind == NODE_SCALAR)
        return expected(reader, "{run: COMMAND, files: [what it reads]}", node);
    struct install_setting *step = list_add(&settings->install);
    if (read_entries(reader, key, step, node, read_member) < 0)
        return -1;
    return step->run ? 0 : error_set(reader->err, 0, "an install step needs `run`, the command");
}

static int read_check(struct reader *reader, const struct key *key, void *slot,
                      const struct node *node)
{
    struct settings *settings = slot;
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

static int read_mcp_server(struct reader *reader, const struct key *key, void *slot,
                           const char *name, const struct node *value)
{
    struct settings *settings = slot;
    bool valid =
        isalpha((unsigned char)*name) && strlen(name) <= MCP_NAME_MAX && !strstr(name, "__");
    for (const char *at = name; *at; at++)
        valid &= isalnum((unsigned char)*at) || *at == '_' || *at == '-';
    if (!valid)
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

static int read_model(struct reader *reader, const struct key *key, void *slot, const char *name,
                      const struct node *value)
{
    struct settings *settings = slot;
    if (model_prefix_of(name, reader->err) < 0)
        return -1;
    struct model_setting *model = (struct model_setting *)settings_model(settings, name);
    if (!model) {
        model = list_add(&settings->models);
        *model = (struct model_setting){.name = xstrdup(name), .price = {NAN, NAN, NAN, NAN}};
    }
    /* A price is taken whole, so that it has one author. */
    bool priced = false;
    list_each (entry, &value->entries)
        priced |= value->kind == NODE_MAP && strcmp(entry->key->text, "price") == 0;
    if (priced) {
        model->price = (struct price){NAN, NAN, NAN, NAN};
        model->price_source = reader->source;
    }
    return read_entries(reader, key, model, value, read_member);
}

static int read_value(struct reader *reader, const struct key *key, void *slot,
                      const struct node *node)
{
    bool absent = node->kind == NODE_NULL;
    if (slot == &reader->settings->budget.usd && key->kind == KEY_REAL && !absent)
        reader->settings->usd_source = reader->source;
    if (slot == &reader->settings->sandbox.image && key->kind == KEY_TEXT)
        reader->settings->sandbox.image_untrusted = reader->source != SETTINGS_OPERATOR;
    switch (key->kind) {
    case KEY_SECTION:
        return read_entries(reader, key, slot, node, read_member);
    case KEY_TEXT:
        return read_text(reader, key, slot, node);
    case KEY_SCRIPT:
        return read_script(reader, key, slot, node);
    case KEY_STRINGS:
        strings_free(slot);
        return read_items(reader, key, slot, node, read_string_item);
    case KEY_INTEGER:
    case KEY_REAL:
        return absent ? 0 : read_number(reader, key, slot, node);
    case KEY_BOOL:
        return absent || node_to_bool(slot, node) ? 0 : expected(reader, "true or false", node);
    case KEY_WORD:
        return absent ? 0 : read_word(reader, key, slot, node);
    case KEY_ENV:
        return read_entries(reader, key, slot, node, read_variable);
    case KEY_TOOLS:
        return read_entries(reader, key, slot, node, read_tool);
    case KEY_PARAMS:
        return read_entries(reader, key, slot, node, read_param);
    case KEY_INSTRUCTIONS:
        instructions_clear(slot);
        return read_items(reader, key, slot, node, read_instruction);
    case KEY_INSTALL:
        install_clear(slot);
        return read_items(reader, key, slot, node, read_install);
    case KEY_CHECKS:
        checks_clear(slot);
        return read_items(reader, key, slot, node, read_check);
    case KEY_MCP:
        return read_entries(reader, key, slot, node, read_mcp_server);
    case KEY_MODELS:
        break;
    }
    return read_entries(reader, key, slot, node, read_model);
}

/* What follows from several keys together. */
static void derive_from_keys(struct settings *settings)
{
    if (!settings->sandbox.image)
        settings->sandbox.image = xstrdup(SETTINGS_DEFAULT_IMAGE);
    if (strcmp(settings->sandbox.image, SETTINGS_DEFAULT_IMAGE) == 0)
        settings->sandbox.image_untrusted = false;
    list_each (model, &settings->models)
        model->price_only_raises =
            model->price_source != SETTINGS_OPERATOR && settings->usd_source == SETTINGS_OPERATOR;
}

int settings_apply_located(struct settings *settings, size_t *line, const char *name,
                           const char *bytes, size_t length, enum settings_source source,
                           struct error *err)
{
    static const struct key file_key = {.kind = KEY_SECTION, .keys = settings_keys};
    *line = 1;
    if (length > SETTINGS_FILE_MAX)
        return error_set(err, 0, "%s: larger than %zu KiB", name, SETTINGS_FILE_MAX / KIB);
    cleanup_buf struct buf text = {.max = 3 * SETTINGS_FILE_MAX};
    bool has_mark = text_decode(&text, bytes, length).has_mark;
    if (strlen(buf_text(&text)) != text.length || (length > 0 && text.length == 0 && !has_mark))
        return error_set(err, 0, "%s:1: not a text file; save it as UTF-8", name);

    struct reader reader = {
        .settings = settings, .source = source, .path = {.max = 256}, .line = 1, .err = err};
    cleanup_document struct document document = {0};
    if (document_parse(&document, line, buf_text(&text), text.length, err) < 0)
        return error_wrap(err, "%s:%zu", name, *line);
    if (!document.root)
        return 0;
    reader.line = document.root->line;
    int result = read_value(&reader, &file_key, settings, document.root);
    *line = reader.line;
    derive_from_keys(settings);
    cleanup_free char *path = buf_take(&reader.path);
    if (result < 0)
        return error_wrap(err, "%s:%zu%s%s", name, reader.line, *path ? ": " : "", path);
    return 0;
}

int settings_apply(struct settings *settings, const char *name, const char *bytes, size_t length,
                   enum settings_source source, struct error *err)
{
    size_t line = 0;
    return settings_apply_located(settings, &line, name, bytes, length, source, err);
}

int settings_apply_file(struct settings *settings, const char *path, struct error *err)
{
    cleanup_buf struct buf content = {.max = SETTINGS_FILE_MAX};
    if (file_read(&content, path, err) < 0)
        return error_wrap(err, "--config");
    return settings_apply(settings, path, buf_text(&content), content.length, SETTINGS_OPERATOR,
                          err);
}
