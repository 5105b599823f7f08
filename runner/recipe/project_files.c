#include "runner/recipe/project_files.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/recipe/suite.h"

#include <string.h>

#define READ_MAX (256 * KIB)
#define PIECE_MIN ((size_t)400)
#define UNSHOWN_MAX (2 * KIB)
#define WORKFLOW "^\\.(?:github|gitea|forgejo)/workflows/"
#define OTHER_CI                                                                                   \
    "^(?:(?:\\.(?:gitlab-ci|travis|cirrus|drone|woodpecker|appveyor)|(?:azure|bitbucket)-"         \
    "pipelines|\\.(?:circleci|buildkite|woodpecker|gitlab|builds)/.*)\\.ya?ml|Jenkinsfile)\\z"
/* At the root, or one folder down. */
#define SHALLOW "(?i)^(?:[^/]+/)?"
#define RUNS_TESTS                                                                                 \
    "(?im)^(?!\\h*(?:#|-? *name:|[\\w-]+:\\h*$)).*(?:\\b(?:py|vi|run|c)?tests?\\b|\\btox\\b|"      \
    "\\bnox\\b|jest|rspec|phpunit|make .*check|mvnw? |gradlew? )"

enum { FILES_OF_A_KIND_MAX = 40 };

/* Each kind has its share of the room, in hundredths, and what it leaves goes to the next. */
static const struct kind {
    const char *path;
    const char *content; /* that it must have, or NULL */
    size_t share;
    size_t file_max;
    bool must_be_named; /* by a file of an earlier kind */
} kinds[] = {
    {WORKFLOW "[^/]*(?<![a-z])(?:tests?|ci|build|main)(?![a-z])[^/]*\\.ya?ml\\z", RUNS_TESTS, 22,
     12 * KIB, false},
    {OTHER_CI "|" WORKFLOW "(?!.*(?:release|deploy|publish|stale|codeql|lint))[^/]*\\.ya?ml\\z",
     RUNS_TESTS, 8, 4 * KIB, false},
    {"^\\.github/actions/.*/action\\.ya?ml\\z", NULL, 5, 3 * KIB, true},
    {"(?:\\.(?:ba)?sh|(?:^|/)\\.?(?:ci|scripts?|bin|tools)/[\\w/-]+(?:\\.py)?)\\z", NULL, 9,
     4 * KIB, true},
    {SHALLOW "(?:[\\w-]*\\.env(?:\\.(?:example|sample|template|dist|test\\w*|ci))?|"
             "env\\.(?:example|sample))\\z",
     NULL, 4, 2 * KIB, false},
    {SHALLOW "(?:(?:gnu)?makefile|justfile|taskfile\\.ya?ml|rakefile|tox\\.ini|noxfile\\.py|"
             "\\.?mise\\.toml|(?:scripts?/)?(?:run[_-]?)?(?:tests?|ci|prestart)[\\w-]*\\.sh|"
             "runtests?)\\z",
     "(?i)test|check|migrat", 15, 6 * KIB, false},
    {SHALLOW "(?:(?:docker-)?compose[\\w.-]*\\.ya?ml|(?:docker|container)file|"
             "\\.?devcontainer\\.json)\\z",
     NULL, 9, 3 * KIB, false},
    {SHALLOW "(?:package\\.json|pyproject\\.toml|pytest\\.ini|conftest\\.py|mix\\.exs|"
             "(?:(?:dev|test)[_-])?requirements[\\w-]*\\.txt|(?:jest|vitest)\\.config\\.\\w+)\\z",
     NULL, 16, 4 * KIB, false},
    {"(?i)^(?:(?:\\.github/|docs/)?(?:contributing|develop\\w*|hacking|testing|agents)|"
     "tests?/readme)(?:\\.(?:md|rst|txt))?\\z",
     "(?i)test", 12, 5 * KIB, false},
};

/* A new string without blank lines, which carry nothing and count against the room. */
static char *read_text(const struct repository *repository, const char *path)
{
    cleanup_buf struct buf raw = {.max = READ_MAX};
    struct error unreadable;
    if (repository_read_start(repository, TREE_TRUSTED, path, &raw, &unreadable) < 0)
        return xstrdup("");
    cleanup_free char *text = text_repair(buf_text(&raw), raw.length);
    cleanup_pattern struct pattern *blank = pattern_compile("(?m)^\\s*\\n");
    return pattern_replace(blank, text, "");
}

struct gathering {
    struct buf *out;
    size_t start; /* the length that `out` had at first */
    size_t end;   /* the length that it may have once this kind is in */
    struct strings seen;
    struct buf unshown;
};

static void add_file(struct gathering *gathering, const struct kind *kind, const char *path,
                     const char *text)
{
    size_t used = gathering->out->length + strlen(path);
    size_t room = SMALLER(gathering->end - SMALLER(used, gathering->end), kind->file_max);
    size_t length = strlen(text);
    if (length > room && room < PIECE_MIN) {
        buf_printf(&gathering->unshown, " %s", path);
        return;
    }
    size_t shown = utf8_prefix(text, length, room);
    buf_printf(gathering->out, "\n==> %s <==\n%.*s%s", path, (int)shown, text,
               shown < length ? "\n[It goes on.]\n" : "");
}

/* A file at the root speaks for the whole project, so it gets its room before a folder's. */
static int root_first(const void *a, const void *b)
{
    const char *const *first = a;
    const char *const *second = b;
    int order = (strchr(*first, '/') != NULL) - (strchr(*second, '/') != NULL);
    return order ? order : strcmp(*first, *second);
}

/* A workflow names a local action by its folder. */
static bool is_named(const struct gathering *gathering, const char *path)
{
    const char *text = buf_text(gathering->out) + gathering->start;
    const char *end = text_or(strstr(path, "/action.y"), path + strlen(path));
    return memmem(text, strlen(text), path, (size_t)(end - path)) != NULL;
}

static void find_files(struct strings *out, const struct gathering *gathering,
                       const struct kind *kind, const struct strings *paths)
{
    cleanup_pattern struct pattern *name = pattern_compile(kind->path);
    list_each (path, paths)
        if (pattern_find(name, *path, strlen(*path), 0) &&
            (!path_is_foreign(*path) || text_ends_with(*path, ".md")) &&
            !strings_contain(&gathering->seen, *path) &&
            (!kind->must_be_named || is_named(gathering, *path)))
            strings_add(out, *path);
    list_sort(out, root_first);
}

int project_files_gather(struct buf *out, const struct repository *repository,
                         const struct strings *paths, size_t max, struct error *err)
{
    struct gathering gathering = {out, out->length, out->length, .unshown.max = UNSHOWN_MAX};
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        cleanup_strings struct strings found = {0};
        find_files(&found, &gathering, kind, paths);
        gathering.end += max * kind->share / 100;
        list_each (path, &found) {
            if (path - found.items == FILES_OF_A_KIND_MAX)
                break;
            strings_add(&gathering.seen, *path);
            cleanup_free char *text = read_text(repository, *path);
            if (*text && (!kind->content || pattern_occurs(kind->content, text)))
                add_file(&gathering, kind, *path, text);
        }
    }
    if (gathering.unshown.length)
        buf_printf(out, "\nThere was no room for:%s\n", buf_text(&gathering.unshown));
    strings_free(&gathering.seen);
    buf_free(&gathering.unshown);
    return cancel_check(err);
}

bool project_files_have_ci(const struct strings *paths)
{
    cleanup_pattern struct pattern *name = pattern_compile(OTHER_CI "|" WORKFLOW "(?!glovebox)");
    list_each (path, paths)
        if (pattern_find(name, *path, strlen(*path), 0))
            return true;
    return false;
}
