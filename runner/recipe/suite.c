/* Tools name a test by its file, its module or class, or its title alone. So a file is looked for
 * among the names by the end of its path, and by its titles if no file of its language is found
 * that way. This is a guess from names, and it errs towards "left out", which only keeps a review
 * from being clean. */
#include "runner/recipe/suite.h"

#include "base/text.h"
#include "runner/common/paths.h"
#include "runner/common/pattern.h"
#include "runner/config/glob.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define TEST_FILE_MAX MIB
#define START_MAX (8 * KIB)
#define NAMES_MAX (16 * MIB)
/* The names are sorted, so those of one file lie within this many bytes of the first. */
#define FILE_NAMES_MAX (256 * KIB)
/* A title is read up to its first placeholder. A short piece would be found in any output. */
#define LITERAL "[^'\"`}\\n$%\\\\]"
#define TITLE                                                                                      \
    "(?m)^\\h*(?|(?:(?:async|public|static) )*(?:def|func|fn|function|void) "                      \
    "+(?!TestMain\\b)([Tt]est\\w+)\\b|(?:@(?:Parameterized)?Test\\b|#\\[(?:tokio::)?test\\b|"      \
    "\\[(?:Fact|Theory|Test))[^;{]{0,300}?\\b(?:void|fun|fn|Task) (\\w+)|"                         \
    "(?:it|@?test)[ (]\\h*['\"`{](" LITERAL "{3,}+(?=['\"`}])|" LITERAL "{8,}))"

enum { TEST_FILES_MAX = 5000, MISSING_SHARE = 4 };

bool path_is_foreign(const char *path)
{
    static const char *const folders[] = {
        "/vendor/",   "/third_party/", "/deps/",     "/node_modules/", "/testdata/",
        "/fixtures/", "/docs/",        "/examples/", "/benchmarks/",   NULL};
    cleanup_free char *rooted = xasprintf("/%s", path);
    return path_mentions(rooted, folders);
}

bool check_is_about(const struct check_setting *check, const char *path)
{
    return check->paths.count ? glob_list_matches(&check->paths, path)
                              : path_within_check(check, path) != NULL;
}

void suite_add(struct suite *suite, const char *path, const char *text)
{
    cleanup_pattern struct pattern *title = pattern_compile(TITLE);
    struct strings titles = {0};
    size_t length = strlen(text);
    for (size_t at = 0; pattern_find(title, text, length, at); at = pattern_next_offset(title))
        strings_add(&titles, pattern_group(title, 1));
    if (titles.count)
        *list_add(suite) = (struct suite_file){xstrdup(path), titles, xstrndup(text, START_MAX)};
}

int suite_read(struct suite *out, const struct repository *repository, const struct strings *paths,
               struct error *err)
{
    cleanup_strings struct strings tests = {0};
    list_each (path, paths)
        if (tests.count < TEST_FILES_MAX && file_role_of(*path) == FILE_TEST &&
            !path_is_foreign(*path))
            strings_add(&tests, *path);
    int result = 0;
    for (size_t first = 0; first < tests.count && result == 0; first += FILES_READ_AT_ONCE) {
        size_t count = SMALLER(tests.count - first, FILES_READ_AT_ONCE);
        struct buf texts[FILES_READ_AT_ONCE];
        for (size_t i = 0; i < count; i++)
            texts[i] = (struct buf){.max = TEST_FILE_MAX};
        result = repository_read_files(repository, TREE_TRUSTED,
                                       (const char *const *)tests.items + first, count, texts, err);
        for (size_t i = 0; i < count; i++) {
            suite_add(out, tests.items[first + i], buf_text(&texts[i]));
            buf_free(&texts[i]);
        }
    }
    return result;
}

int64_t suite_test_count(const struct suite *suite)
{
    int64_t count = 0;
    list_each (file, suite)
        count += (int64_t)file->titles.count;
    return count;
}

/* A new string in which a module's name looks like its path. */
static char *with_slashes(const char *text)
{
    return text_replace(text, ".", "/");
}

static const char *extension_of(const char *path)
{
    return text_or(strrchr(path, '.'), path + strlen(path));
}

/* A new string: the shortest end of the file's path that no other has, without its extension. A
 * name that could be any word of the output comes with its folder. */
static char *key_of(const struct suite *suite, const struct suite_file *file)
{
    const char *path = file->path;
    const char *end = path + strlen(path);
    for (bool is_shared = true; is_shared && end > path;) {
        end = text_or(memrchr(path, '/', (size_t)(end - path)), path);
        is_shared = !strchr(end + 1, '/') && !path_has_test_name(path);
        list_each (other, suite)
            is_shared |= other != file && text_ends_with(other->path, end);
    }
    end += *end == '/';
    cleanup_free char *stem = xstrndup(end, (size_t)(extension_of(end) - end));
    return with_slashes(stem);
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

static const char *find_word(const char *text, size_t length, const char *word)
{
    size_t size = strlen(word);
    const char *end = text + length;
    for (const char *at = text; size && (at = memmem(at, (size_t)(end - at), word, size)); at++)
        if ((at == text || !is_word_byte(at[-1])) && !is_word_byte(at[size]))
            return at;
    return NULL;
}

/* Returns how many tests the tools counted. */
static int64_t gather_names(struct buf *out, bool *all_named, const struct checks *checks)
{
    int64_t counted = 0;
    list_each (check, checks) {
        const struct check_attempt *run = &check->runs.head;
        /* A name's path is most often from the check's folder. */
        cleanup_free char *folder = folder_of_check(check->setting);
        counted += attempt_test_count(run);
        list_each (test, &run->tests.tests)
            if (test->status != TEST_SKIPPED)
                buf_printf(out, "%s%s\n", folder, test->name);
        if (run->tests.names_passes)
            continue;
        *all_named = false;
        buf_printf(out, "%s\n", text_or(run->whole_output, text_or(run->output, "")));
    }
    return counted;
}

/* Up to one title in MISSING_SHARE may be missing from `names`, as those of helpers and of tests
 * for other systems always are, but none that the recipe names. `is_named` says that the file's
 * path was found. */
static bool has_run(const struct suite_file *file, const char *names, size_t length, bool is_named,
                    const char *recipe)
{
    size_t missing = 0;
    bool is_excluded = false;
    list_each (title, &file->titles) {
        cleanup_free char *wanted = with_slashes(*title);
        bool is_missing = !memmem(names, length, wanted, strlen(wanted));
        missing += is_missing;
        is_excluded |= is_missing && strstr(recipe, *title);
    }
    if (missing == file->titles.count)
        return is_named && !is_excluded;
    return !is_excluded && missing * MISSING_SHARE <= file->titles.count;
}

int64_t suite_find_left_out(struct strings *out, const struct suite *suite,
                            const struct checks *checks, const char *recipe)
{
    cleanup_buf struct buf gathered = {.max = NAMES_MAX};
    bool all_named = true;
    int64_t counted = gather_names(&gathered, &all_named, checks);
    if (!all_named && counted >= suite_test_count(suite))
        return counted;
    cleanup_free char *names = with_slashes(buf_text(&gathered));
    cleanup_free const char **places = xcalloc(suite->count, sizeof *places);
    cleanup_strings struct strings named_by_path = {0};
    for (size_t i = 0; i < suite->count; i++) {
        cleanup_free char *key = key_of(suite, &suite->items[i]);
        places[i] = find_word(names, gathered.length, key);
        if (places[i])
            strings_add_once(&named_by_path, extension_of(suite->items[i].path));
    }
    int64_t seen = 0;
    for (size_t i = 0; i < suite->count; i++) {
        const struct suite_file *file = &suite->items[i];
        /* The tests of a shared base class run under the names of the files that inherit them. */
        bool goes_by_titles = !strings_contain(&named_by_path, extension_of(file->path)) ||
                              !path_has_test_name(file->path);
        if (places[i] ? has_run(file, places[i], strnlen(places[i], FILE_NAMES_MAX), true, recipe)
                      : goes_by_titles && has_run(file, names, gathered.length, false, recipe))
            seen += (int64_t)file->titles.count;
        else
            strings_add(out, file->path);
    }
    return counted ? counted : seen;
}

bool suite_reaches(const struct suite *suite, const struct strings *left_out, const char *path)
{
    enum nearness running = NEAR_NOT;
    enum nearness left = NEAR_NOT;
    list_each (file, suite) {
        enum nearness nearness = nearness_of(file->path, file->start, path);
        if (nearness > NEAR_IMPORTS)
            continue;
        enum nearness *nearest = strings_contain(left_out, file->path) ? &left : &running;
        *nearest = SMALLER(*nearest, nearness);
    }
    return running != NEAR_NOT && running <= left;
}

void suite_free(struct suite *suite)
{
    list_each (file, suite) {
        free(file->path);
        strings_free(&file->titles);
        free(file->start);
    }
    free(suite->items);
    *suite = (struct suite){0};
}
