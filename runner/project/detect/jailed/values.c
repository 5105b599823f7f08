#include "runner/project/detect/jailed/values.h"

#include "base/buf.h"
#include "runner/common/pattern.h"

#include <stdlib.h>
#include <string.h>

enum { TEXTS_MAX = 1000, MATCHES_MAX = 100000 };

struct nodes {
    const json_t **items;
    size_t count;
};

static struct {
    LIST_OF(void *) blocks;
    LIST_OF(struct strings *) lists;
    LIST_OF(json_t *) documents;
} kept;

static void *keep(void *block)
{
    return *list_add(&kept.blocks) = block;
}

const char *keep_text(char *text)
{
    return keep(text);
}

json_t *keep_json(json_t *json)
{
    return *list_add(&kept.documents) = json;
}

void values_free(void)
{
    list_each (list, &kept.lists)
        strings_free(*list);
    list_each (document, &kept.documents)
        json_decref(*document);
    list_each (block, &kept.blocks)
        free(*block);
    free(kept.blocks.items);
    free(kept.lists.items);
    free(kept.documents.items);
    memset(&kept, 0, sizeof kept);
}

const char *formatted(const char *format, ...)
{
    return keep(FORMAT_ARGUMENTS(format));
}

static void add_matches(struct strings *out, struct pattern *pattern, const char *text, size_t max)
{
    size_t length = text ? strlen(text) : 0;
    for (size_t at = 0; text && max-- > 0 && pattern_find(pattern, text, length, at);
         at = pattern_next_offset(pattern))
        strings_add(out, pattern_group(pattern, pattern_has_groups(pattern)));
}

const char *match_first(const char *text, const char *pattern)
{
    cleanup_pattern struct pattern *compiled = pattern_compile(pattern);
    cleanup_strings struct strings found = {0};
    add_matches(&found, compiled, text, 1);
    return found.count ? keep(xstrdup(found.items[0])) : NULL;
}

struct strings *match_all(const char *text, const char *pattern)
{
    cleanup_pattern struct pattern *compiled = pattern_compile(pattern);
    struct strings *found = texts_new();
    add_matches(found, compiled, text, MATCHES_MAX);
    return found;
}

const char *match_replace(const char *text, const char *pattern, const char *replacement)
{
    cleanup_pattern struct pattern *compiled = pattern_compile(pattern);
    return text ? keep(pattern_replace(compiled, text, replacement)) : NULL;
}

const char *match_rewrite(const char *text, const char *const steps[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        text = match_replace(text, steps[i][0], steps[i][1]);
    return text;
}

struct strings *texts_new(void)
{
    return *list_add(&kept.lists) = keep(xcalloc(1, sizeof(struct strings)));
}

struct strings *texts_split(const char *words)
{
    struct strings *list = texts_new();
    cleanup_free char *copy = xstrdup(words);
    for (char *rest = copy, *word; (word = strsep(&rest, " "));)
        strings_add(list, word);
    return list;
}

void texts_add(struct strings *list, const char *text)
{
    if (text && list->count < TEXTS_MAX && !strings_contain(list, text))
        strings_add(list, text);
}

struct strings *texts_merge(struct strings *list, const struct strings *more)
{
    list_each (text, more)
        texts_add(list, *text);
    return list;
}

struct strings *texts_matching(const struct strings *list, const char *pattern)
{
    cleanup_pattern struct pattern *compiled = pattern_compile(pattern);
    cleanup_strings struct strings found = {0};
    list_each (text, list)
        add_matches(&found, compiled, *text, 1);
    return texts_merge(texts_new(), &found);
}

const char *texts_first(const struct strings *list)
{
    return list->count ? list->items[0] : NULL;
}

const char *texts_join(const struct strings *list, const char *separator)
{
    struct buf text = {.max = MIB};
    list_each (item, list)
        buf_printf(&text, "%s%s", item == list->items ? "" : separator, *item);
    return keep(buf_take(&text));
}

const char *const *texts_array(const struct strings *list)
{
    const char **array = keep(xcalloc(list->count + 1, sizeof *array));
    for (size_t i = 0; i < list->count; i++)
        array[i] = list->items[i];
    return array;
}

/* The parsers limit a document's depth, and so this recursion. */
static void add_nodes(struct nodes *out, const json_t *node, const char *path)
{
    for (size_t i = 0; i < json_array_size(node); i++)
        add_nodes(out, json_array_get(node, i), path);
    if (!node || json_is_array(node))
        return;
    if (!*path) {
        *list_add(out) = node;
        return;
    }
    size_t length = strcspn(path, "/");
    const char *rest = path + length + (path[length] == '/');
    if (*path != '*') {
        add_nodes(out, json_object_getn(node, path, length), rest);
        return;
    }
    bool any_depth = path[1] == '*';
    if (any_depth)
        add_nodes(out, node, rest);
    each_member (key, value, node)
        add_nodes(out, value, any_depth ? path : rest);
}

const json_t *const *doc_nodes(const json_t *document, const char *paths)
{
    struct nodes nodes = {0};
    each_text (path, texts_split(paths))
        add_nodes(&nodes, document, path);
    *list_add(&nodes) = NULL;
    return keep(nodes.items);
}

bool doc_has(const json_t *document, const char *paths)
{
    return *doc_nodes(document, paths) != NULL;
}

struct strings *doc_texts(const json_t *document, const char *paths)
{
    struct strings *texts = texts_new();
    each_node (node, document, paths)
        if (json_is_string(node))
            strings_add(texts, json_string_value(node));
    return texts;
}

const char *doc_text(const json_t *document, const char *paths)
{
    return texts_first(doc_texts(document, paths));
}

struct strings *doc_keys(const json_t *document, const char *paths)
{
    struct strings *keys = texts_new();
    each_node (node, document, paths)
        each_member (key, value, node)
            strings_add(keys, key);
    return keys;
}
