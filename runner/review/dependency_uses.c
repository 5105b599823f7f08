#include "runner/review/dependency_uses.h"

#include "base/text.h"
#include "runner/common/pattern.h"

#include <ctype.h>
#include <string.h>

#define FILE_MAX MIB
#define SEARCHED_BYTES_MAX (32 * MIB)
#define NOT_COPIED "^(?!(?:.*/)?(?:node_modules|vendor|third_party)/).*"

enum { SEARCHED_FILES_MAX = 10000, USES_MAX = 8, MODULE_MAX = 200 };

static const struct ecosystem_uses {
    const char *ecosystem;
    const char *files;
    const char *use; /* its group is a package, or a module in one */
} ecosystems[] = {
    {"npm", NOT_COPIED "(?:\\.(?:[cm]?[jt]sx?|vue|svelte|astro)|package\\.json)$",
     "(?|\\b(?:from|import|require)[ (]+[\"'`]([@\\w][^\"'`\\s]*)|"
     "\"([@\\w][^\"\\s]*)\": *\"(?:[\\^~\\d<>=*]|npm:|catalog:))"},
    {"python", NOT_COPIED "(?:\\.py|pyproject\\.toml|\\.in)$",
     "(?m)(?|^\\h*(?:from|import) +([\\w.]+)|\"([\\w.-]+) *[<>=~\\[]|^([\\w-]+) = [\"{])"},
    {"cargo", NOT_COPIED "(?:\\.rs|Cargo\\.toml)$",
     "(?m)(?|(?<![\\w:])(\\w++)::|^(?:\\[.*dependencies\\.)?([\\w-]+)(?:\\]|(?:\\.\\w+)? = ))"},
    {"go", NOT_COPIED "\\.go$", "(?m)^(?:import |\\t)(?:[\\w.]+ )?\"([^\"\\s]+)\""},
    {"ruby", NOT_COPIED "(?:\\.rb|Gemfile|\\.gemspec)$",
     "\\b(?:require|gem|add_\\w*dependency)[ (]+[\"']([^\"'\\s]+)"},
    {"composer", NOT_COPIED "(?:\\.php|composer\\.json)$",
     "(?m)(?|\"([\\w.-]+/[\\w.-]+)\":|^use ([\\w\\\\]+))"},
    {"nuget", NOT_COPIED "\\.(?:[cf]s|[cf]sproj|props)$",
     "(?m)(?:^(?:global )?using (?:static )?|^open |Include=\")([\\w.]+)"},
    {"maven", NOT_COPIED "\\.(?:java|kt|scala)$", "(?m)^import (?:static )?([\\w.]+)"},
};

struct search {
    struct dependencies *dependencies;
    json_t *by_module; /* the places in `dependencies` */
    struct pattern *use;
    const char *separators; /* between a package and a module in it */
};

/* A new string, in which the ways to spell one name are alike. */
static char *module_key(const char *name, size_t length)
{
    char *key = xstrndup(name, SMALLER(length, MODULE_MAX));
    for (char *at = key; *at; at++)
        *at = *at == '_' ? '-' : *at == '\\' ? '/' : (char)tolower((unsigned char)*at);
    return key;
}

static void add_module(struct search *search, const char *name, size_t place)
{
    /* Maven's group is usually the start of its Java packages. */
    cleanup_free char *key = module_key(name, strcspn(name, ":"));
    if (!json_object_get(search->by_module, key))
        json_object_set_new_nocheck(search->by_module, key, json_array());
    json_array_append_new(json_object_get(search->by_module, key), json_integer((json_int_t)place));
}

static void add_use(struct dependency *dependency, const char *path, int64_t line)
{
    bool is_below_lock = false;
    list_each (lock, &dependency->files) {
        const char *slash = strrchr(*lock, '/');
        is_below_lock |= !slash || strncmp(path, *lock, (size_t)(slash + 1 - *lock)) == 0;
    }
    struct strings *uses = &dependency->used_in;
    cleanup_free char *file = text_repair(path, strlen(path));
    if (is_below_lock && uses->count < USES_MAX &&
        !(uses->count && text_starts_with(uses->items[uses->count - 1], file)))
        *list_add(uses) = xasprintf("%s:%lld", file, (long long)line);
}

static void search_file(const struct search *search, const char *path, const struct buf *content)
{
    const char *text = buf_text(content);
    int64_t line = 1;
    for (size_t at = 0; pattern_find(search->use, text, content->length, at);) {
        for (size_t end = pattern_next_offset(search->use); at < end; at++)
            line += text[at] == '\n';
        const char *module = pattern_group(search->use, 1);
        cleanup_free char *key = module_key(module, strlen(module));
        for (size_t length = strlen(key); length; length--) {
            const json_t *places = json_object_getn(search->by_module, key, length);
            for (size_t i = 0;
                 strchr(search->separators, key[length]) && i < json_array_size(places); i++)
                add_use(&search->dependencies->items[json_integer_value(json_array_get(places, i))],
                        path, line);
        }
    }
}

static int search_ecosystem(struct dependencies *dependencies, const struct ecosystem_uses *row,
                            const struct strings *paths, const struct repository *repository,
                            struct error *err)
{
    cleanup_json json_t *by_module = json_object();
    cleanup_pattern struct pattern *files = pattern_compile(row->files);
    cleanup_pattern struct pattern *use = pattern_compile(row->use);
    struct search search = {dependencies, by_module, use,
                            text_equal(row->ecosystem, "npm") ? "/" : "/."};
    for (size_t i = 0; i < dependencies->count; i++) {
        const char *name = dependencies->items[i].name;
        if (!text_equal(dependencies->items[i].ecosystem, row->ecosystem))
            continue;
        add_module(&search, name, i);
        /* As with PyYAML and python-dateutil. */
        if (text_equal(row->ecosystem, "python") && text_starts_with(name, "py"))
            add_module(&search, name + strlen(text_starts_with(name, "python-") ? "python-" : "py"),
                       i);
    }
    size_t next = json_object_size(by_module) ? 0 : paths->count;
    int result = 0;
    for (size_t read = 0, bytes = 0; result == 0 && next < paths->count &&
                                     read < SEARCHED_FILES_MAX && bytes < SEARCHED_BYTES_MAX;) {
        const char *chosen[FILES_READ_AT_ONCE];
        struct buf contents[FILES_READ_AT_ONCE];
        size_t count = 0;
        for (; next < paths->count && count < FILES_READ_AT_ONCE; next++) {
            chosen[count] = paths->items[next];
            contents[count] = (struct buf){.max = FILE_MAX};
            count += pattern_find(files, chosen[count], strlen(chosen[count]), 0);
        }
        if (count)
            result =
                repository_read_files(repository, TREE_DIFF_HEAD, chosen, count, contents, err);
        for (size_t i = 0; i < count; i++, read++) {
            search_file(&search, chosen[i], &contents[i]);
            bytes += contents[i].length;
            buf_free(&contents[i]);
        }
    }
    return result;
}

int dependency_uses_find(struct dependencies *dependencies, const struct repository *repository,
                         struct error *err)
{
    cleanup_strings struct strings paths = {0};
    int result = repository_list_files(repository, TREE_DIFF_HEAD, LISTED_FILES_MAX, &paths, err);
    for (size_t i = 0; i < COUNT_OF(ecosystems) && result == 0; i++)
        result = search_ecosystem(dependencies, &ecosystems[i], &paths, repository, err);
    return result;
}
