#include "runner/review/mcp/schema.h"

#include "base/text.h"
#include "runner/common/untrusted.h"

#include <ctype.h>
#include <string.h>

enum {
    NAME_MAX_LENGTH = 64,
    DESCRIPTION_MAX = 1024,
    SCHEMA_DEPTH_MAX = 10,
    SCHEMA_NODES_MAX = 500,
    ENUM_BYTES_MAX = 4096,
};

struct rebuilding {
    const json_t *root;
    const char *fence;
    int nodes;
    struct error *err;
};

static bool is_name_character(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '-';
}

static bool is_property_name(const char *name)
{
    size_t length = 0;
    while (is_name_character(name[length]) || name[length] == '.')
        length++;
    return length > 0 && length <= NAME_MAX_LENGTH && !name[length];
}

static void copy_description(json_t *out, const char *prefix, const json_t *from, const char *fence)
{
    const char *text = text_or(json_text_at(from, "description"), "");
    if (!*prefix && !*text)
        return;
    cleanup_free char *kept = xstrndup(text, utf8_prefix(text, strlen(text), DESCRIPTION_MAX));
    cleanup_free char *quoted = untrusted_quote(fence, kept);
    json_object_set_new(out, "description", json_sprintf("%s%s", prefix, quoted));
}

/* Lends what `#/$defs/NAME` or the like points to, or NULL. */
static const json_t *resolve(const json_t *root, const char *reference)
{
    if (*reference++ != '#')
        return NULL;
    while (root && *reference == '/') {
        size_t length = strcspn(++reference, "/");
        root = json_object_getn(root, reference, length);
        reference += length;
    }
    return *reference ? NULL : root;
}

static int rebuild(json_t *out, struct rebuilding *work, const json_t *schema, int depth);

/* Some services take only one type, and an argument that may be null can be left out instead. */
static int copy_type(json_t *out, struct rebuilding *work, const json_t *schema)
{
    static const char *const types[] = {"object",  "array",   "string", "number",
                                        "integer", "boolean", "null",   NULL};
    const json_t *type = json_object_get(schema, "type");
    if (json_is_array(type))
        type =
            json_array_get(type, text_equal(json_string_value(json_array_get(type, 0)), "null") &&
                                     json_array_size(type) > 1);
    if (!type)
        return 0;
    if (text_index(types, text_or(json_string_value(type), "")) < 0)
        return error_set(work->err, 0, "its schema has an unknown type");
    json_set_text(out, "type", json_string_value(type));
    return 0;
}

static int copy_properties(json_t *out, struct rebuilding *work, const json_t *schema, int depth)
{
    json_t *properties = json_object();
    json_object_set_new(out, "properties", properties);
    cleanup_json json_t *required = json_array();
    const json_t *wanted = json_object_get(schema, "required");
    const char *name;
    json_t *property;
    json_object_foreach (json_object_get(schema, "properties"), name, property) {
        if (!is_property_name(name))
            return error_set(work->err, 0,
                             "an argument's name is not 1 to 64 letters, digits, _, - or .");
        json_object_set_new(properties, name, json_object());
        if (rebuild(json_object_get(properties, name), work, property, depth + 1) < 0)
            return -1;
        for (size_t i = 0; i < json_array_size(wanted); i++)
            if (text_equal(json_string_value(json_array_get(wanted, i)), name)) {
                json_array_append_new(required, json_string(name));
                break;
            }
    }
    if (json_array_size(required))
        json_object_set(out, "required", required);
    return 0;
}

static int copy_choices(json_t *out, struct rebuilding *work, const json_t *schema, int depth)
{
    const json_t *given =
        json_object_get(schema, json_object_get(schema, "anyOf") ? "anyOf" : "oneOf");
    cleanup_json json_t *choices = json_array();
    for (size_t i = 0; i < json_array_size(given); i++) {
        json_array_append_new(choices, json_object());
        if (rebuild(json_array_get(choices, i), work, json_array_get(given, i), depth + 1) < 0)
            return -1;
    }
    if (json_array_size(choices))
        json_object_set(out, "anyOf", choices);
    return 0;
}

static void copy_values(json_t *out, const json_t *schema)
{
    static const char *const bounds[] = {"minimum", "maximum"};
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (json_is_number(json_object_get(schema, bounds[i])))
            json_object_set_new(out, bounds[i], json_deep_copy(json_object_get(schema, bounds[i])));
    json_t *constant = json_object_get(schema, "const");
    cleanup_json json_t *values =
        constant ? json_pack("[O]", constant) : json_incref(json_object_get(schema, "enum"));
    bool all_text = json_array_size(values) > 0;
    for (size_t i = 0; all_text && i < json_array_size(values); i++)
        all_text = i < ENUM_BYTES_MAX && json_is_string(json_array_get(values, i));
    if (all_text && json_dumpb(values, NULL, 0, JSON_COMPACT) <= ENUM_BYTES_MAX)
        json_object_set_new(out, "enum", json_deep_copy(values));
}

static int rebuild(json_t *out, struct rebuilding *work, const json_t *schema, int depth)
{
    if (depth > SCHEMA_DEPTH_MAX || ++work->nodes > SCHEMA_NODES_MAX)
        return error_set(work->err, 0, "its schema is too large, or refers to itself");
    if (json_is_true(schema))
        return 0;
    if (!json_is_object(schema))
        return error_set(work->err, 0, "its schema is malformed, or refers to another document");
    const char *reference = json_string_value(json_object_get(schema, "$ref"));
    const json_t *all = json_object_get(schema, "allOf");
    if ((reference || json_array_size(all) == 1) &&
        rebuild(out, work, reference ? resolve(work->root, reference) : json_array_get(all, 0),
                depth + 1) < 0)
        return -1;
    copy_description(out, "", schema, work->fence);
    copy_values(out, schema);
    if (copy_type(out, work, schema) < 0 || copy_choices(out, work, schema, depth) < 0)
        return -1;
    const char *type = json_text_at(out, "type");
    if (text_equal(type, "object") && !json_object_get(out, "properties"))
        return copy_properties(out, work, schema, depth);
    if (!text_equal(type, "array") || json_object_get(out, "items"))
        return 0;
    const json_t *items = json_object_get(schema, "items");
    json_object_set_new(out, "items", json_object());
    return json_is_object(items) ? rebuild(json_object_get(out, "items"), work, items, depth + 1)
                                 : 0;
}

int mcp_define_tool(json_t **out, const char *server, const json_t *tool, const char *fence,
                    struct error *err)
{
    const char *own_name = json_text_at(tool, "name");
    if (text_is_blank(own_name))
        return error_set(err, 0, "it has no name");
    cleanup_free char *name = xasprintf("%s__%s", server, own_name);
    if (strlen(name) > NAME_MAX_LENGTH)
        return error_set(err, 0, "with the server's name, its name passes %d bytes",
                         NAME_MAX_LENGTH);
    for (char *at = name; *at; at++)
        if (!is_name_character(*at))
            *at = '_';

    const json_t *schema = json_object_get(tool, "inputSchema");
    cleanup_json json_t *parameters = json_object();
    if (rebuild(parameters, &(struct rebuilding){schema, fence, 0, err}, schema, 0) < 0)
        return -1;
    if (!text_equal(json_text_at(parameters, "type"), "object") ||
        json_object_get(parameters, "anyOf") || json_object_get(parameters, "enum"))
        return error_set(err, 0, "its schema is not that of one plain object");
    *out = json_pack("{ss sO}", "name", name, "parameters", parameters);
    copy_description(*out, "A tool of an MCP server, which describes it so:\n", tool, fence);
    return 0;
}
