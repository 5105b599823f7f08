/* Nearness is a guess from names, which only decides what runs first. */
#include "runner/workbench/nearest_tests.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define TEST_FILE_MAX (256 * KIB)
#define PACKAGE_FILE_MAX MIB

enum {
    NEAREST_MAX = 30,
    SHARE_OF_FILES = 4,
    CHANGED_FILES_USED_MAX = 50,
    TEST_FILES_READ_MAX = 2000, /* the others are judged by their paths */
    IMPORTS_BYTES = 8192,
};

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* A new string: the name by which other files know this one, which may be its folder's. */
static char *module_name(const char *path)
{
    static const char *const unnamed[] = {"index", "__init__", NULL};
    const char *name = file_name(path);
    cleanup_free char *stem = xstrndup(name, strcspn(name, "."));
    if (name == path || (text_index(unnamed, stem) < 0 && !text_ends_with(name, ".go")))
        return TAKE(stem);
    cleanup_free char *folder = xstrndup(path, (size_t)(name - path - 1));
    return xstrdup(file_name(folder));
}

/* `Cart` is a word of `CartTest`, and `cart` of `test_cart`, but not of `cartoon`. */
static bool has_word(const char *text, size_t length, const char *word)
{
    const char *end = text + length;
    size_t size = strlen(word);
    for (const char *at = text; size && (at = memmem(at, (size_t)(end - at), word, size)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1]) || isupper((unsigned char)*at)) &&
            (at + size == end || !islower((unsigned char)at[size])))
            return true;
    return false;
}

static bool imports(const char *text, const char *module)
{
    if (!strstr(text, module))
        return false;
    text_each_line (line, text) {
        /* Go lists its imports one to a line, as quoted paths. */
        bool is_import = has_word(line.start, line.length, "import") ||
                         has_word(line.start, line.length, "from") ||
                         has_word(line.start, line.length, "require") ||
                         text_starts_with(line.start, "\t\"");
        if (is_import && has_word(line.start, line.length, module))
            return true;
    }
    return false;
}

enum nearness nearness_of(const char *test_path, const char *text, const char *changed_path)
{
    if (strcmp(test_path, changed_path) == 0)
        return NEAR_ITSELF;
    const char *name = file_name(test_path);
    size_t folder = (size_t)(name - test_path);
    bool is_beside = file_name(changed_path) == changed_path + strnlen(changed_path, folder) &&
                     strncmp(test_path, changed_path, folder) == 0;
    cleanup_free char *module = module_name(changed_path);
    /* In Go, the tests beside a file are those of its package. */
    if (has_word(name, strcspn(name, "."), module) ||
        (is_beside && text_ends_with(changed_path, ".go")))
        return NEAR_NAMED_AFTER;
    return imports(text, module) ? NEAR_IMPORTS : is_beside ? NEAR_BESIDE : NEAR_NOT;
}

char *folder_of_check(const struct check_setting *check)
{
    const char *dir = text_or(check->dir, ".");
    dir += text_starts_with(dir, "./") ? 2 : 0;
    bool is_root = !*dir || text_equal(dir, ".");
    return xasprintf("%s%s", is_root ? "" : dir, is_root || text_ends_with(dir, "/") ? "" : "/");
}

const char *path_within_check(const struct check_setting *check, const char *path)
{
    cleanup_free char *folder = folder_of_check(check);
    return text_starts_with(path, folder) ? path + strlen(folder) : NULL;
}

void check_narrowing(struct narrowing *out, const struct check_setting *check,
                     const struct source *source)
{
    cleanup_free char *folder = folder_of_check(check);
    cleanup_free char *path = xasprintf("%spackage.json", folder);
    cleanup_buf struct buf text = {.max = PACKAGE_FILE_MAX};
    cleanup_json json_t *package = NULL;
    struct error absent;
    bool has_package = source_read_tested(source, path, SIDE_HEAD, &text, &absent) == 0 &&
                       json_parse(&package, buf_text(&text), text.length, &absent) == 0;
    narrowing_find(out, check->run, has_package ? json_at(package, "scripts") : NULL);
}

void test_files_list(struct test_files *out, const struct check_setting *check,
                     const struct narrowing *narrowing, const struct source *source)
{
    *out = (struct test_files){.check = check, .source = source};
    cleanup_strings struct strings all = {0};
    cleanup_strings struct strings within = {0};
    struct error unlisted;
    if (!narrowing->tool ||
        repository_list_files(source->repository, TREE_HEAD, LISTED_FILES_MAX, &all, &unlisted) < 0)
        return;
    list_each (path, &all) {
        const char *rest = path_within_check(check, *path);
        if (rest)
            strings_add(&within, rest);
    }
    narrowing_test_files(&out->paths, narrowing, &within);
}

/* Ranks up to FILES_READ_AT_ONCE files, from the one at `first`. */
static void rank_some(enum nearness *ranks, const struct test_files *files, size_t first,
                      const struct strings *changed)
{
    size_t count = SMALLER(files->paths.count - first, FILES_READ_AT_ONCE);
    cleanup_free char *folder = folder_of_check(files->check);
    cleanup_strings struct strings paths = {0};
    struct buf texts[FILES_READ_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        *list_add(&paths) = xasprintf("%s%s", folder, files->paths.items[first + i]);
        texts[i] = (struct buf){.max = TEST_FILE_MAX};
    }
    struct error unread;
    if (first < TEST_FILES_READ_MAX)
        (void)!repository_read_files(files->source->repository, TREE_HEAD,
                                     (const char *const *)paths.items, count, texts, &unread);
    for (size_t i = 0; i < count; i++) {
        buf_truncate(&texts[i], SMALLER(texts[i].length, IMPORTS_BYTES));
        ranks[first + i] = NEAR_NOT;
        list_each (path, changed) {
            enum nearness nearness = nearness_of(paths.items[i], buf_text(&texts[i]), *path);
            ranks[first + i] = SMALLER(ranks[first + i], nearness);
        }
        buf_free(&texts[i]);
    }
}

void test_files_nearest(struct strings *out, const struct test_files *files,
                        const char *changed_path)
{
    cleanup_strings struct strings changed = {0};
    if (changed_path)
        strings_add(&changed, changed_path);
    list_each (file, change_as_tested(files->source->change))
        if (!changed_path && changed.count < CHANGED_FILES_USED_MAX)
            strings_add(&changed, file->path);
    size_t count = files->paths.count;
    cleanup_free enum nearness *ranks = xcalloc(count, sizeof *ranks);
    for (size_t first = 0; first < count; first += FILES_READ_AT_ONCE)
        rank_some(ranks, files, first, &changed);
    size_t most = SMALLER(count / SHARE_OF_FILES, NEAREST_MAX);
    for (enum nearness nearness = 0; nearness < NEAR_NOT; nearness++)
        for (size_t i = 0; i < count && out->count < most; i++)
            if (ranks[i] == nearness)
                strings_add_once(out, files->paths.items[i]);
}

void test_files_free(struct test_files *files)
{
    strings_free(&files->paths);
}
