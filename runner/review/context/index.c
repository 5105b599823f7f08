#include "runner/review/context/index.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/common/paths.h"

#include <stdlib.h>
#include <string.h>

#define INDEXED_BYTES_MAX (48 * MIB)

enum { INDEXED_FILES_MAX = 20000 };

static const char *language_of(const char *path)
{
    static const char *const families[][9] = {
        {".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".hh", ".m"},
        {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".svelte"},
        {".java", ".kt", ".scala", ".groovy"},
        {".py", ".pyi", ".pyx"},
        {".rb", ".erb", ".rake"},
    };
    const char *ending = text_or(strrchr(path, '.'), "");
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (text_index(families[i], ending) >= 0)
            return families[i][0];
    return ending;
}

/* A file is imported by its name, except in Go and where it stands for its folder. */
static uint32_t module_of(const char *path)
{
    const char *name = text_or(strrchr(path, '/'), path);
    struct word word = word_next(name, name + strlen(name));
    if (text_ends_with(path, ".go") || word_is(word, "__init__") || word_is(word, "index") ||
        word_is(word, "mod"))
        words_each (folder, path, name - path)
            word = folder;
    return word.hash;
}

struct indexed_file indexed_file_at(const char *path)
{
    char *copy = xstrdup(path);
    return (struct indexed_file){.path = copy,
                                 .language = language_of(copy),
                                 .module = module_of(path),
                                 .is_test = path_is_test(path)};
}

void indexed_file_free(struct indexed_file *file)
{
    free(file->path);
    free(file->words.items);
}

struct candidate {
    const char *path;
    size_t nearness; /* the length of the longest of its folders that holds a changed file */
};

struct candidates {
    struct candidate *items;
    size_t count;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->nearness != b->nearness ? (a->nearness < b->nearness ? 1 : -1)
                                      : strcmp(a->path, b->path);
}

static struct candidates choose_candidates(const struct strings *paths, const struct change *change)
{
    cleanup_json json_t *languages = json_object();
    cleanup_json json_t *folders = json_object();
    list_each (file, change) {
        if (!file->hunks.count || file_role_of(file->path) > FILE_TEST)
            continue;
        json_object_set_new(languages, language_of(file->path), json_true());
        for (const char *slash = file->path; (slash = strchr(slash, '/')); slash++)
            json_object_setn_new(folders, file->path, (size_t)(slash - file->path), json_true());
    }
    struct candidates candidates = {0};
    list_each (path, paths) {
        if (!json_object_get(languages, language_of(*path)))
            continue;
        struct candidate *candidate = list_add(&candidates);
        candidate->path = *path;
        for (const char *slash = *path; (slash = strchr(slash, '/')); slash++)
            if (json_object_getn(folders, *path, (size_t)(slash - *path)))
                candidate->nearness = (size_t)(slash - *path);
    }
    list_sort(&candidates, compare_candidates);
    return candidates;
}

/* The files of one request to glovebox-git. */
struct reading {
    const struct repository *repository;
    size_t count;
    const char *paths[FILES_READ_AT_ONCE];
    struct buf contents[FILES_READ_AT_ONCE];
    int result;
    struct error err;
};

static void read_files(void *argument)
{
    struct reading *reading = argument;
    reading->result = repository_read_files(reading->repository, TREE_DIFF_HEAD, reading->paths,
                                            reading->count, reading->contents, &reading->err);
}

static void reading_free(struct reading *reading)
{
    for (size_t i = 0; i < reading->count; i++)
        buf_free(&reading->contents[i]);
}

/* glovebox-git reads the next files while this thread takes the words of the last ones. */
static int add_files(struct word_index *out, const struct repository *repository,
                     const struct candidates *candidates, struct error *err)
{
    CLEANUP(reading_free) struct reading last = {0};
    size_t count = SMALLER(candidates->count, INDEXED_FILES_MAX);
    for (size_t asked = 0, bytes = 0; out->count < count && bytes < INDEXED_BYTES_MAX;) {
        struct reading next = {.repository = repository};
        for (; next.count < FILES_READ_AT_ONCE && asked < count; next.count++) {
            next.paths[next.count] = candidates->items[asked++].path;
            next.contents[next.count] = (struct buf){.max = SOURCE_FILE_MAX};
        }
        struct task *reader = NULL;
        if (next.count && task_start(&reader, read_files, &next, err) < 0)
            return -1;
        for (size_t i = 0; i < last.count; i++) {
            struct indexed_file *file = list_add(out);
            *file = indexed_file_at(last.paths[i]);
            bytes += file->size = last.contents[i].length;
            file->words = vocabulary_of(buf_text(&last.contents[i]), file->size);
        }
        if (reader)
            task_join(reader);
        reading_free(&last);
        last = next;
        if (last.result < 0) {
            *err = last.err;
            return -1;
        }
    }
    return 0;
}

int word_index_make(struct word_index *out, const struct source *source, struct error *err)
{
    out->is_partial = true;
    cleanup_strings struct strings paths = {0};
    if (repository_list_files(source->repository, TREE_DIFF_HEAD, LISTED_FILES_MAX, &paths, err) <
        0)
        return -1;
    struct candidates candidates = choose_candidates(&paths, source->change);
    int result = add_files(out, source->repository, &candidates, err);
    out->is_partial = out->count < candidates.count || paths.count == LISTED_FILES_MAX;
    free(candidates.items);
    return result;
}

void word_index_free(struct word_index *index)
{
    list_each (file, index)
        indexed_file_free(file);
    free(index->items);
}
