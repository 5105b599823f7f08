/* The tree is built from libyaml's events, because libyaml's own loader has no limits: it takes
 * quadratic time over deep nesting, and does not detect an alias bomb. */
#include "runner/config/document.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

#define NO_BREAK_SPACE "\xc2\xa0"
#define LARGEST_EXACT_INTEGER 9007199254740992.0

struct loader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    size_t length;
    struct document *document;
    json_t *anchors; /* name to index in the document's nodes */
    size_t line;
    struct error *err;
};

static bool is_one_of(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (strcasecmp(text, *words) == 0)
            return true;
    return false;
}

static const char *remedy_for(const struct loader *loader)
{
    const yaml_parser_t *parser = &loader->parser;
    if (parser->context && strstr(parser->context, "alias"))
        return "; put a value that starts with * in quotes";
    if (parser->context && strstr(parser->context, "tag"))
        return "; put a value that starts with ! in quotes";
    if (parser->context && strstr(parser->context, "next token") &&
        memmem(loader->text, loader->length, "```", 3))
        return "; remove the ``` lines that came with a copy from Markdown";
    if (parser->context && strstr(parser->context, "next token") &&
        memchr(loader->text, '\t', loader->length))
        return "; indent with spaces, not tabs";
    if (memmem(loader->text, loader->length, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
        return "; the file has no-break spaces, which YAML does not take for spaces";
    if (strstr(parser->problem, "mapping values"))
        return "; check the indentation, and put a value that holds \": \" in quotes";
    return "";
}

/* For bytes that are not text, libyaml gives an offset and no line. */
static int refuse_bytes(struct loader *loader)
{
    const yaml_parser_t *parser = &loader->parser;
    bool is_utf8 = parser->encoding == YAML_UTF8_ENCODING;
    const char *line_feed = parser->encoding == YAML_UTF16BE_ENCODING ? "\0\n" : "\n";
    size_t unit = is_utf8 ? 1 : 2;
    loader->line = 1;
    for (size_t at = 0; at + unit <= SMALLER(parser->problem_offset, loader->length); at += unit)
        loader->line += memcmp(loader->text + at, line_feed, unit) == 0;
    /* A NUL is most often half of a UTF-16 character. */
    if (parser->problem_value > 0 && strstr(parser->problem, "control"))
        return error_set(loader->err, 0, "invalid YAML: %s; remove the character U+%04X",
                         parser->problem, (unsigned)parser->problem_value);
    return error_set(loader->err, 0, "invalid YAML: %s; save the file as UTF-8", parser->problem);
}

static int next_event(struct loader *loader)
{
    const yaml_parser_t *parser = &loader->parser;
    yaml_event_delete(&loader->event);
    if (yaml_parser_parse(&loader->parser, &loader->event)) {
        loader->line = loader->event.start_mark.line + 1;
        return 0;
    }
    if (!parser->problem)
        return error_set(loader->err, 0, "out of memory");
    if (parser->error == YAML_READER_ERROR)
        return refuse_bytes(loader);
    loader->line = parser->problem_mark.line + 1;
    cleanup_free char *context = parser->context ? xasprintf(" %s from line %zu", parser->context,
                                                             parser->context_mark.line + 1)
                                                 : NULL;
    return error_set(loader->err, 0, "invalid YAML: %s%s%s", parser->problem, text_or(context, ""),
                     remedy_for(loader));
}

static int refuse_depth(struct loader *loader)
{
    return error_set(loader->err, 0, "nested more than %d levels deep", DOCUMENT_DEPTH_MAX);
}

static int add_child_size(struct loader *loader, struct node *parent, const struct node *child)
{
    parent->weight += child->weight;
    parent->height = LARGER(parent->height, child->height + 1);
    if (parent->weight > DOCUMENT_WEIGHT_MAX)
        return error_set(loader->err, 0, "too large: past %zu MiB with its aliases written out",
                         DOCUMENT_WEIGHT_MAX / MIB);
    return parent->height > DOCUMENT_DEPTH_MAX ? refuse_depth(loader) : 0;
}

static int load_node(struct loader *loader, const struct node **out, size_t depth);

static int load_scalar(struct loader *loader, struct node *node)
{
    static const char *const nulls[] = {"", "~", "null", NULL};
    const yaml_event_t *event = &loader->event;
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag && *tag == '!')
        return error_set(loader->err, 0, "put a value that starts with ! in quotes");
    if (memchr(event->data.scalar.value, '\0', event->data.scalar.length))
        return error_set(loader->err, 0, "a value holds a NUL character");
    node->text = text_repair((const char *)event->data.scalar.value, event->data.scalar.length);
    node->quoted =
        event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE || text_equal(tag, YAML_STR_TAG);
    node->kind = !node->quoted && is_one_of(node->text, nulls) ? NODE_NULL : NODE_SCALAR;
    node->weight += event->data.scalar.length;
    return 0;
}

static int load_list(struct loader *loader, struct node *list, size_t depth)
{
    list->kind = NODE_LIST;
    while (next_event(loader) == 0) {
        if (loader->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        const struct node *item = NULL;
        if (load_node(loader, &item, depth + 1) < 0 || add_child_size(loader, list, item) < 0)
            return -1;
        list_add(&list->entries)->value = item;
    }
    return -1;
}

/* The merge key `<<` adds the keys that neither the map nor an earlier merge has set. */
static int merge_into(struct loader *loader, struct node *map, json_t *seen,
                      const struct node *source)
{
    if (source->kind != NODE_LIST && source->kind != NODE_MAP) {
        loader->line = source->line;
        return error_set(loader->err, 0, "<< takes a mapping, such as *name");
    }
    list_each (entry, &source->entries) {
        if (source->kind == NODE_LIST) {
            if (merge_into(loader, map, seen, entry->value) < 0)
                return -1;
        } else if (!json_object_get(seen, entry->key->text)) {
            json_set_integer(seen, entry->key->text, (int64_t)entry->key->line);
            *list_add(&map->entries) = *entry;
        }
    }
    return 0;
}

static int load_key(struct loader *loader, const struct node **out, json_t *seen, size_t depth)
{
    if (load_node(loader, out, depth) < 0)
        return -1;
    const char *name = (*out)->text;
    if (!name)
        return error_set(loader->err, 0, "a key must be a word; put a value with {{ in quotes");
    if (json_object_get(seen, name))
        return error_set(loader->err, 0, "%s: already given on line %lld; join the two", name,
                         json_integer_value(json_object_get(seen, name)));
    json_set_integer(seen, name, (int64_t)loader->line);
    return 0;
}

static int load_map(struct loader *loader, struct node *map, size_t depth)
{
    cleanup_json json_t *seen = json_object();
    const struct node *merged = NULL;
    map->kind = NODE_MAP;
    while (next_event(loader) == 0) {
        if (loader->event.type == YAML_MAPPING_END_EVENT)
            return merged ? merge_into(loader, map, seen, merged) : 0;
        struct node_entry entry = {0};
        if (load_key(loader, &entry.key, seen, depth + 1) < 0 || next_event(loader) < 0 ||
            load_node(loader, &entry.value, depth + 1) < 0 ||
            add_child_size(loader, map, entry.key) < 0 ||
            add_child_size(loader, map, entry.value) < 0)
            return -1;
        if (!entry.key->quoted && strcmp(entry.key->text, "<<") == 0)
            merged = entry.value;
        else
            *list_add(&map->entries) = entry;
    }
    return -1;
}

static int load_alias(struct loader *loader, const struct node **out)
{
    const char *name = (const char *)loader->event.data.alias.anchor;
    const json_t *index = json_object_get(loader->anchors, name);
    if (!index)
        return error_set(loader->err, 0,
                         "no anchor &%s ends before this alias; if *%s is a pattern, quote it",
                         name, name);
    *out = loader->document->nodes.items[json_integer_value(index)];
    return 0;
}

/* Reads the value that starts at the current event. */
static int load_node(struct loader *loader, const struct node **out, size_t depth)
{
    const yaml_event_t *event = &loader->event;
    if (depth > DOCUMENT_DEPTH_MAX)
        return refuse_depth(loader);
    if (event->type == YAML_ALIAS_EVENT)
        return load_alias(loader, out);

    size_t index = loader->document->nodes.count;
    struct node *node = xcalloc(1, sizeof *node);
    *node = (struct node){.line = loader->line, .weight = NODE_WEIGHT};
    *list_add(&loader->document->nodes) = node;
    *out = node;

    cleanup_free char *anchor = NULL;
    int result;
    if (event->type == YAML_SCALAR_EVENT) {
        anchor = xstrdup((const char *)event->data.scalar.anchor);
        result = load_scalar(loader, node);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = xstrdup((const char *)event->data.sequence_start.anchor);
        result = load_list(loader, node, depth);
    } else {
        anchor = xstrdup((const char *)event->data.mapping_start.anchor);
        result = load_map(loader, node, depth);
    }
    /* The anchor is registered only once its value is complete, so that no value can contain
     * itself. */
    if (anchor)
        json_set_integer(loader->anchors, anchor, (int64_t)index);
    return result;
}

static int load_stream(struct loader *loader)
{
    while (next_event(loader) == 0) {
        if (loader->event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (loader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const struct node *root = NULL;
        if (next_event(loader) < 0 || load_node(loader, &root, 0) < 0)
            return -1;
        if (root->kind == NODE_NULL)
            continue;
        if (loader->document->root) {
            loader->line = root->line;
            return error_set(loader->err, 0, "a second document; remove the --- above it");
        }
        loader->document->root = root;
    }
    return -1;
}

int document_parse(struct document *out, size_t *line, const char *text, size_t length,
                   struct error *err)
{
    cleanup_json json_t *anchors = json_object();
    struct loader loader = {
        .text = text, .length = length, .document = out, .anchors = anchors, .line = 1, .err = err};
    *out = (struct document){0};
    if (!yaml_parser_initialize(&loader.parser))
        return error_set(err, 0, "out of memory");
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)text, length);
    int result = load_stream(&loader);
    yaml_event_delete(&loader.event);
    yaml_parser_delete(&loader.parser);
    *line = loader.line;
    return result;
}

void document_free(struct document *document)
{
    list_each (node, &document->nodes) {
        free((*node)->text);
        free((*node)->entries.items);
        free(*node);
    }
    free(document->nodes.items);
    *document = (struct document){0};
}

bool node_to_bool(bool *out, const struct node *node)
{
    static const char *const yes[] = {"true", "yes", "on", NULL};
    static const char *const no[] = {"false", "no", "off", NULL};
    if (node->kind != NODE_SCALAR)
        return false;
    *out = is_one_of(node->text, yes);
    return *out || is_one_of(node->text, no);
}

bool node_to_number(double *out, const struct node *node)
{
    if (node->kind != NODE_SCALAR || node->text[strspn(node->text, "0123456789_.eE+-")])
        return false;
    cleanup_buf struct buf digits = {.max = 64};
    for (const char *at = node->text; *at; at++)
        if (*at != '_')
            buf_add_char(&digits, *at);
    char *end = NULL;
    *out = strtod(buf_text(&digits), &end);
    return digits.length > 0 && !digits.overflowed && !*end && isfinite(*out);
}

static json_t *scalar_to_json(const struct node *node)
{
    double number;
    if (node->quoted)
        return json_text(node->text);
    /* Only true and false are booleans here, since a model service's own words, such as `off`, must
     * reach it as written. */
    if (strcasecmp(node->text, "true") == 0 || strcasecmp(node->text, "false") == 0)
        return json_boolean(strcasecmp(node->text, "true") == 0);
    if (!node_to_number(&number, node))
        return json_text(node->text);
    bool whole = !strpbrk(node->text, ".eE") && fabs(number) <= LARGEST_EXACT_INTEGER;
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

json_t *node_to_json(const struct node *node)
{
    if (node->kind == NODE_NULL)
        return json_null();
    if (node->kind == NODE_SCALAR)
        return scalar_to_json(node);
    json_t *json = node->kind == NODE_MAP ? json_object() : json_array();
    list_each (entry, &node->entries) {
        if (entry->key)
            json_object_set_new(json, entry->key->text, node_to_json(entry->value));
        else
            json_array_append_new(json, node_to_json(entry->value));
    }
    return json;
}
