#include "runner/project/detect/paths.h"

#include "base/text.h"
#include "runner/common/pattern.h"

#include <string.h>

enum { PART_FOLDER_MAX = 200 };

#define PLAIN_NAME "[\\w@\\x80-\\xff][\\w@.+ \\x80-\\xff-]*+"
/* A manifest in or below a folder of such a name is no part. */
#define SKIPPED_FOLDER                                                                             \
    "(?i)(?:^|/)(?:node_modules|vendor(?:ed)?|third[_-]?party|examples?|samples?|demos?|"          \
    "playgrounds?|docs?|documentation|website|testdata|__\\w+__|fixtures?|e2e|"                    \
    "bench(?:es|marks?)?|fuzz(?:ing|ers?)?|dist|target|venv|site-packages)(?:/|$)"

#define DOC_FOLDERS "doc docs documentation website changelog changelog.d changes news"
#define TEST_FOLDERS "test tests testing testdata spec specs fixture fixtures __tests__ e2e"

static const char languages[] =
    "c h cc cpp cxx hh hpp hxx cu m mm swift go rs zig d nim java kt scala groovy clj cljs cljc cs "
    "fs vb razor cshtml py pyx rb php pl pm lua r jl dart ex exs erl hs ml elm cr sol f90 js jsx "
    "mjs cjs ts tsx mts cts vue svelte astro coffee";

static bool words_contain_span(const char *words, const char *word, size_t length)
{
    while (*words) {
        size_t size = strcspn(words, " ");
        if (size == length && strncasecmp(words, word, length) == 0)
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

bool words_contain(const char *words, const char *word)
{
    return words_contain_span(words, word, strlen(word));
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(name_of(path), '.');
    return dot ? dot + 1 : "";
}

/* Whether any folder on the path has one of these names. */
static bool is_below(const char *path, const char *names)
{
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
        if (words_contain_span(names, path, (size_t)(slash - path)))
            return true;
    return false;
}

static bool is_hidden(const char *path)
{
    return *path == '.' || strstr(path, "/.");
}

bool path_is_in(const char *path, const char *dir)
{
    size_t length = dir ? strlen(dir) : 0;
    return !length || (strncmp(path, dir, length) == 0 && (path[length] == '/' || !path[length]));
}

bool path_may_hold_part(const char *dir)
{
    size_t length = strlen(dir);
    return length <= PART_FOLDER_MAX && utf8_is_valid(dir, length) &&
           pattern_occurs("^(" PLAIN_NAME ")(?:/(?1)){0,3}\\z", dir) &&
           !pattern_occurs(SKIPPED_FOLDER, dir);
}

bool path_is_for_people(const char *path)
{
    const char *name = name_of(path);
    const char *extension = extension_of(path);
    bool is_markup = words_contain("md markdown rst adoc rdoc", extension);
    if (is_below(path, TEST_FOLDERS))
        return false;
    if ((is_markup || !*extension || words_contain("txt", extension)) &&
        words_contain_span("readme changelog changes history news license licence copying notice "
                           "authors contributors contributing codeowners",
                           name, strcspn(name, ".-_")))
        return true;
    /* Elsewhere, such a file may be a template or a prompt that the program loads. */
    return (is_markup || words_contain("png jpg jpeg gif svg webp pdf", extension)) &&
           (name == path || is_hidden(path) ||
            (is_below(path, DOC_FOLDERS) && !is_below(path, "src lib")));
}

const char *path_language(const char *path)
{
    return words_contain(languages, extension_of(path)) ? extension_of(path) : NULL;
}

static bool is_helper_script(const char *path)
{
    const char *name = name_of(path);
    if (strstr(name, ".config.") || strstr(name, ".conf.") || text_ends_with(name, ".min.js") ||
        words_contain("setup.py noxfile.py fabfile.py conanfile.py gruntfile.js gulpfile.js", name))
        return true;
    /* Below these, a folder named `tools` is a module of the program. */
    if (is_below(path, "src lib app pkg internal"))
        return false;
    return is_below(path, "script scripts tools hack ci dev contrib misc cmake packaging") ||
           (name == path && words_contain("py rb pl js mjs cjs", extension_of(path)) &&
            words_contain_span("build release publish bump gen generate update make", name,
                               strcspn(name, ".-_")));
}

bool path_is_auxiliary(const char *path)
{
    /* `com/example/` is a Java package. */
    bool is_example =
        !is_below(path, "src") &&
        is_below(path, DOC_FOLDERS " example examples sample samples demo demos "
                                   "playground bench benches benchmark benchmarks fuzz");
    return is_example || path_is_for_people(path) || is_hidden(path) || is_helper_script(path) ||
           is_below(path, TEST_FOLDERS " vendor third_party node_modules");
}
