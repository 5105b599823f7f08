#include "runner/project/detect/jailed/formats.h"

#include "base/buf.h"
#include "base/text.h"
#include "runner/project/detect/jailed/toml.h"
#include "runner/project/detect/jailed/values.h"

#include <expat.h>
#include <string.h>
#include <yaml.h>

/* Debian 12's expat has only the older function, and Debian 13's warns of it. */
#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#endif

enum { DEPTH_MAX = 64, YAML_NODES_MAX = 2000000 };

/* Makes a pattern pass over what is in quotes. */
#define OUTSIDE_STRINGS "\"(?:[^\"\\\\]++|\\\\.)*+\"(*SKIP)(*FAIL)|"

static int parse_toml(json_t **out, const char *text, struct error *err)
{
    cleanup_free char *result = NULL;
    if (!toml_to_json(&result, text, strlen(text)))
        return error_set(err, 0, "%s", result);
    return json_parse(out, result, strlen(result), err);
}

/* `*room` counts the nodes down, as aliases can multiply them without end. */
static json_t *from_yaml(yaml_document_t *document, int index, int depth, int *room)
{
    const yaml_node_t *node = yaml_document_get_node(document, index);
    *room = depth < DEPTH_MAX ? *room - 1 : -1;
    if (!node || *room < 0)
        return json_object();
    if (node->type == YAML_SCALAR_NODE)
        return json_text((const char *)node->data.scalar.value);
    if (node->type == YAML_SEQUENCE_NODE) {
        json_t *array = json_array();
        for (const int *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++)
            json_array_append_new(array, from_yaml(document, *item, depth + 1, room));
        return array;
    }
    json_t *object = json_object();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        cleanup_json json_t *key = from_yaml(document, pair->key, depth + 1, room);
        json_object_set_new(object, text_or(json_string_value(key), ""),
                            from_yaml(document, pair->value, depth + 1, room));
    }
    return object;
}

/* Not as the settings are read: a lock file is far past their limit on size. */
static int parse_yaml(json_t **out, const char *text, struct error *err)
{
    CLEANUP(yaml_parser_delete) yaml_parser_t parser = {0};
    yaml_document_t document;
    if (!yaml_parser_initialize(&parser))
        return error_set(err, 0, "out of memory");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    if (!yaml_parser_load(&parser, &document))
        return error_set(err, 0, "invalid YAML at line %zu: %s", parser.problem_mark.line + 1,
                         text_or(parser.problem, "out of memory"));
    int room = YAML_NODES_MAX;
    *out = from_yaml(&document, 1, 0, &room);
    yaml_document_delete(&document);
    return room < 0 ? error_set(err, 0, "it has too many values, or nests them too deeply") : 0;
}

struct xml_reader {
    json_t *open[DEPTH_MAX]; /* the first is the document; deeper elements are left out */
    size_t depth;
    struct buf text; /* since the last tag */
};

static void open_element(void *context, const XML_Char *name, const XML_Char **attributes)
{
    (void)name;
    struct xml_reader *reader = context;
    buf_truncate(&reader->text, 0);
    if (++reader->depth >= DEPTH_MAX)
        return;
    reader->open[reader->depth] = keep_json(json_object());
    for (; *attributes; attributes += 2)
        json_set_text(reader->open[reader->depth], formatted("@%s", attributes[0]), attributes[1]);
}

static void close_element(void *context, const XML_Char *name)
{
    struct xml_reader *reader = context;
    if (reader->depth-- >= DEPTH_MAX)
        return;
    json_t *parent = reader->open[reader->depth];
    if (!json_object_get(parent, name))
        json_object_set_new(parent, name, json_array());
    const char *text = buf_text(&reader->text);
    json_array_append_new(json_object_get(parent, name),
                          text_is_blank(text) ? json_incref(reader->open[reader->depth + 1])
                                              : json_text(match_replace(text, "^\\s+|\\s+$", "")));
    buf_truncate(&reader->text, 0);
}

static void add_characters(void *context, const XML_Char *text, int length)
{
    buf_add(&((struct xml_reader *)context)->text, text, (size_t)length);
}

static int parse_xml(json_t **out, const char *text, struct error *err)
{
    XML_Parser parser = XML_ParserCreate("UTF-8");
    if (!parser)
        return error_set(err, 0, "out of memory");
    struct xml_reader reader = {.open = { *out = json_object()}, .text.max = 4 * KIB};
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, open_element, close_element);
    XML_SetCharacterDataHandler(parser, add_characters);
    /* Maven knows the entities of HTML. With this, expat skips those that it does not know. */
    XML_UseForeignDTD(parser, XML_TRUE);
    int result = 0;
    if (XML_Parse(parser, text, (int)strlen(text), XML_TRUE) != XML_STATUS_OK)
        result = error_set(err, 0, "invalid XML at line %zu: %s",
                           (size_t)XML_GetCurrentLineNumber64(parser),
                           XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    buf_free(&reader.text);
    return result;
}

static int parse_json(json_t **out, const char *text, struct error *err)
{
    if (json_parse(out, text, strlen(text), err) < 0)
        return -1;
    return json_is_object(*out) ? 0 : error_set(err, 0, "it is not a JSON object");
}

static int parse_jsonc(json_t **out, const char *text, struct error *err)
{
    text = match_replace(text, OUTSIDE_STRINGS "//.*+|/\\*[\\s\\S]*?\\*/", "");
    return parse_json(out, match_replace(text, OUTSIDE_STRINGS ",(?=\\s*+[]}])", ""), err);
}

int format_parse(json_t **out, enum format format, const char *text, struct error *err)
{
    static int (*const parsers[])(json_t **, const char *, struct error *) = {
        [FORMAT_JSON] = parse_json, [FORMAT_JSONC] = parse_jsonc, [FORMAT_TOML] = parse_toml,
        [FORMAT_YAML] = parse_yaml, [FORMAT_XML] = parse_xml,
    };
    cleanup_json json_t *document = NULL;
    if (parsers[format](&document, text, err) < 0)
        return -1;
    *out = TAKE(document);
    return 0;
}
