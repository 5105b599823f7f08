#include "runner/project/detect/jailed/locks/lock.h"

#include "runner/project/detect/paths.h"

static json_t *member_of(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new_nocheck(object, key, json_object());
    return json_object_get(object, key);
}

static void set_add(json_t *set, const char *text)
{
    if (text)
        json_object_set_new_nocheck(set, text, json_true());
}

json_t *lock_package(struct lock *lock, const char *name, const char *version)
{
    json_t *versions = member_of(lock->packages, text_or(name, ""));
    json_t *package = json_object_get(versions, text_or(version, ""));
    if (package)
        return package;
    json_object_set_new_nocheck(versions, text_or(version, ""), package = json_array());
    for (enum mark mark = 0; mark < MARK_COUNT; mark++)
        json_array_append_new(package, json_object());
    /* Tools build paths and URLs from both, and some take a URL for a version. */
    if (!lock_match(name, "^(?!.*\\.\\.)@?\\w[\\w.~+/:-]{0,213}\\z") ||
        !lock_match(version, "^(?!.*\\.\\.)\\w[\\w.+!-]{0,99}\\z"))
        lock_mark(package, MARK_TRAIT,
                  formatted("an unusual name or version, `%s`", text_or(version, "")));
    return package;
}

void lock_mark(json_t *package, enum mark mark, const char *text)
{
    set_add(json_array_get(package, mark), text);
}

void lock_use(struct lock *lock, const char *user, const char *name, const char *version)
{
    set_add(member_of(member_of(lock->uses, text_or(name, "")), user), version);
}

void lock_rest(struct lock *lock, const char *text)
{
    set_add(lock->rest, text);
}

void lock_rest_line(struct lock *lock, const char *line)
{
    lock_rest(lock, text_is_blank(line) ? NULL : formatted("`%s`", line));
}

void lock_unknown(struct lock *lock, json_t *package, const json_t *entry, const char *known)
{
    each_member (key, value, entry)
        if (!words_contain(known, key) || key[strcspn(key, " ")])
            set_add(package ? json_array_get(package, MARK_TRAIT) : lock->rest,
                    formatted("`%s: %s`", key, lock_print(value)));
}

const char *lock_print(const json_t *value)
{
    return !value || json_is_string(value) ? json_string_value(value)
                                           : keep_text(json_print(value, JSON_SORT_KEYS));
}

struct pattern *lock_match(const char *text, const char *pattern)
{
    static LIST_OF(struct compiled {
        const char *source;
        struct pattern *pattern;
    }) all;
    struct pattern *found = NULL;
    list_each (known, &all)
        found = known->source == pattern ? known->pattern : found;
    if (!found)
        *list_add(&all) = (struct compiled){pattern, found = pattern_compile(pattern)};
    return text && pattern_find(found, text, strlen(text), 0) ? found : NULL;
}

const char *lock_group(const char *text, const char *pattern, size_t group)
{
    struct pattern *match = lock_match(text, pattern);
    return match ? formatted("%s", pattern_group(match, group)) : NULL;
}

int lock_parse(json_t **out, enum format format, const char *text, struct error *err)
{
    /* libyaml would stop at a second document, and a string would end at a NUL. */
    if (format == FORMAT_YAML && lock_match(text, "\\n(?:---|\\.\\.\\.)|\\\\(?:0|[xuU]00)"))
        return error_set(err, 0, "it has a second document or an escaped control character");
    if (format_parse(out, format, text, err) < 0)
        return -1;
    keep_json(*out);
    return json_is_object(*out) ? 0 : error_set(err, 0, "it is not a mapping");
}
