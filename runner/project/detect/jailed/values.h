/* Texts, lists and documents for the rules. All that these functions return lives until
 * values_free, so a rule frees nothing. A text or document may be NULL, which holds nothing. */
#pragma once

#include "base/json.h"

/* Both take over their argument. */
const char *keep_text(char *text);
json_t *keep_json(json_t *json);
void values_free(void);

NEVER_NULL PRINTF_LIKE(1, 2) const char *formatted(const char *format, ...);
/* The first match of a PCRE pattern, or its first group if it has one; or NULL. */
const char *match_first(const char *text, const char *pattern);
/* The same for every match. */
NEVER_NULL struct strings *match_all(const char *text, const char *pattern);
/* `$1` in `replacement` is a group. */
const char *match_replace(const char *text, const char *pattern, const char *replacement);
/* match_replace with each pair of a pattern and its replacement in turn. */
const char *match_rewrite(const char *text, const char *const steps[][2], size_t count);

NEVER_NULL struct strings *texts_new(void);
/* The words of a text that spaces separate. */
NEVER_NULL struct strings *texts_split(const char *words);
/* Adds a text, unless it is NULL or there already, or the list has TEXTS_MAX. */
void texts_add(struct strings *list, const char *text);
/* Adds each of `more` in that way, and returns `list`. */
NEVER_NULL struct strings *texts_merge(struct strings *list, const struct strings *more);
/* match_first of each item that has a match, without repeats. */
NEVER_NULL struct strings *texts_matching(const struct strings *list, const char *pattern);
const char *texts_first(const struct strings *list);
NEVER_NULL const char *texts_join(const struct strings *list, const char *separator);

/* A NULL-terminated copy, so that the loop evaluates its list once. */
NEVER_NULL const char *const *texts_array(const struct strings *list);
#define each_text(item, list)                                                                      \
    for (const char *item, *const *item##_at = texts_array(list); (item = *item##_at); item##_at++)

/* Runs the statement for each key and value. Anything but an object has none. */
#define each_member(key, value, object)                                                            \
    for (json_t *key##_in = (json_t *)(object), *value; key##_in; key##_in = NULL)                 \
        for (const char *key = json_object_iter_key(json_object_iter(key##_in));                   \
             key && (value = json_object_iter_value(json_object_key_to_iter(key)));                \
             key = json_object_iter_key(                                                           \
                 json_object_iter_next(key##_in, json_object_key_to_iter(key))))

/* `paths` are separated by spaces, and their keys by `/`. The key `*` is any key, and `**` any
 * number of keys. An array stands for each of its items. The result is NULL-terminated. */
NEVER_NULL const json_t *const *doc_nodes(const json_t *document, const char *paths);
#define each_node(item, document, paths)                                                           \
    for (const json_t *item, *const *item##_at = doc_nodes(document, paths); (item = *item##_at);  \
         item##_at++)
bool doc_has(const json_t *document, const char *paths);
/* The strings at those paths, and the first of them or NULL. */
NEVER_NULL struct strings *doc_texts(const json_t *document, const char *paths);
const char *doc_text(const json_t *document, const char *paths);
/* The keys of the objects at those paths. */
NEVER_NULL struct strings *doc_keys(const json_t *document, const char *paths);
